// A hand edit makes its author the only owner of a field, so `managedFields` no longer shows that we
// had declared it. The inventory remembers that, as a checksum of each field's path.
import { crc32 } from "node:zlib";
import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import {
  fieldSetOf,
  leafPathsOf,
  locate,
  nestedIn,
  startsWith,
  subsetAt,
  type FieldKeys,
  type FieldSet,
} from "./field-sets.js";
import { replicasPath } from "./left-to-others.js";
import { isByHand } from "./manager-names.js";
import { appliedBy, entriesOf } from "./managers.js";
import { disownKeys, takeOwnership } from "./transfers.js";
import { undeclaredIn } from "./undeclared.js";

function checksumOf(leaf: FieldKeys): string {
  return crc32(leaf.join("\n")).toString(36);
}

/** The checksums of the fields that a manager has applied. */
export function appliedFieldsOf(live: KubeObject, us: string): string | undefined {
  const applied = appliedBy(live, us);
  return applied && leafPathsOf(fieldSetOf(applied)).map(checksumOf).join(" ");
}

/** A field that we applied, another manager then changed, and the input no longer has. */
export interface Overwritten {
  keys: FieldKeys;
  by: ManagedFieldsEntry;
}

export function overwrittenFields(
  live: KubeObject,
  { object, ignore }: Pick<Desired, "object" | "ignore">,
  us: string,
  appliedFields = "",
): Overwritten[] {
  const applied = new Set(appliedFields.split(" "));
  const ours = fieldSetOf(appliedBy(live, us));
  // Taking `replicas` out of the input hands the count over. It does not ask for one replica.
  const isLeftAlone = (keys: FieldKeys): boolean => {
    const path = locate(live, keys) ?? [];
    return [...ignore, replicasPath].some((it) => startsWith(path, it) || startsWith(it, path));
  };
  return entriesOf(live)
    .filter(({ manager, subresource }) => manager !== us && !subresource)
    .flatMap((by) => undeclaredIn(fieldSetOf(by), object).map((keys) => ({ keys, by })))
    .filter(({ keys }) => !subsetAt(ours, keys))
    .filter((it) => leafPathsOf(fieldsOf(it)).some((leaf) => applied.has(checksumOf(leaf))))
    .filter(({ keys }) => !isLeftAlone(keys));
}

function fieldsOf({ keys, by }: Overwritten): FieldSet {
  return nestedIn(keys, subsetAt(fieldSetOf(by), keys) ?? {});
}

/** Makes ours again those that were changed by hand, so that the apply removes them. */
export function fromOverwrites(
  live: KubeObject,
  all: readonly Overwritten[],
  us: string,
): KubeObject {
  return all
    .filter(({ by }) => isByHand(by))
    .reduce((rest, field) => {
      const claimed = takeOwnership(rest, us, [], [fieldsOf(field)]);
      return disownKeys(claimed, field.keys, entriesOf(claimed).filter(isByHand));
    }, live);
}
