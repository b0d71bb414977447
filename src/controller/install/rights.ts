import type { PolicyRule } from "kubernetes-types/rbac/v1.js";

/** What the controller may do in every namespace. It writes members only as someone else. */
export const clusterRules: readonly PolicyRule[] = [
  // Drift and health are seen through watches, and a member may be of any kind.
  { apiGroups: ["*"], resources: ["*"], verbs: ["list", "watch"] },
  { apiGroups: [""], resources: ["namespaces"], verbs: ["get"] },
  // Sources and kubeconfigs are read. A Fleet stores its revisions and the state of its rollout.
  {
    apiGroups: [""],
    resources: ["configmaps", "secrets"],
    verbs: ["get", "create", "patch", "delete"],
  },
  { apiGroups: [""], resources: ["serviceaccounts"], verbs: ["impersonate"] },
  { apiGroups: [""], resources: ["events"], verbs: ["create", "patch"] },
  {
    apiGroups: ["keelson.dev"],
    resources: ["manifests"],
    verbs: ["get", "create", "patch", "delete"],
  },
  { apiGroups: ["keelson.dev"], resources: ["fleets"], verbs: ["get", "patch"] },
  {
    apiGroups: ["keelson.dev"],
    resources: ["fleets/status", "manifests/status"],
    verbs: ["patch"],
  },
];

/** What it may also do in its own namespace. */
export const namespaceRules: readonly PolicyRule[] = [
  {
    apiGroups: ["coordination.k8s.io"],
    resources: ["leases"],
    verbs: ["get", "create", "update", "patch"],
  },
];
