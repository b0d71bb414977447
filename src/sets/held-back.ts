import { writes } from "../apply/plan/apply-step.js";
import type { Run } from "../apply/run.js";
import { hasCode, KeelsonError } from "../objects/errors.js";
import { idOf, subjectOf, type ObjectRef } from "../objects/identity.js";
import { count } from "../objects/phrases.js";
import type { SetPlan } from "./plan/plan-set.js";

const mostNamed = 10;

/**
 * Adds to the error of a run that stopped the members that it had planned to write or prune, and
 * never reached. A controller stops at the same place each time, so they stay as they are.
 */
export function withHeldBack(error: unknown, run: Run, { steps, prune }: SetPlan): unknown {
  if (!hasCode(error, "ObjectsFailed", "NotHealthy", "Refused")) return error;
  const reached = new Set(run.changes().entries.map(idOf));
  const unwritten = steps.filter(writes).map(({ desired }) => desired.ref);
  const unpruned = prune.departures
    .filter(({ action }) => action === "deleted" || action === "released")
    .map(({ item }) => item.ref);
  const line = (what: string, planned: ObjectRef[]): string[] => {
    const refs = planned.filter((ref) => !reached.has(idOf(ref)));
    if (refs.length === 0) return [];
    const named = refs.slice(0, mostNamed).map(subjectOf).join(", ");
    const rest = refs.length > mostNamed ? ` and ${refs.length - mostNamed} more` : "";
    return [`meanwhile ${count(refs.length, "object")} cannot be ${what}: ${named}${rest}`];
  };
  const lines = [...line("applied or repaired", unwritten), ...line("pruned", unpruned)];
  if (lines.length === 0) return error;
  const { code, message, object, retryable } = error;
  const details = { object, retryable, cause: error };
  return new KeelsonError(code, [message, ...lines].join("\n"), details);
}
