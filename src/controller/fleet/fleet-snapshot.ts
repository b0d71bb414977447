// Matches a Fleet's selected clusters with their Manifests, and plans which Manifests to write.
import { isDeepStrictEqual } from "node:util";
import { hasLabels } from "../../apply/owner.js";
import { parseWaves, type ClusterState } from "../../fleet/waves.js";
import { parseDuration } from "../../objects/duration.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Manifest, ManifestSpec, ManifestTemplate } from "../manifest/manifest-schema.js";
import { rollbackTargetOf } from "../manifest/rollback-target.js";
import { inheritsSet, planDepartures, type Departures } from "./departures.js";
import type { Fleet } from "./fleet-schema.js";
import { healthOfManifest, manifestNameOf, selectorLabelOf, specFor } from "./manifests.js";
import { belongsTo, fleetKeyOf, revisionOf } from "./ownership.js";
import { decideRollout, stateWith, type Decision, type Progress } from "./rollout-decision.js";
import { selectClusters, type SelectedCluster } from "./selection.js";

export interface FleetCluster {
  cluster: SelectedCluster;
  /** The name of the cluster's Manifest. */
  name: string;
  manifest?: Manifest;
}

export interface FleetSnapshot {
  clusters: FleetCluster[];
  /** Manifest names that the Fleet needs, but that Manifests of other owners have. */
  taken: string[];
  departures: Departures;
  deleting: Manifest[];
}

export interface ManifestWrite {
  name: string;
  revision: string;
  spec: ManifestSpec;
  /** A new value for the Manifest's annotation of that name. */
  rollbackTarget?: string;
  /** Absent when it is to be created. */
  manifest?: Manifest;
}

export interface RolloutPlan extends FleetSnapshot {
  decision: Decision;
  writes: ManifestWrite[];
  /** The Manifests that need only the label of a changed selector. */
  unlabelled: Manifest[];
  /** Each cluster's state on the newest revision or, after a rollback, on the last good one. */
  states: ClusterState[];
}

export function snapshotFleet(
  fleet: Fleet,
  secrets: readonly ObjectHead[],
  owned: readonly Manifest[],
  manifestNamed: (name: string) => Manifest | undefined,
  now: number,
): FleetSnapshot {
  const clusters: FleetCluster[] = [];
  const taken: string[] = [];
  for (const cluster of selectClusters(fleet.spec.clusters, secrets)) {
    const name = manifestNameOf(fleet.metadata.name, cluster.name);
    const manifest = manifestNamed(name);
    // The garbage collector deletes a restored Manifest whose owner is stale. Its cluster stays.
    const isCollected = manifest?.metadata.deletionTimestamp && fleetKeyOf(manifest);
    if (manifest && !belongsTo(fleet, manifest) && !isCollected) taken.push(name);
    else clusters.push({ cluster, name, manifest });
  }
  const names = new Set(clusters.map(({ name }) => name));
  const leaving = owned.filter(
    ({ metadata }) => !names.has(metadata.name) && !metadata.deletionTimestamp,
  );
  const deleting = owned.filter(({ metadata }) => metadata.deletionTimestamp);
  const selected = new Map(clusters.map(({ cluster, manifest }) => [cluster.name, manifest]));
  const selection = { selected, taken: taken.length, leaving };
  return { clusters, taken, deleting, departures: planDepartures(fleet, selection, now) };
}

/** A cluster whose Manifest is missing still runs the revision in `given`, and gets it back. */
export function planManifests(
  fleet: Fleet,
  snapshot: FleetSnapshot,
  progress: Progress,
  templates: ReadonlyMap<string, ManifestTemplate>,
  given: ReadonlyMap<string, string | null>,
  now: number,
): RolloutPlan {
  const { clusters, departures } = snapshot;
  // Undefined if there is nothing to write. An abandoned revision's template is its Manifest's spec.
  const writeFor = (
    { cluster, name, manifest }: FleetCluster,
    revision: string | undefined,
  ): ManifestWrite | undefined => {
    if (revision === undefined) return undefined;
    const template = templates.get(revision) ?? manifest?.spec;
    if (!template) return undefined;
    const spec = specFor(fleet, template, cluster);
    if (manifest && inheritsSet(manifest, departures.status)) spec.adopt = true;
    // A rollback prunes whatever the rejected revision added, so it lifts the deletion limit.
    const held = manifest && revisionOf(manifest);
    const isRolledBack =
      held === revision ? manifest?.spec.maxDeletes === "100%" : held === progress.revision;
    // Changed variables can rename objects, and the limit must still cover that prune.
    const heldTemplate = isRolledBack && (templates.get(held ?? "") ?? manifest?.spec);
    const variables = heldTemplate && specFor(fleet, heldTemplate, cluster).variables;
    if (isRolledBack && isDeepStrictEqual(variables, manifest?.spec.variables))
      spec.maxDeletes ??= "100%";
    const same = held === revision && isDeepStrictEqual(manifest?.spec, spec);
    if (same || manifest?.metadata.deletionTimestamp) return undefined;
    // A cluster that only catches up with the last good revision is upgraded to it.
    const isOnTrial = [revision, held ?? given.get(cluster.name)].includes(progress.revision);
    const good = progress.lastGood !== progress.revision && templates.get(progress.lastGood ?? "");
    const target = isOnTrial && good && rollbackTargetOf(specFor(fleet, good, cluster));
    // A new revision that changes only a setting, such as `interval`, rolls nothing back.
    const isAlike = revision !== progress.lastGood && target === rollbackTargetOf(spec);
    const rollbackTarget = target && !isAlike ? target : undefined;
    return { name, revision, spec, rollbackTarget, manifest };
  };
  const current = clusters.map((it) => {
    const last = given.get(it.cluster.name);
    const restorable = last && templates.has(last) ? last : undefined;
    const revision = it.manifest ? revisionOf(it.manifest) : restorable;
    const repair = writeFor(it, revision);
    const health = it.manifest && !repair ? healthOfManifest(it.manifest) : "progressing";
    return { revision, health, repair };
  });
  const { rollout } = fleet.spec;
  const policy = {
    ...rollout,
    waves: parseWaves(rollout.waves),
    soak: parseDuration(rollout.soak),
  };
  const decision = decideRollout(progress, current, policy, now);
  const writes = clusters.flatMap((it, at) => {
    const [target, before] = [decision.targets[at], current[at]];
    return (target === before?.revision ? before?.repair : writeFor(it, target)) ?? [];
  });
  const [label, written] = [selectorLabelOf(fleet), new Set(writes.map(({ name }) => name))];
  const unlabelled = clusters.flatMap(({ name, manifest }) =>
    manifest && belongsTo(fleet, manifest) && !written.has(name) && !hasLabels(manifest, label)
      ? manifest
      : [],
  );
  const served = progress.rejected ? progress.lastGood : progress.revision;
  const states = current.map((it) =>
    stateWith(served ?? progress.revision, it, decision.progress.lastGood),
  );
  return { ...snapshot, decision, writes, unlabelled, states };
}
