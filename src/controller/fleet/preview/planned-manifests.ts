// Gives the Manifest that each cluster would have once a Fleet's newest revision has reached it.
import { randomUUID } from "node:crypto";
import { manifestKind, type Manifest } from "../../manifest/manifest-schema.js";
import { rollbackTargetAnnotation } from "../../manifest/rollback-target.js";
import { annotationsIn } from "../checkpoint.js";
import type { Fleet } from "../fleet-schema.js";
import { planManifests, type FleetSnapshot } from "../fleet-snapshot.js";
import { manifestMetadata } from "../manifests.js";
import type { StoredRollout } from "../next-step.js";
import type { PinnedRevision } from "../revisions.js";

/** By cluster, in rollout order. */
export function plannedManifests(
  fleet: Fleet,
  snapshot: FleetSnapshot,
  { id }: PinnedRevision,
  { checkpoint, pins, revisions: { lastGood, all } }: StoredRollout,
  now: number,
): Map<string, Manifest> {
  const complete = { revision: id, lastGood: id, rejected: false, openedWave: 0, approved: [] };
  const rollout = { ...fleet.spec.rollout, windows: undefined, freezes: undefined };
  const unheld = { ...fleet, spec: { ...fleet.spec, rollout } };
  const { writes } = planManifests(
    unheld,
    snapshot,
    complete,
    { all, pins, given: new Map() },
    now,
  );
  const specs = new Map(writes.map(({ name, spec }) => [name, spec]));
  const planned = snapshot.clusters.flatMap(({ cluster, name, manifest }) => {
    const spec = specs.get(name) ?? manifest?.spec;
    if (!spec) return [];
    const metadata = manifest?.metadata ?? {
      ...manifestMetadata(fleet, name, id),
      annotations: annotationsIn(checkpoint, cluster.name),
      uid: randomUUID(),
      creationTimestamp: new Date(now).toISOString(),
    };
    const annotations = { ...metadata.annotations };
    // Only a return to the last good revision is a rollback. Any other write names a new target.
    if (id !== lastGood?.id) delete annotations[rollbackTargetAnnotation];
    const next = { ...manifestKind, ...manifest, metadata: { ...metadata, annotations }, spec };
    return [[cluster.name, next] as const];
  });
  return new Map(planned);
}
