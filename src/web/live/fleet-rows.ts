// Picks from a Fleet's view, and from a Manifest, the fields that the page may have.
import type { Fleet } from "../../controller/fleet/fleet-schema.js";
import { hasDrifted, healthOfManifest } from "../../controller/fleet/manifests.js";
import {
  groupClusters,
  viewFleet,
  type ClusterGroup,
  type ClusterView,
} from "../../controller/fleet/steering/fleet-view.js";
import type { Manifest } from "../../controller/manifest/manifest-schema.js";
import { conditionOf } from "../../health/conditions.js";
import { groupBy } from "../../objects/grouping.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { describeTitle, type SourceTitle } from "../../sources/source.js";
import type { Cell, FleetRow, FleetRevision, ClusterStatus } from "../protocol.js";

const shortId = 7;
/** A line that names a command for which the page has a button. */
const commandHint = /\nTo [a-z ]+: keelson fleet (promote|retry|resume) .*/;

/** Without `manifests`, the counts are those of the Fleet's status. */
export function rowsOfFleet(
  fleet: Fleet,
  manifests: readonly Manifest[] | undefined,
  secrets: readonly ObjectHead[] | undefined,
): { row: FleetRow; cells: Cell[] } {
  const view = viewFleet(fleet, manifests ?? [], secrets);
  const { namespace, name, state, reason, since, wave, history, actions } = view;
  const known = (revision: string | undefined): FleetRevision | undefined =>
    revision === undefined
      ? undefined
      : fleetRevisionOf(history.findLast((it) => it.revision === revision) ?? { revision });
  const { ready, progressing, failed, unreachable, waiting } = fleet.status ?? {};
  const row: FleetRow = {
    ...{ namespace, name, state, reason, since, wave, ...fleetRevisionOf(view) },
    message: view.message.replace(commandHint, ""),
    lastGood: known(view.lastGoodRevision),
    stages: view.stages.map(({ name, state, waves, clusters, ready }) => {
      return { name, state, waves, clusters, ready };
    }),
    counts: manifests
      ? countsOf(view.clusters, view.selected)
      : { ready, progressing, failed, unreachable, waiting },
    groups:
      manifests &&
      groupClusters(view.clusters).map((it) => ({ ...clusterStatusOf(it), clusters: it.clusters })),
    history: history.map((it) => ({
      ...fleetRevisionOf(it),
      outcome: it.outcome,
      events: it.events.map(({ type, time, message }) => ({ type, time, message })),
    })),
    actions: { ...actions, rollback: known(actions.rollback) },
  };
  const cells = (manifests ? view.clusters : []).map((it) => {
    return {
      namespace,
      fleet: name,
      cluster: it.name,
      manifest: it.manifest,
      ...clusterStatusOf(it),
    };
  });
  return { row, cells };
}

export function cellOfManifest(manifest: Manifest): Cell {
  const { metadata, spec, status } = manifest;
  const state = hasDrifted(manifest) ? "drifted" : healthOfManifest(manifest);
  const { reason, message, lastTransitionTime: since } = conditionOf(manifest, "Ready") ?? {};
  const hasCause = state !== "ready" && status?.observedGeneration === metadata.generation;
  return {
    namespace: metadata.namespace ?? "",
    cluster: spec.cluster?.secret,
    manifest: metadata.name,
    ...clusterStatusOf({
      state,
      since,
      source: status?.source,
      ...(hasCause && { reason, message }),
    }),
  };
}

/** A cluster that has neither a Manifest nor a Secret that the user may see is waiting. */
function countsOf(clusters: readonly ClusterView[], selected: number): FleetRow["counts"] {
  const groups = [...groupBy(clusters, ({ state }) => state)];
  const counts = Object.fromEntries(groups.map(([state, { length }]) => [state, length]));
  return { ...counts, waiting: (counts.waiting ?? 0) + Math.max(0, selected - clusters.length) };
}

function clusterStatusOf(given: Omit<ClusterGroup, "clusters">): ClusterStatus {
  const { state, stage, reason, message, since } = given;
  return { state, stage, reason, message, since, ...fleetRevisionOf(given) };
}

function fleetRevisionOf({
  revision,
  source,
}: {
  revision?: string;
  source?: SourceTitle;
}): FleetRevision {
  const version = source?.commit?.slice(0, shortId) ?? source?.version;
  return {
    revision,
    source: source && describeTitle(source),
    version: version ?? revision?.slice(0, shortId),
  };
}
