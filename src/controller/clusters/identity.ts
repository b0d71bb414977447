// Tells hubs and clusters apart.
import { within } from "../../async/timers.js";
import { ClusterPool, kubeconfigKeys } from "../../cluster/cluster-pool.js";
import type { Cluster } from "../../cluster/cluster.js";
import { ignoring, KeelsonError, throwIfAborted } from "../../objects/errors.js";
import type { NamespacedName } from "../../objects/identity.js";
import { accountNameOf } from "./account-objects.js";
import { clusterRecordOf, type Secret } from "./cluster-secret.js";
import { routeIn, type Route } from "./route.js";

/** For a server that this machine may have no way to. */
export const timeToReach = 15_000;

/** Every member of a team can read its Namespace, whose UID no other hub has. */
export async function accountNameFor(
  hub: Cluster,
  secret: NamespacedName,
  signal: AbortSignal,
): Promise<string> {
  const query = { name: secret.namespace, metadataOnly: true, signal };
  const namespace = await hub.client.get("Namespace", query).catch(ignoring("Forbidden"));
  const { server, access } = hub.config;
  return accountNameOf(namespace?.metadata.uid ?? `${server} ${access().authority}`, secret);
}

/** What the controller knows a cluster by. Undefined if the user may not read it. */
export async function clusterUidOf(
  { client }: Cluster,
  signal: AbortSignal,
): Promise<string | undefined> {
  const query = { name: "kube-system", metadataOnly: true, signal };
  return (await client.get("Namespace", query).catch(ignoring("Forbidden")))?.metadata.uid;
}

export function storedRouteOf({ data = {} }: Secret): Route | undefined {
  const text = kubeconfigKeys.map((key) => data[key]).find(Boolean) ?? "";
  return routeIn(Buffer.from(text, "base64").toString());
}

/**
 * Whether a Secret leads to the cluster that has this UID and these routes, or undefined if nothing
 * shows it. An address alone does not: a rebuilt cluster may have its predecessor's.
 */
export async function leadsTo(
  hub: Cluster,
  secret: Secret,
  { uid, routes }: { uid: string | undefined; routes: readonly Route[] },
  outer: AbortSignal,
): Promise<boolean | undefined> {
  const [record, stored] = [clusterRecordOf(secret), storedRouteOf(secret)];
  // Someone may have put another kubeconfig there since.
  if (uid && record?.clusterUid && record.server === stored?.server)
    return record.clusterUid === uid;

  const pool = new ClusterPool(hub);
  const storedUid = await within(timeToReach, outer, async (signal) =>
    clusterUidOf(await pool.acquire(secret.metadata as NamespacedName, { signal }), signal),
  )
    .catch((error: unknown) => {
      throwIfAborted(outer);
      if (!(error instanceof KeelsonError)) throw error;
      return undefined;
    })
    .finally(() => pool.close());
  if (uid && storedUid) return uid === storedUid;
  const isStored = ({ server, authority }: Route): boolean =>
    server === stored?.server && authority?.trim() === stored.authority?.trim();
  return routes.some(isStored) || undefined;
}
