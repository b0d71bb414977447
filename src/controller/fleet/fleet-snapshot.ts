// Matches a Fleet's selected clusters with their Manifests, and plans which Manifests to write.
import { isDeepStrictEqual } from "node:util";
import { hasLabels } from "../../apply/owner.js";
import type { ClusterState } from "../../fleet/waves.js";
import { messageOf } from "../../objects/errors.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { withSharedFields } from "../manifest/cached-manifest.js";
import type { Manifest, ManifestSpec } from "../manifest/manifest-schema.js";
import { rollbackTargetOf } from "../manifest/rollback-target.js";
import { isConnecting, isObserved, type StatusSummary } from "../status/status.js";
import type { ClusterPins } from "./cluster-pins.js";
import { inheritsSet, planDepartures, type Departures } from "./departures.js";
import type { Fleet } from "./fleet-schema.js";
import {
  healthOfManifest,
  manifestNameOf,
  safeguardsOf,
  selectorLabelOf,
  specFor,
} from "./manifests.js";
import { belongsTo, fleetKeyOf, revisionOf } from "./ownership.js";
import type { PinnedRevision } from "./revisions.js";
import { decideRollout, stateWith, type Decision, type Progress } from "./rollout-decision.js";
import { selectClusters, type SelectedCluster } from "./selection.js";
import { closureAt, hasSchedule, type Closure } from "./steering/schedule.js";
import { inStageOrder, stagesOf, type Stage } from "./steering/stages.js";

export interface FleetCluster {
  cluster: SelectedCluster;
  /** The name of the cluster's Manifest. */
  name: string;
  manifest?: Manifest;
}

export interface FleetSnapshot {
  /** In rollout order. */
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
  stages: Stage[];
  decision: Decision;
  /** Why the windows or the waves cannot be read. No cluster gets a new revision then. */
  problem?: Omit<StatusSummary, "state">;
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
  const { clusters: selector, rollout } = fleet.spec;
  for (const cluster of inStageOrder(rollout, selectClusters(selector, secrets))) {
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

/** The revisions in use, what they read of each cluster, and the one that each was last given. */
interface History {
  all: readonly PinnedRevision[];
  pins: ClusterPins;
  given: ReadonlyMap<string, string>;
}

/** A cluster that returns, or whose Manifest is missing, still runs the revision that it was given, and gets it back. */
export function planManifests(
  fleet: Fleet,
  snapshot: FleetSnapshot,
  progress: Progress,
  { all, pins, given }: History,
  now: number,
): RolloutPlan {
  const { clusters, departures } = snapshot;
  const { namespace } = fleet.metadata;
  const revisions = new Map<string | undefined, PinnedRevision>(
    all.map((it) => [it.id, { ...it, template: withSharedFields(it.template, namespace) }]),
  );
  const specAt = (id: string | undefined, cluster: SelectedCluster): ManifestSpec | undefined => {
    const revision = revisions.get(id);
    return revision && specFor(fleet, revision, pins.at(revision, cluster));
  };
  const isOlder = (id: string | undefined, than: string | undefined): boolean =>
    (revisions.get(id)?.number ?? NaN) < (revisions.get(than)?.number ?? NaN);
  // Undefined if there is nothing to write.
  const writeFor = (
    { cluster, name, manifest }: FleetCluster,
    revision: string | undefined,
  ): ManifestWrite | undefined => {
    // A revision whose Secret is gone lives on in its Manifest's spec.
    const kept = manifest && { ...manifest.spec, suspend: false, ...safeguardsOf(fleet) };
    const spec = specAt(revision, cluster) ?? kept;
    if (revision === undefined || !spec) return undefined;
    if (manifest && inheritsSet(manifest, departures.status)) spec.adopt = true;
    const held = manifest && revisionOf(manifest);
    const isUndone = (id: string | undefined): boolean =>
      revision === progress.lastGood && (id === progress.revision || isOlder(revision, id));
    // A rollback prunes whatever the rejected revision added, so it lifts the deletion limit.
    if (held === revision ? manifest?.spec.maxDeletes === "100%" : isUndone(held))
      spec.maxDeletes ??= "100%";
    const same = held === revision && isDeepStrictEqual(manifest?.spec, spec);
    if (same || manifest?.metadata.deletionTimestamp) return undefined;
    // A cluster that only catches up with the last good revision is upgraded to it.
    const isReturn = (held ?? given.get(cluster.name)) !== revision;
    const isOnTrial = revision === progress.revision && revision !== progress.lastGood;
    const isRollback = isReturn && isUndone(held ?? given.get(cluster.name));
    const good = (isOnTrial || isRollback) && specAt(progress.lastGood, cluster);
    const target = good && rollbackTargetOf(good);
    // A new revision that changes only a setting, such as `interval`, rolls nothing back.
    const isAlike = isOnTrial && target === rollbackTargetOf(spec);
    const rollbackTarget = target && !isAlike ? target : undefined;
    return { name, revision, spec, rollbackTarget, manifest };
  };
  const isRolling = progress.lastGood !== undefined && progress.lastGood !== progress.revision;
  const goodNumber = revisions.get(progress.lastGood)?.number ?? 0;
  const newerThanGood = new Set(
    fleet.status?.history?.filter((it) => it.number > goodNumber).map((it) => it.revision),
  );
  const current = clusters.map((it) => {
    const last = given.get(it.cluster.name);
    // A Manifest that is being deleted may take its revision off the cluster.
    const revision =
      it.manifest && !it.manifest.metadata.deletionTimestamp
        ? revisionOf(it.manifest)
        : revisions.get(last)?.id;
    const repair = writeFor(it, revision);
    const health = it.manifest && !repair ? healthOfManifest(it.manifest) : "progressing";
    const isUnaffected =
      isRolling &&
      isDeepStrictEqual(
        specAt(progress.revision, it.cluster),
        specAt(progress.lastGood, it.cluster),
      );
    return {
      revision,
      health,
      repair,
      isUnaffected,
      isConnecting:
        !!it.manifest && !repair && isObserved(it.manifest) && isConnecting(it.manifest),
      // A cluster that was away may run a revision that is no longer stored.
      isBehind: revision
        ? isOlder(revision, progress.lastGood)
        : !!last && !newerThanGood.has(last),
    };
  });
  const { rollout } = fleet.spec;
  const selected = clusters.map(({ cluster }) => cluster);
  const { stages, closure, problem } = readPolicy(rollout, selected, now);
  const policy = { ...rollout, stages, closure, hasSchedule: hasSchedule(rollout) };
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
  return { ...snapshot, stages, decision, problem, writes, unlabelled, states };
}

/** A mistake in a window or in the waves must stop no repair and no rollback. */
function readPolicy(
  rollout: Fleet["spec"]["rollout"],
  clusters: readonly SelectedCluster[],
  now: number,
): { closure?: Closure } & Pick<RolloutPlan, "stages" | "problem"> {
  try {
    return { stages: stagesOf(rollout, clusters), closure: closureAt(rollout, now) };
  } catch (error) {
    const problem = { reason: "InvalidInput", message: messageOf(error), stalled: true };
    const declared = rollout.stages?.map((it) => ({ ...it, waves: undefined }));
    const stages = stagesOf({ ...rollout, waves: [1], stages: declared }, clusters);
    return { stages, closure: { reason: "OutsideWindow", until: Infinity }, problem };
  }
}
