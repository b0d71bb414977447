// Tells where a Fleet and each of its clusters stand, as plain data that holds no part of a spec.
import { clusterStates, type ShownState } from "../../../fleet/cluster-states.js";
import { conditionOf, trueCondition } from "../../../health/conditions.js";
import { groupBy } from "../../../objects/grouping.js";
import type { ObjectHead } from "../../../objects/kube-object.js";
import type { SourceTitle } from "../../../sources/source.js";
import type { Manifest } from "../../manifest/manifest-schema.js";
import type { State } from "../../status/status.js";
import type { Fleet } from "../fleet-schema.js";
import type { RolloutRecord, StageStatus } from "../fleet-status-schema.js";
import { clusterOf, hasDrifted, healthOfManifest } from "../manifests.js";
import { belongsTo, revisionOf } from "../ownership.js";
import { selectClusters } from "../selection.js";
import { defaultRollbackOf, refusalOf, type Request } from "./requests.js";
import { stageNameOf } from "./stages.js";

export interface ClusterView {
  name: string;
  state: ShownState;
  /** Known if the Fleet has stages, and the cluster Secrets can be listed. */
  stage?: string;
  /** Absent until the cluster is given its first revision, as are the fields below. */
  manifest?: string;
  revision?: string;
  source?: SourceTitle;
  /** Of the Manifest's Ready condition, unless that is true or about an earlier spec. */
  reason?: string;
  message?: string;
  /** When the Manifest last became Ready, or ceased to be. */
  since?: string;
}

export interface FleetView {
  namespace: string;
  name: string;
  state: State;
  reason: string;
  /** The first line tells the cause of a failure, or what the rollout waits for. */
  message: string;
  /** When the rollout reached its last event, or Ready last changed, whichever is later. */
  since?: string;
  ready: boolean;
  /** A person must act. */
  stalled: boolean;
  revision?: string;
  source?: SourceTitle;
  lastGoodRevision?: string;
  /** Why the newest revision was rolled back, if it was. */
  rejection?: string;
  /** As in `2/3`, over all stages. */
  wave?: string;
  stages: StageStatus[];
  /** How many clusters are selected. `clusters` lacks those that have no Manifest and no known Secret. */
  selected: number;
  clusters: ClusterView[];
  history: RolloutRecord[];
  /** What a person can do now. `promote` has the stage, and `rollback` the revision to return to. */
  actions: { promote?: string; pause?: true; resume?: true; retry?: true; rollback?: string };
}

/** Clusters that are alike in all but their names. */
export type ClusterGroup = Omit<ClusterView, "name" | "manifest"> & { clusters: string[] };

const unread = {
  state: "Processing",
  reason: "Pending",
  message: "the controller has not read this spec yet; if that lasts, check that it runs",
} as const;

/** `manifests` may hold those of other Fleets. `secrets` are the heads of its namespace's Secrets. */
export function viewFleet(
  fleet: Fleet,
  manifests: readonly Manifest[],
  secrets?: readonly ObjectHead[],
): FleetView {
  const { metadata, status = {} } = fleet;
  const { revision, source, lastGoodRevision, wave, stages = [], history = [] } = status;
  const isCurrent = status.observedGeneration === metadata.generation;
  const condition = conditionOf(fleet, "Ready");
  const { reason = "", message = "", lastTransitionTime } = condition ?? {};
  const times = [lastTransitionTime, history.at(-1)?.events.at(-1)?.time];
  const owned = manifests.filter((it) => belongsTo(fleet, it));
  return {
    namespace: metadata.namespace ?? "",
    name: metadata.name,
    ...(isCurrent ? { state: status.state ?? "Processing", reason, message } : unread),
    since: times.filter(Boolean).sort().at(-1),
    ready: isCurrent && condition?.status === "True",
    stalled: isCurrent && trueCondition(fleet, "Stalled") !== undefined,
    ...{ revision, source, lastGoodRevision, rejection: status.rollout?.rejection, wave, stages },
    selected: status.clusters ?? 0,
    clusters: viewClusters(fleet, owned, secrets),
    history,
    actions: actionsOf(fleet),
  };
}

