// Decides, without a request, which steps an attempt takes at each point, and what its errors mean.
import type { Changes } from "../apply/changes.js";
import { idsOf, type ApplyStep } from "../apply/plan/apply-step.js";
import type { Run } from "../apply/run.js";
import { KeelsonError, withAddedLine } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import type { MemberStep } from "./inventory/inventory.js";
import { isSetNamespace } from "./plan/set-namespace.js";
import type { SetPlan } from "./plan/set-plan.js";
import type { SetIdentity } from "./set-identity.js";

type Blocking = Pick<Run, "nonBlocking">;

/** Only the set's own Namespace is created before the inventory. */
export function stepsBeforeInventory(set: SetIdentity, steps: readonly ApplyStep[]): ApplyStep[] {
  return steps.filter((it) => it.action === "created" && isSetNamespace(set, it.desired.ref));
}

/** As in Helm, a chart's `crds/` come before its first hooks. */
export function stepsBeforeHooks(steps: readonly ApplyStep[]): ApplyStep[] {
  return steps.filter(({ desired, isApplied }) => desired.isFromCrds && !isApplied);
}

/** Whether a step that is still to come was planned against a live object. */
export function mayMove({ isApplied, action, live }: ApplyStep): boolean {
  return !isApplied && (action === "unchanged" || action === "configured") && !!live;
}

/** `now` has the live objects, by id, of the steps that may have moved. */
export function withMovedReplanned(
  steps: readonly ApplyStep[],
  now: ReadonlyMap<string, unknown>,
): ApplyStep[] {
  const hasMoved = ({ desired, live }: ApplyStep): boolean =>
    fieldAt(now.get(desired.id), "metadata", "resourceVersion") !== live?.metadata.resourceVersion;
  return steps.map((it) => (mayMove(it) && hasMoved(it) ? { ...it, needsReplan: true } : it));
}

/** An object whose scope was assumed may turn out to be a former member. */
export function remainingPrune({ prune }: SetPlan, steps: readonly ApplyStep[]): MemberStep[] {
  const applied = idsOf(steps.filter((it) => it.isApplied));
  return prune.filter(({ item }) => !applied.has(item.id));
}

/** A run that does not block ends with a retryable error while its revision is on its way. */
export function isUnderWay(run: Blocking, error: unknown): boolean {
  return !!run.nonBlocking && error instanceof KeelsonError && error.retryable;
}

/** Helm does not wait by default, so some charts need their last hooks in order to become healthy. */
export function withWaitingHooks(run: Blocking, { entries, error }: Changes): Changes {
  if (!error?.retryable || run.nonBlocking) return { entries, error };
  const advice =
    "The post-install hooks wait for health. If the chart needs them first, apply it once with --no-wait";
  return { entries, error: withAddedLine(error, advice) };
}
