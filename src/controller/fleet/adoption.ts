// Adopts a Fleet's Manifests after a restore, and maintains the owner references to a Fleet.
import { isDeepStrictEqual } from "node:util";
import type { ObjectHead } from "../../objects/kube-object.js";
import { sourceObjectOf } from "../../sources/source-kinds.js";
import { copyNameOf } from "../../sources/source-version.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import type { Fleet } from "./fleet-schema.js";
import { cacheDelay, type FleetScope } from "./fleet-scope.js";
import { runAll } from "./fleet-writes.js";
import { clusterOf, manifestNameOf } from "./manifests.js";
import { belongsTo, fleetUidOf, namesFleet, revisionOf } from "./ownership.js";
import { readPinnedRevision, type PinnedRevision } from "./revisions.js";

/** If any Manifest was adopted, returns the time by which the cache should show it. */
export async function adoptManifests(scope: FleetScope): Promise<number | undefined> {
  const { fleet, write } = scope;
  const manifests = await adoptable(scope);
  await runAll(manifests.map((it) => () => write.setOwner(it, !fleet.spec.suspend)));
  return manifests.length > 0 ? Date.now() + cacheDelay : undefined;
}

/**
 * Stored revisions and checkpoints get no owner reference. Nor do a suspended Fleet's Manifests,
 * which a foreground deletion of the Fleet would delete along with their sets.
 */
export async function syncOwnerReferences(scope: FleetScope): Promise<void> {
  await setCollectable(scope, scope.storedObjects(), false);
  await setCollectable(scope, scope.ownedManifests(), !scope.fleet.spec.suspend);
}

export function setCollectable(
  { write }: FleetScope,
  objects: readonly ObjectHead[],
  collectable: boolean,
): Promise<void> {
  const wrong = objects.filter(
    ({ metadata: { deletionTimestamp, ownerReferences = [] } }) =>
      !deletionTimestamp && ownerReferences.some(namesFleet) !== collectable,
  );
  return runAll(wrong.map((object) => () => write.setOwner(object, collectable)));
}

/**
 * The labelled Manifests that an earlier Fleet of this name created. Anyone may copy a label, so a
 * Manifest must also name a Fleet's UID, or have the source of its revision.
 */
async function adoptable(scope: FleetScope): Promise<Manifest[]> {
  const { hub, fleet, signal } = scope;
  const revisions = new Map<string, PinnedRevision | undefined>();
  const adopted: Manifest[] = [];
  for (const manifest of scope.labelledManifests()) {
    const id = revisionOf(manifest);
    if (!id || belongsTo(fleet, manifest) || !fits(fleet, manifest)) continue;
    const { source } = manifest.spec;
    const isProven =
      fleetUidOf(manifest) !== undefined ||
      sourceObjectOf(source)?.name === copyNameOf(fleet, id) ||
      isDeepStrictEqual(source, fleet.spec.template.source);
    if (!isProven && !revisions.has(id)) {
      revisions.set(id, await readPinnedRevision(hub, fleet, id, signal));
    }
    if (isProven || isDeepStrictEqual(source, revisions.get(id)?.template.source)) {
      adopted.push(manifest);
    }
  }
  return adopted;
}

/** Whether the Manifest has no other controller, and its immutable fields suit this Fleet. */
function fits({ metadata: { name }, spec: { template } }: Fleet, manifest: Manifest): boolean {
  const { metadata, spec } = manifest;
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  return (
    // Adopting a Manifest that is being garbage-collected would get its set deleted.
    !metadata.deletionTimestamp &&
    (!owner || (namesFleet(owner) && owner.name === name)) &&
    metadata.name === manifestNameOf(name, clusterOf(manifest)) &&
    spec.setName === name &&
    spec.targetNamespace === template.targetNamespace
  );
}
