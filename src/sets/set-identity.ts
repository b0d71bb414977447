// Derives a set's inventory Secret, ApplySet ID and member labels from its name and namespace.
import { hash } from "node:crypto";
import { ownerLabels, partOfLabel, type Labels, type Owner } from "../apply/owner.js";
import { invalidInput, KeelsonError } from "../objects/errors.js";
import {
  isDnsLabel,
  longestLabel,
  type NamespacedName,
  type ObjectRef,
} from "../objects/identity.js";
import { secretKind } from "../objects/kinds.js";

export interface SetIdentity extends NamespacedName {
  /** The Secret that holds the inventory, and is the ApplySet parent. */
  inventory: ObjectRef;
  applySetId: string;
  labels: Labels;
}

export function identifySet(owner: Owner, name: string, namespace: string): SetIdentity {
  for (const [what, text] of Object.entries({ name, namespace })) {
    if (typeof text === "string" && isDnsLabel(text)) continue;
    const message = `a set's ${what} must be at most ${longestLabel} lower-case letters, digits and inner hyphens, and ${JSON.stringify(text)} is not`;
    throw invalidInput(message);
  }
  const inventory = inventoryRefOf(name, namespace);
  const applySetId = applySetIdOf(inventory.name, namespace, "Secret", "");
  const labels = { ...ownerLabels(owner, { name, namespace }), [partOfLabel]: applySetId };
  return { name, namespace, inventory, applySetId, labels };
}

export function inventoryRefOf(setName: string, namespace: string): ObjectRef {
  return { ...secretKind, namespace, name: `keelson.${setName}` };
}

export function noSuchSet({ name, namespace }: SetIdentity): string {
  return `there is no set ${name} in the namespace ${namespace}`;
}

/** For a refusal to reach inventories in a namespace that the caller did not choose. */
export function withNamespaceHint(error: KeelsonError, namespace: string): KeelsonError {
  const message = `${error.message}; no namespace was named, so Keelson looked for its inventory in ${namespace}: name the set's namespace, as with -n NAMESPACE`;
  return new KeelsonError(error.code, message, { ...error, cause: error.cause ?? error });
}

export function applySetIdOf(name: string, namespace: string, kind: string, group: string): string {
  return `applyset-${hash("sha256", [name, namespace, kind, group].join("."), "base64url")}-v1`;
}
