// Finds the values of Secrets and ConfigMaps, and the volumes, that an update would destroy.
import type { Problem } from "../../objects/advice.js";
import { fieldAt, pointerOf } from "../../objects/field-path.js";
import { subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isSecret, kindIn } from "../../objects/kinds.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import type { Overwritten } from "../managed-fields/applied-fields.js";
import { isByHand } from "../managed-fields/manager-names.js";
import { owns } from "../managed-fields/managers.js";
import type { Relations } from "./relations.js";

const holdsValues = kindIn("Secret", "ConfigMap");
const valueFields = ["data", "binaryData"];

/** Not even `""`: that is what envsubst, a template or `process.env` leaves of an unset variable. */
export function keysWithoutValue(secret: object): string[] {
  return [fieldAt(secret, "data"), fieldAt(secret, "stringData")]
    .filter(isFields)
    .flatMap((values) => Object.keys(values).filter((key) => fieldAt(values, key) === undefined));
}

/** A Secret's value that a person changed, and whose key then left the input, may be the only copy. */
export function lossOfHandValues(
  live: KubeObject,
  overwritten: readonly Overwritten[],
): Problem | undefined {
  const pointers = overwritten
    .filter(({ keys, by }) => isSecret(live) && keys[0] === "f:data" && isByHand(by))
    .map(({ keys }) => pointerOf(keys.map((key) => key.slice(2))))
    .join(",");
  if (!pointers) return undefined;
  const message = `${pointers} left the input, but its live value was set by hand; to keep it, add the annotation keelson.dev/ignore: ${pointers}`;
  return dataLoss(message, "to remove it");
}

function dataLoss(message: string, condition = "If it is meant"): Problem {
  return { reason: "Data", message, advice: { option: "deleteData", condition } };
}

/** Why a Secret or ConfigMap must not become `next`. */
export async function lossOfValues(
  desired: { ref: ObjectRef; object: KubeObject; missingValues: readonly string[] },
  live: KubeObject,
  next: KubeObject,
  relations: Relations,
): Promise<Problem | undefined> {
  if (!holdsValues(live)) return undefined;
  const [before, after] = [valuesOf(live), valuesOf(next)];
  const removed = [...before.keys()].filter((key) => !after.has(key));
  const wiped = [...before.keys()].filter(
    (key) => isSecret(live) && before.get(key) && !after.get(key),
  );
  if (removed.length + wiped.length === 0) return undefined;

  const hasNoKeys = valuesOf(desired.object).size === 0;
  const missing = wiped.filter((key) => hasNoKeys || desired.missingValues.includes(key));
  if (missing.length > 0) {
    return dataLoss(
      `the input has no value for ${missing.join(", ")}, which would wipe the live one. Is a variable not set, or a file empty?`,
    );
  }
  for (const { referrer, keys } of await relations.referrersOf(desired.ref)) {
    // A referrer that uses all keys does without a removed one, but is handed an empty one.
    const needed = keys
      ? keys.filter((key) => removed.includes(key) || wiped.includes(key))
      : wiped.filter((key) => after.has(key));
    if (needed.length === 0) continue;
    return dataLoss(
      `the input empties or lacks ${needed.join(", ")}, which ${subjectOf(referrer)} needs. Is a variable not set, or a key misspelt?`,
    );
  }
  return undefined;
}

/** The keys that others have filled in, and that `next` lacks. */
export function keysOfOthers(live: KubeObject, next: KubeObject, us: string): string[] {
  if (!holdsValues(live)) return [];
  const after = valuesOf(next);
  const isOurs = (key: string): boolean => valueFields.some((it) => owns(live, us, [it, key]));
  return [...valuesOf(live)].flatMap(([key, value]) =>
    value && !after.get(key) && !isOurs(key) ? key : [],
  );
}

function valuesOf(object: KubeObject): Map<string, unknown> {
  return new Map(valueFields.flatMap((it) => Object.entries(fieldAt<Fields>(object, it) ?? {})));
}
