// Reads and removes the references that a set's members have to the resource that is being deleted.
import { getAllLive } from "../../apply/live/live-state.js";
import { KeelsonError } from "../../objects/errors.js";
import { refOf } from "../../objects/identity.js";
import { isManifest } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { refsOf, type Inventory } from "../../sets/inventory/inventory.js";
import { annotatedClusterUid } from "./cluster-identity.js";
import type { ReconcileRequest, ReconcileScope } from "./reconcile-scope.js";

/** The setting may have been on earlier. A Manifest has none, nor has a set on another cluster any owner. */
export function mayOwnMembers({ resource }: ReconcileRequest): boolean {
  return !isManifest(resource) && !annotatedClusterUid(resource);
}

/**
 * `--cascade=orphan` leaves no other trace: the garbage collector takes the references off the
 * members, and then its finalizer off the resource, perhaps before a reconcile has seen that.
 */
export async function wasOrphaned(scope: ReconcileScope, inventory: Inventory): Promise<boolean> {
  const written = [...inventory.members].filter(([, it]) => it.digest && !it.left);
  const members = await ownedMembers(scope, new Map(written));
  return members.length > 0 && members.every(({ index }) => index < 0);
}

/** Otherwise the garbage collector would delete the set that is to stay. */
export async function disownMembers(scope: ReconcileScope): Promise<void> {
  const { resource, cluster, set, signal } = scope;
  const inventory = await set.inventory({ signal });
  for (const { live, index } of inventory ? await ownedMembers(scope, inventory.members) : []) {
    if (index < 0) continue;
    const path = `/metadata/ownerReferences/${index}`;
    const patch = [
      { op: "test", path: `${path}/uid`, value: resource.metadata.uid },
      { op: "remove", path },
    ];
    const options = { ...refOf(live), patch, metadataOnly: true, signal };
    await cluster.client.patch(live, { ...options, type: "json" });
  }
}

/** The live members that were given the reference, and where each has it now. */
async function ownedMembers(
  { resource: { metadata }, set, signal }: ReconcileScope,
  members: Inventory["members"],
): Promise<{ live: KubeObject; index: number }[]> {
  const owned = [...members.values()].filter(({ ownerUid }) => ownerUid === metadata.uid);
  if (owned.length === 0) return [];
  const { labels } = set.identity;
  const states = await set.withRun({ signal }, (run) => getAllLive(run, refsOf(owned), labels));
  return owned.flatMap(({ id }) => {
    const live = states.get(id);
    if (live instanceof KeelsonError) throw live;
    const owners = live?.metadata.ownerReferences ?? [];
    return live ? { live, index: owners.findIndex(({ uid }) => uid === metadata.uid) } : [];
  });
}
