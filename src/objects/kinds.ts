// Names the kinds, labels and annotations that get special treatment.
import { groupKindOf, groupOf } from "./identity.js";
import type { TypeMeta } from "./kube-object.js";

/** Of Manifests and Fleets. */
export const keelsonApiVersion = "keelson.dev/v1alpha1";
/** On what a Fleet creates: its name, and the revision. */
export const fleetLabel = "keelson.dev/fleet";
export const revisionLabel = "keelson.dev/revision";
/** On the kubeconfig Secrets that Fleets select among. */
export const clusterLabel = "keelson.dev/cluster";
export const lastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration";
export const rbacVersion = "rbac.authorization.k8s.io/v1";
export const secretKind = { apiVersion: "v1", kind: "Secret" };
export const podKind = { apiVersion: "v1", kind: "Pod" };
export const pvcKind = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
export const crdKind = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

/** Makes a test for some kinds, each written as `Kind.group`. */
export function kindIn(...groupKinds: string[]): (subject: TypeMeta) => boolean {
  const kinds = new Set(groupKinds.map((groupKind) => groupKind.split(".")[0]));
  return (subject) => kinds.has(subject.kind) && groupKinds.includes(groupKindOf(subject));
}

export const isNamespace = kindIn("Namespace");
export const isCrd = kindIn("CustomResourceDefinition.apiextensions.k8s.io");
export const isSecret = kindIn("Secret");
export const isService = kindIn("Service");
export const isIngress = kindIn("Ingress.networking.k8s.io");
export const isPod = kindIn("Pod");
export const isStatefulSet = kindIn("StatefulSet.apps");
export const isDaemonSet = kindIn("DaemonSet.apps");
export const hasRevisions = kindIn("Deployment.apps", "StatefulSet.apps", "DaemonSet.apps");
export const isManifest = kindIn("Manifest.keelson.dev");
export const isFleet = kindIn("Fleet.keelson.dev");
/** The kinds that are known to hold the values of Secrets. */
export const holdsSecretValues = kindIn("Secret", "Manifest.keelson.dev", "Fleet.keelson.dev");
export const isJob = kindIn("Job.batch");
export const isPvc = kindIn("PersistentVolumeClaim");
export const isPersistentVolume = kindIn("PersistentVolume");
/** The kinds whose deletion destroys data by itself. */
export const isData = kindIn(
  "PersistentVolumeClaim",
  "PersistentVolume",
  "VolumeSnapshot.snapshot.storage.k8s.io",
  "VolumeSnapshotContent.snapshot.storage.k8s.io",
  "VolumeGroupSnapshot.groupsnapshot.storage.k8s.io",
  "VolumeGroupSnapshotContent.groupsnapshot.storage.k8s.io",
);
export const isApiService = kindIn("APIService.apiregistration.k8s.io");
export const isClusterRole = kindIn("ClusterRole.rbac.authorization.k8s.io");
export const isRole = kindIn(
  "Role.rbac.authorization.k8s.io",
  "ClusterRole.rbac.authorization.k8s.io",
);
export const isBinding = kindIn(
  "RoleBinding.rbac.authorization.k8s.io",
  "ClusterRoleBinding.rbac.authorization.k8s.io",
);
export const isWebhookConfiguration = kindIn(
  "MutatingWebhookConfiguration.admissionregistration.k8s.io",
  "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
);
export const isWorkload = kindIn(
  "Deployment.apps",
  "StatefulSet.apps",
  "DaemonSet.apps",
  "ReplicaSet.apps",
  "Job.batch",
  "CronJob.batch",
);

// Listed, since the suffix does not tell: gateway.networking.k8s.io is made of CRDs.
const builtInGroups = new Set([
  ...["", "apps", "autoscaling", "batch", "policy"],
  ...[
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "internal.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
    "storagemigration",
  ].map((name) => `${name}.k8s.io`),
]);

/** Whether a kind is served by a CRD or an aggregated API, and not by Kubernetes itself. */
export function isCustom({ apiVersion }: Pick<TypeMeta, "apiVersion">): boolean {
  return !builtInGroups.has(groupOf(apiVersion));
}

/** An operator may create its CRDs when it starts. */
export function mayCreateCrds(it: TypeMeta): boolean {
  return [isWorkload, isPod, isCustom, isApiService].some((test) => test(it));
}
