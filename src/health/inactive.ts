// Finds objects that have not failed but do nothing, such as a suspended Job. That may be intended,
// so they are Current unless something depends on them.
import { fieldAt } from "../objects/field-path.js";
import { isCustom } from "../objects/kinds.js";
import { entriesAt, groupKindOfLive, numberAt, textAt, trueCondition } from "./conditions.js";

export function isSuspended(object: object): boolean {
  // The Suspended condition will not do: it stays True for a moment after a Job is resumed.
  return (
    fieldAt(object, "spec", "suspend") === true || numberAt(object, "spec", "parallelism") === 0
  );
}

export function externalAddressOf(object: object): string | undefined {
  const [first] = entriesAt(object, "status", "loadBalancer", "ingress");
  return textAt(first, "ip") ?? textAt(first, "hostname");
}

export function isLoadBalancer(object: object): boolean {
  return textAt(object, "kind") === "Service" && textAt(object, "spec", "type") === "LoadBalancer";
}

export function whyInactive(object: object): string | undefined {
  const groupKind = groupKindOfLive(object);
  if (groupKind === "Job.batch" || isCustom({ apiVersion: textAt(object, "apiVersion") ?? "" })) {
    const isFinished = trueCondition(object, "Complete") !== undefined;
    return isSuspended(object) && !isFinished ? "it is suspended" : undefined;
  }
  if (groupKind === "Ingress.networking.k8s.io" || isLoadBalancer(object)) {
    return externalAddressOf(object) ? undefined : "it has no external address";
  }
  if (groupKind === "DaemonSet.apps") {
    return numberAt(object, "status", "desiredNumberScheduled") ? undefined : "it matches no node";
  }
  if (groupKind === "CertificateSigningRequest.certificates.k8s.io") {
    return textAt(object, "status", "certificate") ? undefined : "no certificate has been issued";
  }
  return undefined;
}
