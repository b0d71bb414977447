// Ties Manifests, Secrets and ConfigMaps to their Fleet, by owner reference, label and annotation.
import type { OwnerReference } from "../../kubernetes/index.js";
import { fleetLabel, revisionLabel } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { fleetKind, type Fleet } from "./fleet-schema.js";

/** Stands in for an owner reference on objects that must not be garbage-collected. */
export const fleetUidAnnotation = "keelson.dev/fleet-uid";

export function referenceTo({ metadata: { name, uid = "" } }: Fleet): OwnerReference {
  return { ...fleetKind, name, uid, controller: true };
}

export function namesFleet({ apiVersion, kind, controller }: OwnerReference): boolean {
  return controller === true && kind === fleetKind.kind && apiVersion.startsWith("keelson.dev/");
}

export function fleetUidOf({ metadata }: ObjectHead): string | undefined {
  return (
    metadata.ownerReferences?.find(namesFleet)?.uid ?? metadata.annotations?.[fleetUidAnnotation]
  );
}

export function belongsTo(fleet: Fleet, object: ObjectHead): boolean {
  return fleetUidOf(object) === fleet.metadata.uid;
}

/** The cache index key of an owner. An owner reference counts only within one namespace. */
export function ownerIndexKeyOf({ metadata }: ObjectHead, uid = metadata.uid): string {
  return `${metadata.namespace}/${uid}`;
}

/** The key of the Fleet in both an object's label and its name. Unlike a UID, it survives a restore. */
export function fleetKeyOf({ metadata }: ObjectHead): string | undefined {
  const fleet = metadata.labels?.[fleetLabel];
  return fleet && metadata.name.startsWith(`${fleet}.`)
    ? `${metadata.namespace}/${fleet}`
    : undefined;
}

/** The keys of the Fleets that own a Manifest, or may need its name. */
export function fleetKeysOf({ metadata }: ObjectHead): string[] {
  const { namespace, name, ownerReferences } = metadata;
  const names = [/^([^.]+)\./.exec(name)?.[1], ownerReferences?.find(namesFleet)?.name];
  return [...new Set(names)].flatMap((it) => (it ? `${namespace}/${it}` : []));
}

/** Whether a Secret or ConfigMap holds a Fleet's revision, checkpoint, or copy of an input. */
export function isStored(object: ObjectHead): boolean {
  const pattern = /^[^.]+\.(revision|source|values-\d+|rollout)-[0-9a-f]{12}$/;
  return fleetKeyOf(object) !== undefined && pattern.test(object.metadata.name);
}

export function revisionOf({ metadata }: ObjectHead): string | undefined {
  return metadata.labels?.[revisionLabel];
}

/** Has no owner reference, which a restore would make stale, getting the object deleted. */
export function storedMetadata(
  { metadata }: Fleet,
  name: string,
  revision?: string,
): ObjectHead["metadata"] {
  return {
    name,
    namespace: metadata.namespace,
    labels: { [fleetLabel]: metadata.name, ...(revision && { [revisionLabel]: revision }) },
    annotations: { [fleetUidAnnotation]: metadata.uid ?? "" },
  };
}
