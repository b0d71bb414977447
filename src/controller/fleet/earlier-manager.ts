// Reads from a cluster's inventory whether an earlier Fleet of the same name managed the set. Until
// the rest of a backup arrives, nothing on the hub tells a restored Fleet from a new one.
import { within } from "../../async/timers.js";
import type { ClusterPool } from "../../cluster/cluster-pool.js";
import { throwIfAborted } from "../../objects/errors.js";
import { impersonationOf } from "../manifest/acting-account.js";
import { manifestKind, targetNamespaceOf, type Manifest } from "../manifest/manifest-schema.js";
import { managerNameOf } from "../reconciler/managed-by.js";
import type { Fleet } from "./fleet-schema.js";
import { manifestNameOf, specFor } from "./manifests.js";
import type { SelectedCluster } from "./selection.js";

const timeout = 10_000;

/** `Active` if the Manifest never stopped managing the set, as when its hub was lost. */
export type EarlierManager = "Active" | "Stopped" | "None";

export async function readEarlierManager(
  pool: ClusterPool,
  fleet: Fleet,
  cluster: SelectedCluster,
  signal: AbortSignal,
): Promise<EarlierManager> {
  const { name, namespace = "" } = fleet.metadata;
  const manifest: Manifest = {
    ...manifestKind,
    metadata: { namespace, name: manifestNameOf(name, cluster.name) },
    spec: specFor(fleet, fleet.spec, cluster),
  };
  try {
    return await within(timeout, signal, async (limit) => {
      const managed = await pool.acquire({ namespace, name: cluster.name }, { signal: limit });
      const target = managed.derive({ impersonate: impersonationOf(manifest) });
      try {
        const set = target.objectSet(name, { namespace: targetNamespaceOf(manifest) });
        const inventory = await set.inventory({ signal: limit });
        if (inventory?.claimant !== managerNameOf(manifest)) return "None";
        return inventory.claimantDetails?.state ? "Stopped" : "Active";
      } finally {
        await Promise.all([target.close(), managed.close()]);
      }
    });
  } catch {
    throwIfAborted(signal);
    // The same error will stop the Manifest from applying, and the Manifest reports it.
    return "None";
  }
}
