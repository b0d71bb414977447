// The types and API versions of the common built-in kinds.
import type * as apiextensions from "kubernetes-types/apiextensions/v1.js";
import type * as apps from "kubernetes-types/apps/v1.js";
import type * as autoscaling from "kubernetes-types/autoscaling/v2.js";
import type * as batch from "kubernetes-types/batch/v1.js";
import type * as coordination from "kubernetes-types/coordination/v1.js";
import type * as core from "kubernetes-types/core/v1.js";
import type * as meta from "kubernetes-types/meta/v1.js";
import type * as networking from "kubernetes-types/networking/v1.js";
import type * as policy from "kubernetes-types/policy/v1.js";
import type * as rbac from "kubernetes-types/rbac/v1.js";
import type * as storage from "kubernetes-types/storage/v1.js";

/** Registers an API group version, served locally or by a Service. */
export interface APIService {
  apiVersion?: "apiregistration.k8s.io/v1";
  kind?: "APIService";
  metadata?: meta.ObjectMeta;
  spec?: {
    group?: string;
    version?: string;
    groupPriorityMinimum: number;
    versionPriority: number;
    service?: { namespace?: string; name?: string; port?: number };
    caBundle?: string;
    insecureSkipTLSVerify?: boolean;
  };
  status?: { conditions?: meta.Condition[] };
}

/** The kinds that every {@link Scheme} knows by name, with their types. */
export interface BuiltInKinds {
  ConfigMap: core.ConfigMap;
  Endpoints: core.Endpoints;
  Event: core.Event;
  LimitRange: core.LimitRange;
  Namespace: core.Namespace;
  Node: core.Node;
  PersistentVolume: core.PersistentVolume;
  PersistentVolumeClaim: core.PersistentVolumeClaim;
  Pod: core.Pod;
  ResourceQuota: core.ResourceQuota;
  Secret: core.Secret;
  Service: core.Service;
  ServiceAccount: core.ServiceAccount;
  DaemonSet: apps.DaemonSet;
  Deployment: apps.Deployment;
  ReplicaSet: apps.ReplicaSet;
  StatefulSet: apps.StatefulSet;
  CronJob: batch.CronJob;
  Job: batch.Job;
  ClusterRole: rbac.ClusterRole;
  ClusterRoleBinding: rbac.ClusterRoleBinding;
  Role: rbac.Role;
  RoleBinding: rbac.RoleBinding;
  Ingress: networking.Ingress;
  IngressClass: networking.IngressClass;
  NetworkPolicy: networking.NetworkPolicy;
  HorizontalPodAutoscaler: autoscaling.HorizontalPodAutoscaler;
  Lease: coordination.Lease;
  PodDisruptionBudget: policy.PodDisruptionBudget;
  StorageClass: storage.StorageClass;
  CustomResourceDefinition: apiextensions.CustomResourceDefinition;
  APIService: APIService;
}

export const builtInApiVersions: Record<keyof BuiltInKinds, string> = {
  ConfigMap: "v1",
  Endpoints: "v1",
  Event: "v1",
  LimitRange: "v1",
  Namespace: "v1",
  Node: "v1",
  PersistentVolume: "v1",
  PersistentVolumeClaim: "v1",
  Pod: "v1",
  ResourceQuota: "v1",
  Secret: "v1",
  Service: "v1",
  ServiceAccount: "v1",
  DaemonSet: "apps/v1",
  Deployment: "apps/v1",
  ReplicaSet: "apps/v1",
  StatefulSet: "apps/v1",
  CronJob: "batch/v1",
  Job: "batch/v1",
  ClusterRole: "rbac.authorization.k8s.io/v1",
  ClusterRoleBinding: "rbac.authorization.k8s.io/v1",
  Role: "rbac.authorization.k8s.io/v1",
  RoleBinding: "rbac.authorization.k8s.io/v1",
  Ingress: "networking.k8s.io/v1",
  IngressClass: "networking.k8s.io/v1",
  NetworkPolicy: "networking.k8s.io/v1",
  HorizontalPodAutoscaler: "autoscaling/v2",
  Lease: "coordination.k8s.io/v1",
  PodDisruptionBudget: "policy/v1",
  StorageClass: "storage.k8s.io/v1",
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
  APIService: "apiregistration.k8s.io/v1",
};
