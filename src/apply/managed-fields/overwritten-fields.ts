// Finds fields that we applied, another manager overwrote, and the input then dropped.
// `managedFields` forgets a former owner, so the inventory stores a checksum of each applied path.
import { crc32 } from "node:zlib";
import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isByHand } from "./classify-managers.js";
import { applyEntryOf, managedFieldsOf, type DesiredFields } from "./field-owners.js";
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
import { disown, takeOwnership } from "./transfer-ownership.js";

function checksumOf(leaf: FieldKeys): string {
  return crc32(leaf.join("\n")).toString(36);
}

export function appliedFieldsOf(live: KubeObject, us: string): string | undefined {
  const applied = applyEntryOf(live, us);
  return applied && leafPathsOf(fieldSetOf(applied)).map(checksumOf).join(" ");
}

export interface OverwrittenField {
  keys: FieldKeys;
  by: ManagedFieldsEntry;
}

export function overwrittenFields(
  live: KubeObject,
  { object, ignore }: DesiredFields,
  us: string,
  appliedFields = "",
): OverwrittenField[] {
  const applied = new Set(appliedFields.split(" "));
  const ours = fieldSetOf(applyEntryOf(live, us));
  // Dropping `replicas` from the input leaves the count to others. It does not ask for one replica.
  const leftAlone = [...ignore, replicasPath];
  return managedFieldsOf(live)
    .filter(({ manager, subresource }) => manager !== us && !subresource)
    .flatMap((by) => undeclaredIn(fieldSetOf(by), object).map((keys) => ({ keys, by })))
    .filter(({ keys }) => !subsetAt(ours, keys))
    .filter((it) => leafPathsOf(fieldsOf(it)).some((leaf) => applied.has(checksumOf(leaf))))
    .filter(({ keys }) => !overlaps(live, keys, leftAlone));
}

function fieldsOf({ keys, by }: OverwrittenField): FieldSet {
  return nestedIn(keys, subsetAt(fieldSetOf(by), keys) ?? {});
}

/** Takes back the fields that were overwritten by hand, so the apply removes them. */
export function takeOverwritten(live: KubeObject, all: OverwrittenField[], us: string): KubeObject {
  return all
    .filter(({ by }) => isByHand(by))
    .reduce(
      (rest, it) => disown(takeOwnership(rest, us, [], [fieldsOf(it)]), [it.keys], isByHand),
      live,
    );
}
