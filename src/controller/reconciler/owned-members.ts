// Takes the references to a resource off the members of its set, so that they can outlive it.
import { getAllLive } from "../../apply/live/live-state.js";
import { ignoring, KeelsonError } from "../../objects/errors.js";
import { refOf } from "../../objects/identity.js";
import { readInventory } from "../../sets/inventory/inventory-secret.js";
import { refsOf } from "../../sets/inventory/inventory.js";
import { findMembers } from "../../sets/inventory/recovery.js";
import { annotatedClusterUid } from "./cluster-identity.js";
import type { ReconcileRequest, ReconcileScope } from "./reconcile-scope.js";

/** The status may lag behind the setting, and outlasts it. An owner is on its dependents' cluster. */
export function mayOwnMembers({ resource, settings }: ReconcileRequest): boolean {
  return (
    !!(resource.status?.ownedObjects ?? settings.ownerReferences) && !annotatedClusterUid(resource)
  );
}

export function disownMembers({ resource, set, signal }: ReconcileScope): Promise<void> {
  const { uid } = resource.metadata;
  return set.withRun({ signal }, async (run) => {
    const stored = await readInventory(run, set.identity);
    const members = stored
      ? [...stored.inventory.members.values()].filter(({ ownerUid }) => ownerUid)
      : await findMembers(run, set.identity);
    const states = await getAllLive(run, refsOf(members), set.identity.labels);
    await run.map([...states.values()], async (live) => {
      if (live instanceof KeelsonError) throw live;
      const index = live?.metadata.ownerReferences?.findIndex((it) => it.uid === uid) ?? -1;
      if (!live || index < 0) return;
      const path = `/metadata/ownerReferences/${index}`;
      const patch = [
        { op: "test", path: `${path}/uid`, value: uid },
        { op: "remove", path },
      ];
      const options = { ...refOf(live), patch, metadataOnly: true, signal };
      await run.client.patch(live, { ...options, type: "json" }).catch(ignoring("NotFound"));
    });
  });
}
