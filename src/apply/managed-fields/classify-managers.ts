// Tells a person's tool from a controller by the field manager's name. An unknown manager loses no
// field, as it may be a controller, and has its added fields shown, as it may be a person.
import type { ManagedFieldsEntry } from "../../kubernetes/index.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { managedFieldsOf } from "./field-owners.js";

/** A client that names no manager is recorded by its user agent: `Mozilla` for a web console. */
const interactiveClients =
  /^(kubectl([-._].*)?|oc|k9s|helm|dashboard|headlamp|(open|free)?lens|node-fetch|mozilla|curl)$/i;

const controllers =
  /controller|operator|injector|webhook|autoscaler|provisioner|^(kube-.*|kubelet|k3s|keda|manager|cert-manager.*|pilot-discovery|rancher|reloader)$/i;

/**
 * Whether a person's tool wrote the entry, so that nothing will set its fields again. That also holds
 * for the entry in which the server files the fields of an object that had no `managedFields`.
 */
export function isByHand({ manager = "" }: ManagedFieldsEntry): boolean {
  return interactiveClients.test(manager) || manager === "before-first-apply";
}

/** A manager that writes the object's status or scale also counts as a controller. */
export function isByController(entry: ManagedFieldsEntry, live: KubeObject): boolean {
  if (isByHand(entry)) return false;
  const { manager = "" } = entry;
  return (
    controllers.test(manager) ||
    managedFieldsOf(live).some((other) => other.manager === manager && other.subresource)
  );
}