function viewClusters(
  { spec, status = {} }: Fleet,
  manifests: readonly Manifest[],
  secrets: readonly ObjectHead[] | undefined,
): ClusterView[] {
  const served =
    status.rollout?.rejection === undefined ? status.revision : status.lastGoodRevision;
  const sources = new Map(status.history?.map((it) => [it.revision, it.source]));
  const byCluster = new Map(manifests.map((it) => [clusterOf(it), it]));
  const selected = new Map(selectClusters(spec.clusters, secrets ?? []).map((it) => [it.name, it]));
  return [...new Set([...selected.keys(), ...[...byCluster.keys()].sort()])].map((name) => {
    const [manifest, labels] = [byCluster.get(name), selected.get(name)?.labels];
    const stage = spec.rollout.stages && labels && stageNameOf(spec.rollout, labels);
    if (!manifest) return { name, stage, state: "waiting" };
    const { metadata } = manifest;
    const health = hasDrifted(manifest) ? "drifted" : healthOfManifest(manifest);
    // A cluster that does not respond still runs what it last applied.
    const applied = health === "unreachable" && manifest.status?.revision;
    const revision = applied && sources.has(applied) ? applied : revisionOf(manifest);
    const isLeaving = metadata.deletionTimestamp ?? (secrets && !labels);
    const ready = conditionOf(manifest, "Ready");
    const hasCause =
      health !== "ready" && manifest.status?.observedGeneration === metadata.generation;
    return {
      name,
      stage,
      state: isLeaving ? "leaving" : health === "ready" && revision !== served ? "waiting" : health,
      manifest: metadata.name,
      revision,
      source: sources.get(revision ?? "") ?? manifest.status?.source,
      ...(hasCause && { reason: ready?.reason, message: ready?.message }),
      since: ready?.lastTransitionTime,
    };
  });
}

function actionsOf(fleet: Fleet): FleetView["actions"] {
  const { spec, status = {} } = fleet;
  const { revision = "", rollout } = status;
  const may = (action: Request["action"], argument?: string): boolean =>
    refusalOf(fleet, { action, revision, argument }) === undefined;
  const stage = status.stages?.find(({ state }) => state === "AwaitingApproval")?.name;
  const isRolledBack = rollout?.rejection !== undefined;
  const rollback = defaultRollbackOf(status);
  return {
    ...(stage &&
      may("promote", stage) &&
      !rollout?.approved?.includes(stage) && { promote: stage }),
    ...(spec.suspend ? { resume: true } : { pause: true }),
    ...(may("retry") && { retry: true }),
    ...(may("rollback", rollback) && !isRolledBack && { rollback }),
  };
}

/**
 * Worst first, then in rollout order. Messages count as alike if they differ only in numbers, in
 * generated names and in the cluster's own name, and a group has its first cluster's.
 */
export function groupClusters(clusters: readonly ClusterView[]): ClusterGroup[] {
  const groups = groupBy(clusters, ({ name, state, stage, revision, reason, message = "" }) => {
    const [cause = ""] = message.split("\n", 1);
    const words = cause.split(/([^-\w]+)/).map((it) => (it === name || /\d/.test(it) ? "" : it));
    return JSON.stringify([state, stage, revision, reason, words.join("")]);
  });
  return [...groups.values()]
    .map((members) => {
      const { state, stage, revision, source, reason, message } = members[0] as ClusterView;
      const [since] = members.flatMap((it) => it.since ?? []).sort();
      const clusters = members.map(({ name }) => name);
      return { state, stage, revision, source, reason, message, since, clusters };
    })
    .sort((a, b) => clusterStates.indexOf(a.state) - clusterStates.indexOf(b.state));
}
