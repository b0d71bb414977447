import { isDeepStrictEqual } from "node:util";
import type { Declared } from "../../apply/input/desired.js";
import { lookAt, type Sighting } from "../../apply/live/live-state.js";
import { startsWith } from "../../apply/managed-fields/field-sets.js";
import type { Step } from "../../apply/plan/apply-step.js";
import { decide, decideByMetadata, type Context } from "../../apply/plan/dry-run.js";
import type { Run } from "../../apply/run.js";
import { outcomeOf, outcomeOfVanished, withWayToRunAgain } from "../../apply/wait/expiring-jobs.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import { isCustom, isSecret, isWorkload } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Member } from "../inventory/inventory.js";
import type { ApplyOptions } from "../options.js";

/** What the inventory and one list per kind say of an object, so that cost follows change. */
export async function foresee(
  context: Context,
  declared: Declared,
  member: Member | undefined,
  sighting: Sighting,
  { verify, recreate, wait, keeping }: ApplyOptions,
): Promise<Step | "absent" | undefined> {
  if (sighting instanceof KeelsonError) return undefined;
  if (sighting && member && !verify && isAsWeLeftIt(declared, member, sighting)) {
    const settled = decideByMetadata(context, declared, sighting);
    const adopting = context.standing(declared, sighting) === "adopted";
    if (!settled && !adopting) return { declared, action: "unchanged", live: sighting };
  }
  const retries = member?.job === "Failed" && (keeping?.isRequested ?? true);
  if (member?.job && !retries && member.digest === declared.digest) {
    const step = await decide(context, declared);
    const outcome = step.action === "created" && (await outcomeOfExpired(context.run, member));
    // A run that does not wait never sees an outcome, and would run the Job every time.
    const runsAgain =
      outcome && outcome.status === "Unknown" && recreate && wait !== false && !member.unawaited;
    return outcome && !runsAgain ? { declared, action: "unchanged", outcome } : step;
  }
  return sighting ? undefined : "absent";
}

function isAsWeLeftIt(declared: Declared, member: Member, live: KubeObject): boolean {
  const { uid, resourceVersion } = live.metadata;
  if (member.digest !== declared.digest || member.uid !== uid) return false;
  if (!hasSecretValues(declared, live)) return false;
  if (member.resourceVersion === resourceVersion) return true;
  // Other kinds have no generation, or one that misses some of their fields.
  const generationTells = isCustom(live) || isWorkload(live);
  return generationTells && onlyStatusChanged(declared, member, live);
}

/** The digest says only which values are empty, so the others are compared with the live ones. */
function hasSecretValues(
  { object, secretPaths, ignore, apply }: Declared,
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

/** The generation counts changes to the spec, but not to the metadata. */
export function onlyStatusChanged(declared: Declared, member: Member, live: KubeObject): boolean {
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
    holds(live.metadata, declared.object.metadata)
  );
}

/** How a Job ended that is gone or going. Undefined if it had not ended, so was deleted by hand. */
export async function outcomeOfExpired(run: Run, member: Member): Promise<Health | undefined> {
  if (member.job === "Complete")
    return { status: "Current", message: "completed, and removed by its TTL" };
  if (member.job === "Failed")
    return withWayToRunAgain({
      status: "Failed",
      message: "an earlier run saw it fail, and its TTL removed it",
    });
  if (!member.resourceVersion) return undefined;
  const going = await lookAt(run, member.ref);
  const outcome = going
    ? outcomeOf(run, going)
    : await outcomeOfVanished(run, member.ref, member.resourceVersion);
  return outcome.status === "InProgress" || outcome.existsOnly ? undefined : outcome;
}
