import { isDeepStrictEqual } from "node:util";
import { hasLabels } from "../../apply/owner.js";
import { parseWaves, type ClusterState } from "../../fleet/waves.js";
import { parseDuration } from "../../objects/duration.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Manifest, ManifestSpec, ManifestTemplate } from "../manifest/manifest-schema.js";
import { planDepartures, succeedsAnother, type Departures } from "./departures.js";
import type { Fleet } from "./fleet-schema.js";
import { healthOfManifest, manifestNameOf, selectorMarkOf, specFor } from "./members.js";
import { belongsTo, fleetKeyOf, revisionOf } from "./ownership.js";
import { decideRollout, stateWith, type Decision, type Progress } from "./rollout-decision.js";
import { selectClusters, type SelectedCluster } from "./selection.js";

/** A selected cluster, and the name of its Manifest. */
export interface Member {
  cluster: SelectedCluster;
  name: string;
  manifest?: Manifest;
}

/** A Fleet's clusters and Manifests, matched up. */
export interface FleetSnapshot {
  members: Member[];
  /** The names that a selected cluster needs, and a Manifest of someone else has. */
  taken: string[];
  departures: Departures;
  /** Those whose deletion is under way. */
  deleting: Manifest[];
}

export interface ManifestWrite {
  name: string;
  revision: string;
  spec: ManifestSpec;
  /** Absent when it is to be created. */
  manifest?: Manifest;
}

export interface MemberPlan {
  decision: Decision;
  writes: ManifestWrite[];
  /** Those that need no write but the mark of a changed selector. */
  unmarked: Manifest[];
  /** Where each member stands with the newest revision or, once that is rejected, the good one. */
  states: ClusterState[];
}

export function snapshotFleet(
  fleet: Fleet,
  secrets: readonly ObjectHead[],
  owned: readonly Manifest[],
  manifestNamed: (name: string) => Manifest | undefined,
  now: number,
): FleetSnapshot {
  const members: Member[] = [];
  const taken: string[] = [];
  const selected = selectClusters(fleet.spec.clusters, secrets);
  for (const cluster of selected) {
    const name = manifestNameOf(fleet.metadata.name, cluster.name);
    const manifest = manifestNamed(name);
    // The garbage collector deletes a restored Manifest whose owner is stale. Its cluster stays.
    const isCollected = manifest?.metadata.deletionTimestamp && fleetKeyOf(manifest);
    if (manifest && !belongsTo(fleet, manifest) && !isCollected) taken.push(name);
    else members.push({ cluster, name, manifest });
  }
  const names = new Set(members.map(({ name }) => name));
  const leaving = owned.filter(
    ({ metadata }) => !names.has(metadata.name) && !metadata.deletionTimestamp,
  );
  const deleting = owned.filter(({ metadata }) => metadata.deletionTimestamp);
  const held = new Map(members.map(({ cluster, manifest }) => [cluster.name, manifest]));
  const membership = { selected: held, taken: taken.length, leaving };
  return { members, taken, deleting, departures: planDepartures(fleet, membership, now) };
}

/**
 * The rollout's next step, and the writes that carry it out. A cluster whose Manifest is missing
 * still runs the revision that it was `given`, and gets that one back.
 */
export function planMembers(
  fleet: Fleet,
  { members, departures }: FleetSnapshot,
  progress: Progress,
  templates: ReadonlyMap<string, ManifestTemplate>,
  given: ReadonlyMap<string, string>,
  now: number,
): MemberPlan {
  const changesVariables = (
    manifest: Manifest | undefined,
    held: string | undefined,
    cluster: SelectedCluster,
  ): boolean => {
    const template = templates.get(held ?? "") ?? manifest?.spec;
    const variables = template && specFor(fleet, template, cluster).variables;
    return !isDeepStrictEqual(variables, manifest?.spec.variables);
  };
  // Undefined if there is nothing to write. An abandoned revision's template is its Manifest's spec.
  const writeFor = (
    { cluster, name, manifest }: Member,
    revision: string | undefined,
  ): ManifestWrite | undefined => {
    if (revision === undefined) return undefined;
    const template = templates.get(revision) ?? manifest?.spec;
    if (!template) return undefined;
    const spec = specFor(fleet, template, cluster);
    if (manifest && succeedsAnother(manifest, departures.status)) spec.adopt = true;
    // A rollback takes away what the rejected revision added, however much of the set that is.
    const held = manifest && revisionOf(manifest);
    const isRolledBack =
      held === revision ? manifest?.spec.maxDeletes === "100%" : held === progress.revision;
    // Other variables can name other objects, and that prune is no part of the rollback.
    if (isRolledBack && !changesVariables(manifest, held, cluster)) spec.maxDeletes ??= "100%";
    const same = held === revision && isDeepStrictEqual(manifest?.spec, spec);
    return same || manifest?.metadata.deletionTimestamp
      ? undefined
      : { name, revision, spec, manifest };
  };
  const standings = members.map((member) => {
    const last = given.get(member.cluster.name);
    const recalled = last && templates.has(last) ? last : undefined;
    const revision = member.manifest ? revisionOf(member.manifest) : recalled;
    const repair = writeFor(member, revision);
    const health = member.manifest && !repair ? healthOfManifest(member.manifest) : "progressing";
    return { revision, health, repair };
  });
  const { rollout } = fleet.spec;
  const policy = {
    ...rollout,
    waves: parseWaves(rollout.waves),
    soak: parseDuration(rollout.soak),
  };
  const decision = decideRollout(progress, standings, policy, now);
  const writes = members.flatMap((member, at) => {
    const [target, standing] = [decision.targets[at], standings[at]];
    return (target === standing?.revision ? standing?.repair : writeFor(member, target)) ?? [];
  });
  const [mark, written] = [selectorMarkOf(fleet), new Set(writes.map(({ name }) => name))];
  const unmarked = members.flatMap(({ name, manifest }) =>
    manifest && belongsTo(fleet, manifest) && !written.has(name) && !hasLabels(manifest, mark)
      ? manifest
      : [],
  );
  const served = progress.rejected ? progress.lastGood : progress.revision;
  const states = standings.map((standing) =>
    stateWith(served ?? progress.revision, standing, decision.progress.lastGood),
  );
  return { decision, writes, unmarked, states };
}
