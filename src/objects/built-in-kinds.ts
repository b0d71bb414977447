// The types and API versions of the common built-in kinds.
import type * as kubernetes from "../kubernetes/index.js";

/** The kinds that every {@link Scheme} knows by name, with their types. */
export interface BuiltInKinds {
  ConfigMap: kubernetes.ConfigMap;
  Endpoints: kubernetes.Endpoints;
  Event: kubernetes.Event;
  LimitRange: kubernetes.LimitRange;
  Namespace: kubernetes.Namespace;
  Node: kubernetes.Node;
  PersistentVolume: kubernetes.PersistentVolume;
  PersistentVolumeClaim: kubernetes.PersistentVolumeClaim;
  Pod: kubernetes.Pod;
  ResourceQuota: kubernetes.ResourceQuota;
  Secret: kubernetes.Secret;
  Service: kubernetes.Service;
  ServiceAccount: kubernetes.ServiceAccount;
  DaemonSet: kubernetes.DaemonSet;
  Deployment: kubernetes.Deployment;
  ReplicaSet: kubernetes.ReplicaSet;
  StatefulSet: kubernetes.StatefulSet;
  CronJob: kubernetes.CronJob;
  Job: kubernetes.Job;
  ClusterRole: kubernetes.ClusterRole;
  ClusterRoleBinding: kubernetes.ClusterRoleBinding;
  Role: kubernetes.Role;
  RoleBinding: kubernetes.RoleBinding;
  Ingress: kubernetes.Ingress;
  IngressClass: kubernetes.IngressClass;
  NetworkPolicy: kubernetes.NetworkPolicy;
  HorizontalPodAutoscaler: kubernetes.HorizontalPodAutoscaler;
  Lease: kubernetes.Lease;
  PodDisruptionBudget: kubernetes.PodDisruptionBudget;
  StorageClass: kubernetes.StorageClass;
  CustomResourceDefinition: kubernetes.CustomResourceDefinition;
  APIService: kubernetes.APIService;
  MutatingWebhookConfiguration: kubernetes.MutatingWebhookConfiguration;
  ValidatingWebhookConfiguration: kubernetes.ValidatingWebhookConfiguration;
  ValidatingAdmissionPolicy: kubernetes.ValidatingAdmissionPolicy;
  ValidatingAdmissionPolicyBinding: kubernetes.ValidatingAdmissionPolicyBinding;
  TokenReview: kubernetes.TokenReview;
  SelfSubjectAccessReview: kubernetes.SelfSubjectAccessReview;
  SubjectAccessReview: kubernetes.SubjectAccessReview;
  CertificateSigningRequest: kubernetes.CertificateSigningRequest;
  ControllerRevision: kubernetes.ControllerRevision;
  EndpointSlice: kubernetes.EndpointSlice;
  PriorityClass: kubernetes.PriorityClass;
  RuntimeClass: kubernetes.RuntimeClass;
}

/** After a change, run `npm run kubernetes-types`. */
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
  MutatingWebhookConfiguration: "admissionregistration.k8s.io/v1",
  ValidatingWebhookConfiguration: "admissionregistration.k8s.io/v1",
  ValidatingAdmissionPolicy: "admissionregistration.k8s.io/v1",
  ValidatingAdmissionPolicyBinding: "admissionregistration.k8s.io/v1",
  TokenReview: "authentication.k8s.io/v1",
  SelfSubjectAccessReview: "authorization.k8s.io/v1",
  SubjectAccessReview: "authorization.k8s.io/v1",
  CertificateSigningRequest: "certificates.k8s.io/v1",
  ControllerRevision: "apps/v1",
  EndpointSlice: "discovery.k8s.io/v1",
  PriorityClass: "scheduling.k8s.io/v1",
  RuntimeClass: "node.k8s.io/v1",
};
