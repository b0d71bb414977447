// Runs a Fleet's finalizer: deletes its Manifests, then its stored revisions and checkpoints.
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import { unintendedDeletionCause } from "../reconciler/unintended-deletion.js";
import { setCollectable } from "./adoption.js";
import { isSuspended } from "./fleet-schema.js";
import type { FleetScope } from "./fleet-scope.js";
import { runAll } from "./fleet-writes.js";
import { belongsTo, isStored, revisionOf } from "./ownership.js";

/**
 * Returns whether the finalizer may be removed. An unintended deletion orphans the Manifests and
 * keeps what is stored, for a later Fleet of this name.
 */
export async function finalizeFleet(scope: FleetScope): Promise<boolean> {
  const { fleet, hub, write, signal } = scope;
  const cached = scope.ownedManifests();
  if (await unintendedDeletionCause(hub.cluster.client, fleet, signal)) {
    await setCollectable(scope, cached, false);
    return true;
  }
  const labelled = cached.length > 0 ? cached : await scope.listLabelled<Manifest>(manifestKind);
  const manifests = labelled.filter((manifest) => belongsTo(fleet, manifest));
  if (manifests.length > 0) {
    const message = "waiting for the Fleet's Manifests to be deleted";
    await scope.report({ state: "Deleting", reason: "Progressing", message });
    const keepSet = isSuspended(fleet);
    await runAll(manifests.map((manifest) => () => write.deleteManifest(manifest, { keepSet })));
    return false;
  }
  // Manifests that the garbage collector has orphaned still read their revisions' sources.
  if (labelled.some((it) => revisionOf(it) && !it.metadata.deletionTimestamp)) return true;
  const stored = [
    ...(await scope.listLabelled("Secret")),
    ...(await scope.listLabelled("ConfigMap")),
  ];
  await runAll(stored.filter(isStored).map((object) => () => write.remove(object)));
  return true;
}
