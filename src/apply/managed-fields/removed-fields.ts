// Finds the fields that left the input, and the managers that share ownership of them. The API
// server removes a field only when its last owner gives it up.
import type { ManagedFieldsEntry } from "../../kubernetes/index.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isByHand } from "./classify-managers.js";
import { applyEntryOf, managedFieldsOf } from "./field-owners.js";
import { fieldSetOf, isLeaf, subsetAt, undeclaredIn, type FieldKeys } from "./field-sets.js";
import { disown } from "./transfer-ownership.js";

export function removedFields(live: KubeObject, payload: KubeObject, us: string): FieldKeys[] {
  return undeclaredIn(fieldSetOf(applyEntryOf(live, us)), payload);
}

export function coOwnersOf(live: KubeObject, keys: FieldKeys, us: string): ManagedFieldsEntry[] {
  const applied = applyEntryOf(live, us);
  const ours = subsetAt(fieldSetOf(applied), keys);
  return managedFieldsOf(live).filter((entry) => {
    const theirs = entry === applied ? undefined : subsetAt(fieldSetOf(entry), keys);
    // Owning an empty map or list is not owning what other managers have put in it.
    return ours && theirs && (!isLeaf(ours) || isLeaf(theirs));
  });
}

/** Ends shared ownership with a person's tool, as of a value that was set by hand, then declared. */
export function takeRemovedFields(live: KubeObject, payload: KubeObject, us: string): KubeObject {
  if (!managedFieldsOf(live).some(isByHand)) return live;
  return removedFields(live, payload, us).reduce((rest, keys) => {
    const coOwners = coOwnersOf(rest, keys, us);
    return disown(rest, [keys], (entry) => isByHand(entry) && coOwners.includes(entry));
  }, live);
}
