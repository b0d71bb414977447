import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import { whyUnintended } from "../reconciler/unintended-deletion.js";
import { setCollectable } from "./adoption.js";
import type { FleetScope } from "./fleet-scope.js";
import { runAll } from "./fleet-writes.js";
import { belongsTo, isStored, revisionOf } from "./ownership.js";

/**
 * Takes every cluster out of a deleted Fleet, and returns whether the Fleet may go. If nobody meant
 * to delete the Fleet itself, its Manifests go on, with all that a later Fleet of this name needs.
 */
export async function finalizeFleet(scope: FleetScope): Promise<boolean> {
  const { fleet, hub, write, signal } = scope;
  const cached = scope.ownedManifests();
  if (await whyUnintended(hub.cluster.client, fleet, signal)) {
    await setCollectable(scope, cached, false);
    return true;
  }
  const labelled = cached.length > 0 ? cached : await scope.listLabelled<Manifest>(manifestKind);
  const manifests = labelled.filter((manifest) => belongsTo(fleet, manifest));
  if (manifests.length > 0) {
    const message = "waiting for the Fleet's Manifests to be deleted";
    await scope.report({ state: "Deleting", reason: "Progressing", message });
    const keepSet = fleet.spec.suspend;
    await runAll(manifests.map((manifest) => () => write.dismiss(manifest, { keepSet })));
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
