// Finds fields that we applied, another manager overwrote, and the input then dropped.
// `managedFields` forgets a former owner, so the inventory stores a checksum of each applied path.
import { crc32 } from "node:zlib";
import type { KubeObject } from "../../objects/kube-object.js";
import { applyEntryOf, type DesiredFields } from "./field-owners.js";
import { fieldSetOf, leafPathsOf, overlaps, subsetAt, type FieldKeys } from "./field-sets.js";
import { replicasPath } from "./left-to-others.js";
import { fieldsOf, foreignFields, type ForeignField } from "./transfer-ownership.js";

function checksumOf(leaf: FieldKeys): string {
  return crc32(leaf.join("\n")).toString(36);
}

export function appliedFieldsOf(live: KubeObject, us: string): string | undefined {
  const applied = applyEntryOf(live, us);
  return applied && leafPathsOf(fieldSetOf(applied)).map(checksumOf).join(" ");
}

export function overwrittenFields(
  live: KubeObject,
  { object, ignore }: DesiredFields,
  us: string,
  appliedFields = "",
): ForeignField[] {
  const applied = new Set(appliedFields.split(" "));
  const ours = fieldSetOf(applyEntryOf(live, us));
  // Dropping `replicas` from the input leaves the count to others. It does not ask for one replica.
  const leftAlone = [...ignore, replicasPath];
  return foreignFields(live, object, us)
    .filter(({ keys }) => !subsetAt(ours, keys))
    .filter((it) => leafPathsOf(fieldsOf(it)).some((leaf) => applied.has(checksumOf(leaf))))
    .filter(({ keys }) => !overlaps(live, keys, leftAlone));
}
