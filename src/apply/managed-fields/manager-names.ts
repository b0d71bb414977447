import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { entriesOf } from "./managers.js";

// Only its name tells what a field manager is. One that matches neither list loses no field, as it
// may be a controller, and has its additions shown, as it may be a person.

/** A client that names no manager is recorded by its user agent: `Mozilla` for a web console. */
const interactiveClients =
  /^(kubectl([-._].*)?|oc|k9s|helm|dashboard|headlamp|(open|free)?lens|node-fetch|mozilla|curl)$/i;

const controllers =
  /controller|operator|injector|webhook|autoscaler|provisioner|^(kube-.*|kubelet|k3s|keda|manager|cert-manager.*|pilot-discovery|rancher|reloader|before-first-apply)$/i;

/** Whether a person's tool wrote these fields once, and nothing keeps them there. */
export function isByHand({ manager = "" }: ManagedFieldsEntry): boolean {
  return interactiveClients.test(manager);
}

/** Whether a controller wrote these fields. Whoever writes an object's status or scale is one. */
export function isByController(entry: ManagedFieldsEntry, live: KubeObject): boolean {
  if (isByHand(entry)) return false;
  const { manager = "" } = entry;
  return (
    controllers.test(manager) ||
    entriesOf(live).some((other) => other.manager === manager && other.subresource)
  );
}
