import { isDeepStrictEqual } from "node:util";
import type { ObjectHead } from "../../objects/kube-object.js";
import { sourceObjectOf } from "../../sources/source-kinds.js";
import { copyNameOf } from "../../sources/source-object.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import type { Fleet } from "./fleet-schema.js";
import { untilCached, type FleetScope } from "./fleet-scope.js";
import { runAll } from "./fleet-writes.js";
import { clusterOf, manifestNameOf } from "./members.js";
import { belongsTo, fleetUidOf, namesFleet, revisionOf } from "./ownership.js";
import { readRevision, type Revision } from "./revisions.js";

/** Takes back restored Manifests. If there were any, returns when the cache should show that. */
export async function adoptManifests(scope: FleetScope): Promise<number | undefined> {
  const { fleet, write } = scope;
  const manifests = await adoptable(scope);
  await runAll(manifests.map((it) => () => write.own(it, !fleet.spec.suspend)));
  return manifests.length > 0 ? Date.now() + untilCached : undefined;
}

/**
 * Keeps the garbage collector from what the Fleet has stored, and from a suspended Fleet's
 * Manifests, which a deletion in the foreground would take along with their sets.
 */
export async function settleOwnerReferences(scope: FleetScope): Promise<void> {
  await setCollectable(scope, scope.storedObjects(), false);
  await setCollectable(scope, scope.ownedManifests(), !scope.fleet.spec.suspend);
}

/** Gives the objects an owner reference to the Fleet, or takes it off them. */
export function setCollectable(
  { write }: FleetScope,
  objects: readonly ObjectHead[],
  collectable: boolean,
): Promise<void> {
  const wrong = objects.filter(
    ({ metadata: { deletionTimestamp, ownerReferences = [] } }) =>
      !deletionTimestamp && ownerReferences.some(namesFleet) !== collectable,
  );
  return runAll(wrong.map((object) => () => write.own(object, collectable)));
}

/**
 * Of the Manifests that bear a Fleet's label, those that a Fleet of its name made before a restore,
 * or left behind. A label proves nothing, since anyone may copy it: a Manifest must also name a
 * Fleet's UID, or have the source of its revision.
 */
async function adoptable(scope: FleetScope): Promise<Manifest[]> {
  const { hub, fleet, signal } = scope;
  const revisions = new Map<string, Revision | undefined>();
  const adopted: Manifest[] = [];
  for (const manifest of scope.labelledManifests()) {
    const id = revisionOf(manifest);
    if (!id || belongsTo(fleet, manifest) || !fits(fleet, manifest)) continue;
    const { source } = manifest.spec;
    const isPlain =
      fleetUidOf(manifest) !== undefined ||
      sourceObjectOf(source)?.name === copyNameOf(fleet, id) ||
      isDeepStrictEqual(source, fleet.spec.template.source);
    if (!isPlain && !revisions.has(id)) {
      revisions.set(id, await readRevision(hub, fleet, id, signal));
    }
    if (isPlain || isDeepStrictEqual(source, revisions.get(id)?.template.source)) {
      adopted.push(manifest);
    }
  }
  return adopted;
}

/** Whether the Manifest is free, and what cannot change in it is as this Fleet would have it. */
function fits({ metadata: { name }, spec: { template } }: Fleet, manifest: Manifest): boolean {
  const { metadata, spec } = manifest;
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  return (
    // With a live owner, one that the garbage collector is deleting would take its set along.
    !metadata.deletionTimestamp &&
    (!owner || (namesFleet(owner) && owner.name === name)) &&
    metadata.name === manifestNameOf(name, clusterOf(manifest)) &&
    spec.setName === name &&
    spec.targetNamespace === template.targetNamespace
  );
}
