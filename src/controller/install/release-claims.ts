import type { Run } from "../../apply/run.js";
import { within } from "../../async/timers.js";
import { ClusterPool } from "../../cluster/cluster-pool.js";
import type { Cluster } from "../../cluster/cluster.js";
import { hasCode, messageOf, throwIfAborted } from "../../objects/errors.js";
import { groupBy } from "../../objects/grouping.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { recordManagedBy } from "../../sets/inventory/managed-by.js";
import { impersonationOf } from "../manifest/acting-account.js";
import {
  clusterKeyOf,
  manifestKind,
  setNameOf,
  targetNamespaceOf,
  type Manifest,
} from "../manifest/manifest-schema.js";
import { rememberedCluster } from "../reconciler/cluster-identity.js";
import { managerNameOf, recordOf } from "../reconciler/managed-by.js";

/** Long enough for the lock of a controller that was killed to expire. */
const timePerSet = 20_000;

/**
 * Records in the inventory of each Manifest's set that nothing keeps it any more, since a managed
 * cluster cannot see that for itself. A set that cannot be reached gets a warning.
 */
export async function releaseClaims(run: Run, hub: Cluster): Promise<void> {
  const items: ObjectHead[] = (await run.client.list(manifestKind, { signal: run.signal })).items;
  const pool = new ClusterPool(hub);
  try {
    await run.map([...groupBy(items as Manifest[], clusterKeyOf).values()], async (manifests) => {
      let outage: unknown;
      for (const manifest of manifests) {
        const failure =
          outage ??
          (await within(timePerSet, run.signal, (signal) =>
            release(manifest, hub, pool, signal),
          ).catch((error: unknown) => error));
        throwIfAborted(run.signal);
        if (!failure) continue;
        if (hasCode(failure, "Unreachable", "Timeout")) outage = failure;
        const message = `the set of ${managerNameOf(manifest)} still names it, so the next apply or delete there needs --adopt: ${messageOf(failure)}`;
        run.emit({ type: "warning", message });
      }
    });
  } finally {
    await pool.close();
  }
}

async function release(
  manifest: Manifest,
  hub: Cluster,
  pool: ClusterPool,
  signal: AbortSignal,
): Promise<void> {
  const { namespace = "" } = manifest.metadata;
  const name = manifest.spec.cluster?.secret;
  const lease = name ? await pool.acquire({ namespace, name }, { signal }) : undefined;
  const cluster = lease?.cluster.derive({ impersonate: impersonationOf(manifest) }) ?? hub;
  const set = cluster.objectSet(setNameOf(manifest), { namespace: targetNamespaceOf(manifest) });
  const clusterUid = rememberedCluster(manifest);
  // On another cluster, a claimant of the same name is another hub's.
  if (lease && (await set.inventory({ signal }))?.claimantDetails?.clusterUid !== clusterUid)
    return;
  const details = { remote: lease && true, clusterUid, state: "Gone" } as const;
  const record = recordOf(manifest, details);
  await set.withRun({ signal }, (run) => recordManagedBy(run, set.identity, record));
}
