import { hash } from "node:crypto";
import { ownerLabels, partOfLabel, type Labels, type Owner } from "../apply/owner.js";
import { KeelsonError } from "../objects/errors.js";
import { isDnsLabel, type NamespacedName, type ObjectRef } from "../objects/identity.js";

/** All that follows from a set's name and namespace. */
export interface SetIdentity extends NamespacedName {
  /** The Secret that holds the inventory, and is the ApplySet parent. */
  inventory: ObjectRef;
  applySetId: string;
  /** What every member bears. */
  labels: Labels;
}

export function identifySet(owner: Owner, name: string, namespace: string): SetIdentity {
  for (const [what, text] of Object.entries({ name, namespace })) {
    if (typeof text === "string" && isDnsLabel(text)) continue;
    throw new KeelsonError(
      "InvalidInput",
      `a set's ${what} must be at most 63 lower-case letters, digits and inner hyphens, and ${JSON.stringify(text)} is not`,
    );
  }
  const inventory = { apiVersion: "v1", kind: "Secret", namespace, name: `keelson.${name}` };
  const applySetId = applySetIdOf(inventory.name, namespace, "Secret", "");
  const labels = { ...ownerLabels(owner, { name, namespace }), [partOfLabel]: applySetId };
  return { name, namespace, inventory, applySetId, labels };
}

export function noSuchSet({ name, namespace }: SetIdentity): string {
  return `there is no set ${name} in the namespace ${namespace}`;
}

export function applySetIdOf(name: string, namespace: string, kind: string, group: string): string {
  return `applyset-${hash("sha256", [name, namespace, kind, group].join("."), "base64url")}-v1`;
}
