// Builds the objects that `keelson install` applies: CRDs, Namespace, RBAC and Deployments.
import type { PolicyRule } from "../../kubernetes/index.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { fleetCrd } from "../fleet/fleet-schema.js";
import { manifestCrd } from "../manifest/manifest-crd.js";
import { onlyShard } from "../shards.js";
import { controllerPodOf, deploymentOf } from "./deployment.js";
import { allowsExec, applySettings, type PodSettings } from "./settings.js";
import { isTeamRole, teamRole, withAggregation } from "./team-role.js";

/** The name of the installation's set, and of its account, roles and bindings. */
export const installationName = "keelson";
export const defaultInstallNamespace = "keelson-system";
export const defaultShards = 1;
export const defaultReplicas = 2;

export interface InstallOptions extends PodSettings {
  namespace?: string;
  /** The controller's image. Without it, only the CRDs are installed. */
  image?: string;
  shards?: number;
  replicas?: number;
  /** Whether `edit` and `admin` may write Manifests and Fleets. By default as installed, or true. */
  aggregateRoles?: boolean;
}

const rbac = "rbac.authorization.k8s.io";

/** In an order that kubectl can apply too. */
export function installObjects(options: InstallOptions): KubeObject[] {
  return configured(defaultObjects(options), options);
}

/** Copies of the objects, with the settings in every shard, and the aggregation that they allow. */
export function configured(
  given: readonly KubeObject[],
  options: InstallOptions,
  { execStillRuns = false } = {},
): KubeObject[] {
  const objects = structuredClone(given);
  const workload = { namespace: "", serviceAccountName: "", image: "", replicas: 0 };
  const defaults = controllerPodOf(deploymentOf(onlyShard, workload))!;
  const pods = objects.flatMap((it) => controllerPodOf(it) ?? []);
  for (const pod of pods) applySettings(pod, defaults, options);
  const facts = {
    wanted: options.aggregateRoles,
    allowsExec: execStillRuns || pods.some(({ pod }) => allowsExec(pod)),
  };
  return objects.map((it) => (isTeamRole(it) ? withAggregation(it, facts) : it));
}

/** Before any setting. The CRDs come without a role, as nothing tells how their controller runs. */
export function defaultObjects(options: InstallOptions): KubeObject[] {
  const { namespace = defaultInstallNamespace, image, shards: count = defaultShards } = options;
  const { replicas = defaultReplicas } = options;
  const crds = [manifestCrd(), fleetCrd()];
  if (image === undefined) return crds;

  const name = installationName;
  const apiVersion = `${rbac}/v1`;
  const subjects = [{ kind: "ServiceAccount", namespace, name }];
  const binding = (kind: string, metadata: KubeObject["metadata"]): KubeObject => {
    const roleRef = { apiGroup: rbac, kind, name };
    return { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects };
  };
  const workload = { namespace, serviceAccountName: name, image, replicas };
  return [
    ...crds,
    namespaceObject(namespace),
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } },
    { apiVersion, kind: "ClusterRole", metadata: { name }, rules: clusterRules },
    binding("ClusterRole", { name }),
    teamRole(),
    { apiVersion, kind: "Role", metadata: { namespace, name }, rules: namespaceRules },
    binding("Role", { namespace, name }),
    ...Array.from({ length: count }, (_, at) => deploymentOf({ index: at + 1, count }, workload)),
  ];
}

/** Another namespace may hold other Pods, which the restricted policy could reject. */
export function namespaceObject(name: string): KubeObject {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  const metadata = name === defaultInstallNamespace ? { name, labels } : { name };
  return { apiVersion: "v1", kind: "Namespace", metadata };
}

/** The controller writes members only by impersonation. */
const clusterRules: readonly PolicyRule[] = [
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
const namespaceRules: readonly PolicyRule[] = [
  {
    apiGroups: ["coordination.k8s.io"],
    resources: ["leases"],
    verbs: ["get", "create", "update", "patch"],
  },
];
