// Finds the volumes, and the values of Secrets and ConfigMaps, that an update would destroy.
import type { Problem } from "../../objects/advice.js";
import { describePath, fieldAt, pointerOf } from "../../objects/field-path.js";
import { refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import {
  isPersistentVolume,
  isSecret,
  isStatefulSet,
  kindIn,
  pvcKind,
} from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { claimPrefixesOf, ordinalOf } from "../delete/references.js";
import type { Desired } from "../input/desired.js";
import { isByHand } from "../managed-fields/classify-managers.js";
import { owns } from "../managed-fields/field-owners.js";
import type { ForeignField } from "../managed-fields/transfer-ownership.js";
import { unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";
import type { Relations } from "./relations.js";

/**
 * The data that a controller would delete once `live` has become `preview`. Undefined if the update
 * cannot delete any; empty if it could, were the live object in another state.
 */
type DataAtStake = (
  live: KubeObject,
  preview: KubeObject,
  run: Run,
) => ObjectRef[] | undefined | Promise<ObjectRef[] | undefined>;

/** With `whenScaled: Delete`, the claims of each Pod that goes are deleted. */
const scaledDownClaims: DataAtStake = async (live, preview, { client, signal }) => {
  const policy = fieldAt(preview, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled");
  if (!isStatefulSet(live) || policy !== "Delete") return undefined;
  const [first, end] = ordinalsOf(live);
  const [nextFirst, nextEnd] = ordinalsOf(preview);
  const going = Array.from({ length: end - first }, (_, n) => first + n).filter(
    (ordinal) => ordinal < nextFirst || ordinal >= nextEnd,
  );
  const prefixes = claimPrefixesOf(live);
  if (going.length === 0 || prefixes.length === 0) return [];

  const { namespace } = live.metadata;
  const list = await client
    .list(pvcKind, { namespace, metadataOnly: true, signal })
    .catch(unlessOutage);
  const names =
    list?.items.map(({ metadata }) => metadata.name) ??
    prefixes.flatMap((prefix) => going.map((ordinal) => prefix + ordinal));
  return names
    .filter((name) => going.includes(ordinalOf(name, prefixes) ?? -1))
    .map((name) => ({ ...pvcKind, namespace, name }));
};

function ordinalsOf(statefulSet: KubeObject): [first: number, end: number] {
  const first = fieldAt<number>(statefulSet, "spec", "ordinals", "start") ?? 0;
  return [first, first + (fieldAt<number>(statefulSet, "spec", "replicas") ?? 1)];
}

/** A volume that outlived its claim is wiped as soon as its policy stops being `Retain`. */
const reclaimedVolume: DataAtStake = (live, preview) => {
  const retains = (volume: KubeObject): boolean =>
    fieldAt(volume, "spec", "persistentVolumeReclaimPolicy") === "Retain";
  if (!isPersistentVolume(live) || !retains(live) || retains(preview)) return undefined;
  return fieldAt(live, "status", "phase") === "Released" ? [refOf(live)] : [];
};

const destructiveUpdates = [scaledDownClaims, reclaimedVolume];

export const dataDeletedBy: DataAtStake = async (live, preview, run) => {
  for (const atStake of destructiveUpdates) {
    const data = await atStake(live, preview, run);
    if (data) return data;
  }
  return undefined;
};

export const holdsValues = kindIn("Secret", "ConfigMap");
const valueFields = ["data", "binaryData"];

/** A Secret's value that a person changed, and whose key then left the input, may be the only copy. */
export function lossOfHandValues(
  live: KubeObject,
  overwritten: readonly ForeignField[],
): Problem | undefined {
  const paths = overwritten
    .filter(({ keys, by }) => isSecret(live) && keys[0] === "f:data" && isByHand(by))
    .map(({ keys }) => keys.map((key) => key.slice(2)));
  if (paths.length === 0) return undefined;
  const fields = paths.map((path) => describePath(path, live)).join(", ");
  const message = `${fields} left the input, but its live value was set by hand; to keep it, add the annotation keelson.dev/ignore: ${paths.map(pointerOf).join(",")}`;
  return dataLoss(message, "to remove it");
}

function dataLoss(message: string, condition = "If it is meant"): Problem {
  return { reason: "Data", message, advice: { option: "deleteData", condition } };
}

/** Why a Secret or ConfigMap must not become `next`. */
export async function lossOfValues(
  desired: Desired,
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
