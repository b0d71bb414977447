// Finds fields that we applied, another manager overwrote, and the input then dropped.
// `managedFields` forgets a former owner, so the inventory stores a checksum of each applied path.
import { crc32 } from "node:zlib";
import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1.js";
import type { KubeObject } from "../../objects/kube-object.js";
import {
  fieldSetOf,
  leafPathsOf,
  nestedIn,
  overlaps,
  subsetAt,
  undeclaredIn,
  type FieldKeys,
  type FieldSet,
} from "./field-sets.js";
import { replicasPath } from "./left-to-others.js";
import { isByHand } from "./manager-names.js";
import { appliedBy, entriesOf, type DesiredFields } from "./managers.js";
import { disown, takeOwnership } from "./transfers.js";

function checksumOf(leaf: FieldKeys): string {
  return crc32(leaf.join("\n")).toString(36);
}

export function appliedFieldsOf(live: KubeObject, us: string): string | undefined {
  const applied = appliedBy(live, us);
  return applied && leafPathsOf(fieldSetOf(applied)).map(checksumOf).join(" ");
}

export interface Overwritten {
  keys: FieldKeys;
  by: ManagedFieldsEntry;
}

export function overwrittenFields(
  live: KubeObject,
  { object, ignore }: DesiredFields,
  us: string,
  appliedFields = "",
): Overwritten[] {
  const applied = new Set(appliedFields.split(" "));
  const ours = fieldSetOf(appliedBy(live, us));
  // Dropping `replicas` from the input leaves the count to others. It does not ask for one replica.
  const leftAlone = [...ignore, replicasPath];
  return entriesOf(live)
    .filter(({ manager, subresource }) => manager !== us && !subresource)
    .flatMap((by) => undeclaredIn(fieldSetOf(by), object).map((keys) => ({ keys, by })))
    .filter(({ keys }) => !subsetAt(ours, keys))
    .filter((it) => leafPathsOf(fieldsOf(it)).some((leaf) => applied.has(checksumOf(leaf))))
    .filter(({ keys }) => !overlaps(live, keys, leftAlone));
}

function fieldsOf({ keys, by }: Overwritten): FieldSet {
  return nestedIn(keys, subsetAt(fieldSetOf(by), keys) ?? {});
}

/** Takes back the fields that were overwritten by hand, so the apply removes them. */
export function takeOverwritten(live: KubeObject, all: Overwritten[], us: string): KubeObject {
  return all
    .filter(({ by }) => isByHand(by))
    .reduce(
      (rest, it) => disown(takeOwnership(rest, us, [], [fieldsOf(it)]), [it.keys], isByHand),
      live,
    );
}
