// Finds the set that an address of the page names, on the hub or on a managed cluster.
import type { ClusterPool } from "../../cluster/cluster-pool.js";
import type { Cluster } from "../../cluster/cluster.js";
import { impersonationOf } from "../../controller/manifest/acting-account.js";
import {
  manifestKind,
  setNameOf,
  targetNamespaceOf,
  type Manifest,
} from "../../controller/manifest/manifest-schema.js";
import type { ObjectSet } from "../../sets/object-set.js";
import type { SetAddress } from "../protocol.js";

export interface Clusters {
  hub: Cluster;
  /** Reads kubeconfig Secrets with the user's own rights. */
  pool: ClusterPool;
}

/** On the hub it acts as the user. On a managed cluster it acts as the controller would. */
export async function withSetAt<T>(
  { hub, pool }: Clusters,
  { kind, namespace, name }: SetAddress,
  signal: AbortSignal,
  work: (set: ObjectSet, cluster: Cluster) => Promise<T>,
): Promise<T> {
  if (kind === "sets") return work(hub.objectSet(name, { namespace }), hub);
  const found = await hub.client.get(manifestKind, { namespace, name, signal });
  const manifest = found as unknown as Manifest;
  const workOn = (cluster: Cluster): Promise<T> =>
    work(
      cluster.objectSet(setNameOf(manifest), { namespace: targetNamespaceOf(manifest) }),
      cluster,
    );
  const secret = manifest.spec.cluster?.secret;
  if (!secret) return workOn(hub);
  const cluster = await pool.acquire({ namespace, name: secret }, { signal });
  try {
    return await workOn(cluster.derive({ impersonate: impersonationOf(manifest) }));
  } finally {
    await cluster.close();
  }
}
