// Makes the reference by which an object names its controlling owner.
import type { OwnerReference } from "../kubernetes/index.js";
import { invalidInput } from "../objects/errors.js";
import { refOf, subjectOf } from "../objects/identity.js";
import type { ObjectHead } from "../objects/kube-object.js";

/**
 * The entry for a child's `metadata.ownerReferences` that makes `owner` its controller, as
 * `metav1.NewControllerRef` gives it. The child must be in a namespaced owner's namespace.
 * Throws `InvalidInput` for an owner that has no UID.
 */
export function controllerReference(owner: ObjectHead): OwnerReference {
  const { apiVersion, kind, metadata } = owner;
  const { name, uid } = metadata;
  if (!uid) {
    throw invalidInput(`${subjectOf(refOf(owner))} has no UID; read an owner from the cluster`);
  }
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}
