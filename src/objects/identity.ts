// References to Kubernetes objects, and their keys and display names.
import type { ObjectHead, TypeMeta } from "./kube-object.js";

/** Names one object. Its identity is group, kind, namespace and name, never the version. */
export interface ObjectRef {
  /** The version through which the object is reached. */
  apiVersion: string;
  /** The kind, such as `Deployment`. */
  kind: string;
  /** Absent for a cluster-scoped object. */
  namespace?: string;
  /** The object's name. */
  name: string;
}

/** The namespace and name of a set, or of an object whose kind is known. */
export interface NamespacedName {
  /** Its namespace. */
  namespace: string;
  /** Its name. */
  name: string;
}

export function refOf({ apiVersion, kind, metadata: { namespace, name } }: ObjectHead): ObjectRef {
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

/** The API group; empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

/** `Deployment.apps`, or the bare kind in the core group. */
export function groupKindOf({ apiVersion, kind }: TypeMeta): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** A map key that is equal for two references exactly when they name the same object. */
export function idOf(ref: ObjectRef): string {
  return `${groupKindOf(ref)}/${ref.namespace ?? ""}/${ref.name}`;
}

/** How messages name an object: `Deployment/team-a/web`. */
export function subjectOf({ kind, namespace, name }: ObjectRef): string {
  return namespace ? `${kind}/${namespace}/${name}` : `${kind}/${name}`;
}

/** The user that a ServiceAccount authenticates as. */
export function serviceAccountUser(
  namespace: string | undefined,
  name: string | undefined,
): string {
  return `system:serviceaccount:${namespace}:${name}`;
}

export const defaultNamespace = "default";

export const longestLabel = 63;
export const longestName = 253;
export const dnsLabelPattern = new RegExp(`^[a-z0-9]([-a-z0-9]{0,${longestLabel - 2}}[a-z0-9])?$`);

export function isDnsLabel(text: string): boolean {
  return dnsLabelPattern.test(text);
}

/** A CRD is named `PLURAL.GROUP`. */
export function groupOfCrd(name: string): string {
  return name.replace(/^[^.]*\./, "");
}
