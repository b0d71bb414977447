// Builds the objects that `keelson install` applies: CRDs, Namespace, RBAC and Deployments.
import type { KubeObject } from "../../objects/kube-object.js";
import { fleetCrd } from "../fleet/fleet-crd.js";
import { manifestCrd } from "../manifest/manifest-crd.js";
import { deploymentOf } from "./deployment.js";
import { clusterRules, namespaceRules } from "./rights.js";

/** The name of the installation's set, and of its account, roles and bindings. */
export const installationName = "keelson";
export const defaultNamespace = "keelson-system";

export interface InstallOptions {
  namespace?: string;
  /** The controller's image. Without it, only the CRDs are installed. */
  image?: string;
  shards?: number;
  /** The Pods of each shard's Deployment: a leader and its standbys. */
  replicas?: number;
}

const rbac = "rbac.authorization.k8s.io";

/** In an order that kubectl can apply too. */
export function installObjects(options: InstallOptions): KubeObject[] {
  const { namespace = defaultNamespace, image, shards: count = 1, replicas = 2 } = options;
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
    { apiVersion, kind: "Role", metadata: { namespace, name }, rules: namespaceRules },
    binding("Role", { namespace, name }),
    ...Array.from({ length: count }, (_, at) => deploymentOf({ index: at + 1, count }, workload)),
  ];
}

/** Another namespace may hold other Pods, which the restricted policy could reject. */
export function namespaceObject(name: string): KubeObject {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  const metadata = name === defaultNamespace ? { name, labels } : { name };
  return { apiVersion: "v1", kind: "Namespace", metadata };
}
