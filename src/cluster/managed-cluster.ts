// `managedCluster()`: the hub itself, or a cluster reached through a kubeconfig Secret on it.
import {
  hasCode,
  ignoring,
  invalidInput,
  KeelsonError,
  throwIfAborted,
} from "../objects/errors.js";
import type { NamespacedName } from "../objects/identity.js";
import { ClusterPool } from "./cluster-pool.js";
import type { Cluster } from "./cluster.js";

/** Which cluster {@link managedCluster} gives. */
export interface ManagedClusterOptions {
  /** `Default` for the hub itself, `Hosted` for the cluster that `secret` leads to. */
  mode: "Default" | "Hosted";
  /**
   * The hub's Secret with the kubeconfig, under the key `kubeconfig`, `config`, `value` or
   * `value.yaml`. It may hold inline credentials only. Hosted mode needs it; Default ignores it.
   */
  secret?: NamespacedName;
  /**
   * The exec plugins that the kubeconfig may run; by default none. An entry is any variables
   * to require, a command and its first arguments, such as `aws eks get-token`.
   */
  allowExec?: readonly string[];
  /** Ends the call. It has no effect on the cluster that is returned. */
  signal?: AbortSignal;
}

/** For each hub, a pool per list of allowed plugins. */
const pools = new WeakMap<Cluster, Map<string, ClusterPool>>();

/**
 * The cluster to work on: the hub, or one whose kubeconfig the hub keeps in a Secret. The result
 * has the hub's owner, scheme and health checks. Closing it disturbs no one else, and it closes
 * with the hub.
 *
 * @remarks
 * Hosted mode reads the Secret on every call, and so follows its rotation; callers share a
 * connection while it stays the same. A missing Secret is a retryable `NotFound`, and its namespace
 * is created, if the hub's user may, so that someone can put the Secret there.
 */
export async function managedCluster(
  hub: Cluster,
  options: ManagedClusterOptions,
): Promise<Cluster> {
  const { mode, secret, allowExec = [], signal } = options;
  throwIfAborted(signal);
  if (mode === "Default") return hub.lend();
  if (mode !== "Hosted") {
    throw invalidInput('the mode must be "Default" or "Hosted"');
  }
  if (!secret?.namespace || !secret.name) {
    throw new KeelsonError("InvalidInput", "Hosted mode needs secret: { namespace, name }");
  }
  try {
    return await poolOf(hub.root, allowExec).acquire(secret, { signal });
  } catch (error) {
    if (!hasCode(error, "NotFound")) throw error;
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: secret.namespace } };
    await hub.client.create(namespace, { signal }).catch(ignoring("Conflict", "Forbidden"));
    throw error;
  }
}

function poolOf(hub: Cluster, allowExec: readonly string[]): ClusterPool {
  const ofHub = pools.get(hub) ?? new Map<string, ClusterPool>();
  const key = JSON.stringify(allowExec);
  const known = ofHub.get(key);
  if (known) return known;
  const pool = new ClusterPool(hub, { allowExec: [...allowExec] });
  pools.set(hub, ofHub.set(key, pool));
  hub.onClose(() => pool.close());
  return pool;
}
