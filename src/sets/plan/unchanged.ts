// Tells from the inventory and live metadata that an object needs no dry run.
import { isDeepStrictEqual } from "node:util";
import type { Desired } from "../../apply/input/desired.js";
import { getLive, type LiveState } from "../../apply/live/live-state.js";
import { startsWith } from "../../apply/managed-fields/field-sets.js";
import type { ApplyStep, StepContext } from "../../apply/plan/apply-step.js";
import { dryRun, stepFromMetadata } from "../../apply/plan/dry-run.js";
import type { Run } from "../../apply/run.js";
import { outcomeOf, outcomeOfDeleted, withRerunAdvice } from "../../apply/wait/expiring-jobs.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import { isCustom, isSecret, isWorkload } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Member } from "../inventory/inventory.js";
import type { ApplyOptions } from "../options.js";

/** Undefined if the object needs a dry run. */
export async function checkUnchanged(
  context: StepContext,
  desired: Desired,
  member: Member | undefined,
  live: LiveState,
  { verify, recreate, wait, reconcile }: ApplyOptions,
): Promise<ApplyStep | "absent" | undefined> {
  if (live instanceof KeelsonError) return undefined;
  if (live && member && !verify && isAsLastApplied(desired, member, live)) {
    const settled = stepFromMetadata(context, desired, live);
    const adopting = context.ownership(desired, live) === "adopted";
    if (!settled && !adopting) return { desired, action: "unchanged", live };
  }
  const retries = member?.job === "Failed" && (reconcile?.isRequested ?? true);
  if (member?.job && !retries && member.digest === desired.digest) {
    const step = await dryRun(context, desired);
    const outcome = step.action === "created" && (await outcomeOfExpired(context.run, member));
    // A run that does not wait never sees an outcome, and would run the Job every time.
    const runsAgain =
      outcome && outcome.status === "Unknown" && recreate && wait !== false && !member.unawaited;
    return outcome && !runsAgain ? { desired, action: "unchanged", outcome } : step;
  }
  return live ? undefined : "absent";
}

function isAsLastApplied(desired: Desired, member: Member, live: KubeObject): boolean {
  const { uid, resourceVersion } = live.metadata;
  if (member.digest !== desired.digest || member.uid !== uid) return false;
  if (desired.secretPaths.length > 0 && !hasSecretValues(desired, live)) return false;
  if (member.resourceVersion === resourceVersion) return true;
  // Other kinds have no generation, or one that misses some of their fields.
  const generationTells = isCustom(live) || isWorkload(live);
  return generationTells && onlyStatusChanged(desired, member, live);
}

/** The digest says only which values are empty, so the others are compared with the live ones. */
function hasSecretValues(
  { object, secretPaths, ignore, apply }: Desired,
  live: KubeObject,
): boolean {
  const holds = (path: FieldPath): boolean => {
    const [wanted, actual] = [fieldAt(object, ...path), fieldAt(live, ...path)];
    if (wanted === actual || wanted === "" || ignore.some((it) => startsWith(path, it)))
      return true;
    // The server stores base64 without its line breaks.
    return isSecret(live) && typeof wanted === "string" && wanted.replace(/[\r\n]/g, "") === actual;
  };
  return apply === "once" || secretPaths.every(holds);
}

/** The generation does not count changes to the metadata, so that is compared too. */
export function onlyStatusChanged(desired: Desired, member: Member, live: KubeObject): boolean {
  const { uid, generation } = live.metadata;
  const holds = (actual: unknown, wanted: unknown): boolean => {
    if (typeof wanted !== "object" || wanted === null) return actual === wanted;
    if (!Array.isArray(wanted)) {
      return Object.entries(wanted).every(([key, value]) => holds(fieldAt(actual, key), value));
    }
    const items: unknown[] = Array.isArray(actual) ? actual : [];
    return wanted.every((item) => items.some((other) => isDeepStrictEqual(item, other)));
  };
  return (
    generation !== undefined &&
    generation === member.generation &&
    uid === member.uid &&
    holds(live.metadata, desired.object.metadata)
  );
}

/** The outcome of a Job that is gone or terminating. Undefined if it was deleted unfinished. */
export async function outcomeOfExpired(run: Run, member: Member): Promise<Health | undefined> {
  if (member.job === "Complete")
    return { status: "Current", message: "completed, and removed by its TTL" };
  if (member.job === "Failed")
    return withRerunAdvice({
      status: "Failed",
      message: "an earlier run saw it fail, and its TTL removed it",
    });
  if (!member.resourceVersion) return undefined;
  const live = await getLive(run, member.ref);
  const outcome = live
    ? outcomeOf(run, live)
    : await outcomeOfDeleted(run, member.ref, member.resourceVersion);
  return outcome.status === "InProgress" || outcome.existsOnly ? undefined : outcome;
}
