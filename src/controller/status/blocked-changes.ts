// Adds to a failed run's error the changes that it never reached, since every retry stops there too.
import { leaves } from "../../apply/delete/delete-step.js";
import type { Ordered } from "../../apply/input/order.js";
import { writes } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf } from "../../objects/identity.js";
import { count, someOf } from "../../objects/phrases.js";
import type { RunResult } from "../../sets/execute-plan.js";
import { mostNamed } from "./summaries.js";

export function withBlockedChanges({ error, plan, entries }: RunResult): KeelsonError | undefined {
  if (!error || !["ObjectsFailed", "NotHealthy", "Refused"].includes(error.code)) return error;
  const reached = new Set(entries.map(idOf));
  const line = (what: string, planned: Ordered[]): string[] => {
    const refs = planned.filter(({ id }) => !reached.has(id)).map(({ ref }) => ref);
    const heading = `meanwhile ${count(refs.length, "object")} cannot be ${what}`;
    return refs.length > 0 ? [`${heading}: ${someOf(refs, mostNamed)}`] : [];
  };
  const unwritten = plan.steps.filter(writes).map(({ desired }) => desired);
  const unpruned = plan.prune.filter((it) => it.action && leaves(it)).map(({ item }) => item);
  const lines = [...line("applied or repaired", unwritten), ...line("pruned", unpruned)];
  const { code, message, object, retryable } = error;
  const details = { object, retryable, cause: error };
  return new KeelsonError(code, [message, ...lines].join("\n"), details);
}
