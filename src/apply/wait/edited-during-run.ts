// Finds the objects that a person changed or deleted after the run had applied them. After a
// `kubectl rollout undo`, the Deployment that turns healthy is not the declared one.
import { isDeepStrictEqual } from "node:util";
import { terminating } from "../../health/lifecycle.js";
import { failed, unknown } from "../../health/results.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import type { Health } from "../../objects/health.js";
import { isCustom, isPod } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { getAllLive, type LiveState } from "../live/live-state.js";
import { isByHand } from "../managed-fields/classify-managers.js";
import { applyEntryOf, managedFieldsOf } from "../managed-fields/field-owners.js";
import { describeFields, fieldSetOf, leafPathsOf, subsetAt } from "../managed-fields/field-sets.js";
import type { ApplyStep, StepContext } from "../plan/apply-step.js";
import { differ } from "../plan/compare.js";
import { dryRun } from "../plan/dry-run.js";
import { willExpire } from "./expiring-jobs.js";
import { healthEntryOf } from "./watch-health.js";

export async function editedDuringRun(
  context: StepContext,
  steps: readonly ApplyStep[],
): Promise<HealthEntry[]> {
  const { run, labels } = context;
  const lasting = steps.filter(
    ({ action, desired }) => action !== "skipped" && !willExpire(desired),
  );
  const refs = lasting.map(({ desired }) => desired.ref);
  const now = await getAllLive(run, refs, labels);
  const found = await run.map(lasting, async (step) => {
    const health = await healthIfEdited(context, step, now.get(step.desired.id));
    return health ? [healthEntryOf(step.desired.ref, health)] : [];
  });
  return found.flat();
}

async function healthIfEdited(
  context: StepContext,
  { desired, live: applied }: ApplyStep,
  now: LiveState,
): Promise<Health | undefined> {
  if (now instanceof KeelsonError) return unknown(now.message);
  if (!now || terminating(now)) return failed("it was deleted during the run; apply again");
  if (!applied || now.metadata.resourceVersion === applied.metadata.resourceVersion) return;
  const edits = handEdits(applied, now, context.run.owner.field);
  if (!edits) return undefined;
  // The field may be one that an apply leaves to others, or may have its declared value again.
  const { action, live, preview } = await dryRun(context, desired);
  if (action === "unchanged" || (live && preview && !differ(live, preview))) return undefined;
  return failed(`it was changed during the run${edits}; apply again, or declare the change`);
}

/** Whoever changes or removes a field takes it out of our entry in `managedFields`. */
function handEdits(applied: KubeObject, now: KubeObject, us: string): string {
  const ours = fieldSetOf(applyEntryOf(now, us));
  const fields = leafPathsOf(fieldSetOf(applyEntryOf(applied, us))).filter((leaf) => {
    if (subsetAt(ours, leaf)) return false;
    const owners = managedFieldsOf(now).filter((it) => subsetAt(fieldSetOf(it), leaf));
    // A removal names no manager. Controllers remove annotations, a Pod's scheduling gates, and the
    // zero values of a custom resource.
    if (owners.length === 0) return leaf[0] !== "f:metadata" && !isPod(now) && !isCustom(now);
    return owners.some(isByHand);
  });
  // An undo may only add, by bringing back what left the input.
  const editor = managedFieldsOf(now).find(
    (it) => isByHand(it) && !managedFieldsOf(applied).some((old) => isDeepStrictEqual(old, it)),
  );
  const at = fields.length > 0 ? ` at ${describeFields(fields)}` : "";
  return at + (editor ? ` by "${editor.manager}"` : "");
}
