import type { ObjectHead } from "../../objects/kube-object.js";
import { fleetKind, type Fleet } from "./fleet-schema.js";

export const fleetLabel = "keelson.dev/fleet";
export const revisionLabel = "keelson.dev/revision";
/** Names an object's Fleet as an owner reference would, but not to the garbage collector. */
export const fleetUidAnnotation = "keelson.dev/fleet-uid";

type Metadata = ObjectHead["metadata"];
export type OwnerReference = NonNullable<Metadata["ownerReferences"]>[number];

export function referenceTo({ metadata: { name, uid = "" } }: Fleet): OwnerReference {
  return { ...fleetKind, name, uid, controller: true };
}

export function namesFleet({ apiVersion, kind, controller }: OwnerReference): boolean {
  return controller === true && kind === fleetKind.kind && apiVersion.startsWith("keelson.dev/");
}

/** The UID of the Fleet that made an object, or has adopted it. */
export function fleetUidOf({ metadata }: ObjectHead): string | undefined {
  return (
    metadata.ownerReferences?.find(namesFleet)?.uid ?? metadata.annotations?.[fleetUidAnnotation]
  );
}

export function belongsTo(fleet: Fleet, object: ObjectHead): boolean {
  return fleetUidOf(object) === fleet.metadata.uid;
}

/** Groups what a Fleet controls. An owner reference counts only within the owner's namespace. */
export function familyOf({ metadata }: ObjectHead, uid = metadata.uid): string {
  return `${metadata.namespace}/${uid}`;
}

/** The key of the Fleet that an object's label and name both point to. Unlike a UID, a restore keeps it. */
export function fleetKeyOf({ metadata }: ObjectHead): string | undefined {
  const fleet = metadata.labels?.[fleetLabel];
  return fleet && metadata.name.startsWith(`${fleet}.`)
    ? `${metadata.namespace}/${fleet}`
    : undefined;
}

/** Whether a Secret or ConfigMap is one in which a Fleet stores something. */
export function isStored(object: ObjectHead): boolean {
  const pattern = /^[^.]+\.(revision|source|rollout)-[0-9a-f]{12}$/;
  return fleetKeyOf(object) !== undefined && pattern.test(object.metadata.name);
}

export function revisionOf({ metadata }: ObjectHead): string | undefined {
  return metadata.labels?.[revisionLabel];
}

/**
 * The metadata of a Secret or ConfigMap that a Fleet stores. It has no owner reference: after a
 * restore that would be stale, and the garbage collector would delete the object.
 */
export function storedMetadata({ metadata }: Fleet, name: string, revision?: string): Metadata {
  return {
    name,
    namespace: metadata.namespace,
    labels: { [fleetLabel]: metadata.name, ...(revision && { [revisionLabel]: revision }) },
    annotations: { [fleetUidAnnotation]: metadata.uid ?? "" },
  };
}
