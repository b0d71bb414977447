// Handles holds: `keelson.dev/apply: skip` on a live object stops changes to it and its dependents.
import { isHeld, writes, type ChangeEntry } from "../../objects/change-set.js";
import { groupKindOf, subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { count } from "../../objects/phrases.js";
import { problemsError } from "../failures.js";
import { skipMarksOf } from "../input/annotations.js";
import { awaitedBy, type ApplyStep } from "./apply-step.js";
import { differ } from "./compare.js";

export const skipped = {
  action: "skipped",
  reason: "Skip",
  message: "it has keelson.dev/apply: skip",
} as const;

export function heldStep(step: ApplyStep, live: KubeObject): ApplyStep {
  const { desired, action, preview } = step;
  if (step.reason === "OtherSet") return step;
  // A write that would change only `managedFields` can wait.
  const isAsDeclared = action === "unchanged" || (preview && !differ(live, preview));
  if (isAsDeclared) return { desired, live, ...skipped };

  const { ref } = desired;
  const scope = ref.namespace ? ` -n ${ref.namespace}` : "";
  const args = `${groupKindOf(ref).toLowerCase()}/${ref.name}${scope} keelson.dev/apply-`;
  const commands = skipMarksOf(live).map(
    (it) => `kubectl ${it === "labels" ? "label" : "annotate"} ${args}`,
  );
  const message = `keelson.dev/apply: skip on the live object holds back a change; to end the hold, run: ${commands.join("; ")}`;
  return { desired, live, preview, action: "skipped", reason: "Held", message };
}

/** Whether only the live object asks to be skipped, so that its health still counts. */
export function isOnHold({ desired, reason }: ApplyStep): boolean {
  return reason === skipped.reason && desired.apply !== "skip";
}

/** `steps` come with dependencies first. */
export function holdingDependents(steps: ApplyStep[]): ApplyStep[] {
  if (!steps.some(isHeld)) return steps;
  const causes = new Map(steps.filter(isHeld).map(({ desired: { id, ref } }) => [id, ref]));
  return steps.map((step) => {
    const { desired, live, preview } = step;
    const cause = awaitedBy(step)
      .map((id) => causes.get(id))
      .find(Boolean);
    if (cause) causes.set(desired.id, cause);
    if (!cause || !writes(step)) return step;
    const message = `it depends on ${subjectOf(cause)}, whose change is held back`;
    return { desired, live, preview, action: "skipped", reason: "Held", message };
  });
}

/** No wait would end a hold, and nothing may be pruned while a change is held back. */
export function refuseHeld(entries: readonly ChangeEntry[]): void {
  const held = entries.filter(isHeld);
  if (held.length === 0) return;
  const heading = `${count(held.length, "object")} ${held.length === 1 ? "is" : "are"} not as declared`;
  const problems = held.map((entry) => ({ ref: entry, message: entry.message }));
  throw problemsError("NotHealthy", heading, problems);
}
