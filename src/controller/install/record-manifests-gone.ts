// Records in each set's inventory, on uninstall, that its Manifest no longer manages the set. A
// managed cluster cannot see that for itself.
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
import { annotatedClusterUid } from "../reconciler/cluster-identity.js";
import { managedByRecordOf, managerNameOf } from "../reconciler/managed-by.js";

/** Long enough for the lock of a controller that was killed to expire. */
const timePerSet = 20_000;

export async function recordManifestsGone(run: Run, hub: Cluster): Promise<void> {
  const items: ObjectHead[] = (await run.client.list(manifestKind, { signal: run.signal })).items;
  const pool = new ClusterPool(hub);
  try {
    await run.map([...groupBy(items as Manifest[], clusterKeyOf).values()], async (manifests) => {
      let outage: unknown;
      for (const manifest of manifests) {
        const record = (signal: AbortSignal): Promise<void> =>
          recordGone(manifest, hub, pool, signal);
        const failure =
          outage ?? (await within(timePerSet, run.signal, record).catch((e: unknown) => e));
        throwIfAborted(run.signal);
        if (!failure) continue;
        if (hasCode(failure, "Unreachable", "Timeout")) outage = failure;
        const message = `the inventory still says that ${managerNameOf(manifest)} manages its set, so the next apply or delete there needs --adopt: ${messageOf(failure)}`;
        run.emit({ type: "warning", message });
      }
    });
  } finally {
    await pool.close();
  }
}

async function recordGone(
  manifest: Manifest,
  hub: Cluster,
  pool: ClusterPool,
  signal: AbortSignal,
): Promise<void> {
  const { namespace = "" } = manifest.metadata;
  const name = manifest.spec.cluster?.secret;
  const managed = name ? await pool.acquire({ namespace, name }, { signal }) : undefined;
  const cluster = managed?.derive({ impersonate: impersonationOf(manifest) }) ?? hub;
  const set = cluster.objectSet(setNameOf(manifest), { namespace: targetNamespaceOf(manifest) });
  const clusterUid = annotatedClusterUid(manifest);
  // If the cluster's UID differs, the inventory names another hub's Manifest of the same name.
  if (managed && (await set.inventory({ signal }))?.claimantDetails?.clusterUid !== clusterUid)
    return;
  const details = { remote: managed && true, clusterUid, state: "Gone" } as const;
  const record = managedByRecordOf(manifest, details);
  await set.withRun({ signal }, (run) => recordManagedBy(run, set.identity, record));
}
