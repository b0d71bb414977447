import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { fieldSetOf, isLeaf, subsetAt, type FieldKeys } from "./field-sets.js";
import { isByHand } from "./manager-names.js";
import { appliedBy, entriesOf } from "./managers.js";
import { disownKeys } from "./transfers.js";
import { undeclaredIn } from "./undeclared.js";

/** The fields that we own, and that an apply of `payload` gives up. */
export function removedFields(live: KubeObject, payload: KubeObject, us: string): FieldKeys[] {
  return undeclaredIn(fieldSetOf(appliedBy(live, us)), payload);
}

/** The other entries that own some of one of our fields, and so keep an apply from removing it. */
export function coOwnersOf(live: KubeObject, keys: FieldKeys, us: string): ManagedFieldsEntry[] {
  const applied = appliedBy(live, us);
  const ours = subsetAt(fieldSetOf(applied), keys);
  return entriesOf(live).filter((entry) => {
    const theirs = entry === applied ? undefined : subsetAt(fieldSetOf(entry), keys);
    // Having declared an empty map or list gives us no say in what others have put in it.
    return ours && theirs && (!isLeaf(ours) || isLeaf(theirs));
  });
}

/**
 * A value that was set by hand and then declared has two owners, and the server removes a field
 * only with its last owner. This makes what leaves the input ours alone, unless a controller owns it.
 */
export function fromHandEdits(live: KubeObject, payload: KubeObject, us: string): KubeObject {
  if (!entriesOf(live).some(isByHand)) return live;
  return removedFields(live, payload, us).reduce(
    (rest, keys) => disownKeys(rest, keys, coOwnersOf(rest, keys, us).filter(isByHand)),
    live,
  );
}
