import { isDeepStrictEqual } from "node:util";
import type { Hub } from "../hub.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import type { Fleet } from "./fleet-schema.js";
import { clusterOf, manifestNameOf } from "./members.js";
import { belongsTo, fleetUidOf, namesFleet, revisionOf } from "./ownership.js";
import { copyNameOf, sourceObjectOf } from "./pinning.js";
import { readRevision, type Revision } from "./revisions.js";

/**
 * Of the Manifests that bear a Fleet's label, those that a Fleet of its name made before a restore,
 * or left behind. A label proves nothing, since anyone may copy it: a Manifest must also name a
 * Fleet's UID, or have the source of its revision.
 */
export async function adoptable(
  hub: Hub,
  fleet: Fleet,
  labelled: readonly Manifest[],
  signal: AbortSignal,
): Promise<Manifest[]> {
  const revisions = new Map<string, Revision | undefined>();
  const adopted: Manifest[] = [];
  for (const manifest of labelled) {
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
