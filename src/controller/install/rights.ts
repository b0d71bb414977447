// Lists the controller's RBAC rules. The controller writes members only by impersonation.
import type { PolicyRule } from "kubernetes-types/rbac/v1.js";

export const clusterRules: readonly PolicyRule[] = [
  // Drift and health are seen through watches, and a member may be of any kind.
  { apiGroups: ["*"], resources: ["*"], verbs: ["list", "watch"] },
  { apiGroups: [""], resources: ["namespaces"], verbs: ["get"] },
  // To read sources and kubeconfigs, and to store a Fleet's revisions and checkpoints.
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

/** For leader election, in the controller's own namespace. */
export const namespaceRules: readonly PolicyRule[] = [
  {
    apiGroups: ["coordination.k8s.io"],
    resources: ["leases"],
    verbs: ["get", "create", "update", "patch"],
  },
];
