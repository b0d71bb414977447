import { fieldAt } from "../../objects/field-path.js";
import { refOf, type ObjectRef } from "../../objects/identity.js";
import { isStatefulSet, kindIn, pvcKind } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { claimPrefixesOf, ordinalOf } from "../delete/references.js";
import { unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";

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

const isPersistentVolume = kindIn("PersistentVolume");

/** A volume that outlived its claim is wiped as soon as its policy stops being `Retain`. */
const reclaimedVolume: DataAtStake = (live, preview) => {
  const retains = (volume: KubeObject): boolean =>
    fieldAt(volume, "spec", "persistentVolumeReclaimPolicy") === "Retain";
  if (!isPersistentVolume(live) || !retains(live) || retains(preview)) return undefined;
  return fieldAt(live, "status", "phase") === "Released" ? [refOf(live)] : [];
};

const destructiveUpdates = [scaledDownClaims, reclaimedVolume];

export async function dataDeletedBy(
  run: Run,
  live: KubeObject,
  preview: KubeObject,
): Promise<ObjectRef[] | undefined> {
  for (const atStake of destructiveUpdates) {
    const data = await atStake(live, preview, run);
    if (data) return data;
  }
  return undefined;
}
