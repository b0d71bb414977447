// Reads where a Fleet's rollout stands, and plans its next step. Writes no status and no Manifest.
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { KeelsonError } from "../../objects/errors.js";
import { clusterLabel } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import { givenIn, type Checkpoint } from "./checkpoint.js";
import { ClusterPins } from "./cluster-pins.js";
import { isReconcileRequested } from "./fleet-conditions.js";
import { isSuspended, type Fleet } from "./fleet-schema.js";
import type { FleetScope } from "./fleet-scope.js";
import {
  planManifests,
  snapshotFleet,
  type FleetSnapshot,
  type RolloutPlan,
} from "./fleet-snapshot.js";
import type { RolloutEvent } from "./fleet-status-schema.js";
import { progressOf, titleOf } from "./fleet-status.js";
import { requestsAtOnce } from "./fleet-writes.js";
import type { FleetStores } from "./resume.js";
import type { PinnedRevision, Revisions } from "./revisions.js";
import { selectClusters } from "./selection.js";
import { answerRequest } from "./steering/answer.js";
import { historyOf, withNewest } from "./steering/rollout-events.js";

export interface StoredRollout {
  checkpoint: Checkpoint | undefined;
  pins: ClusterPins;
  revisions: Revisions;
}

export interface NextStep extends StoredRollout {
  /** With the newest revision in its status, and the answer to a request. Neither is stored yet. */
  fleet: Fleet;
  /** The events that need no notification, since the history had them before. */
  recorded: ReadonlySet<RolloutEvent>;
  snapshot: FleetSnapshot;
  plan?: RolloutPlan;
}

type Planned = Pick<NextStep, "snapshot" | "plan">;

/** With `current`, stores a new revision if anything that the newest one pins has changed. */
export async function readRollout(
  scope: FleetScope,
  stores: FleetStores,
  which: "stored" | "current",
): Promise<StoredRollout> {
  const { fleet, signal } = scope;
  const { checkpoint } = fleet.status?.revision ? await stores.checkpoints.read(fleet, signal) : {};
  const pins = new ClusterPins(checkpoint?.pins, scope.ownedManifests());
  const clusters = selectClusters(fleet.spec.clusters, scope.clusters);
  const fits = (revision: PinnedRevision): boolean => pins.fits(revision, clusters);
  const revisions = await (which === "stored"
    ? stores.revisions.stored(fleet, checkpoint, signal)
    : stores.revisions.current(fleet, checkpoint, fits, signal));
  return { checkpoint, pins, revisions };
}

export async function planNextStep(
  scope: FleetScope,
  stores: FleetStores,
  stored: StoredRollout,
): Promise<NextStep> {
  const { fleet, signal } = scope;
  const history = historyOf(fleet, stored.revisions);
  const title = titleOf(fleet, stored.revisions);
  const started = withNewest({ ...fleet.status, history }, stored.revisions, title);
  const { status, revisions } = await answerRequest(
    fleet,
    { status: started, revisions: stored.revisions },
    (status) => stores.revisions.stored({ ...fleet, status }, stored.checkpoint, signal),
  );
  const recorded = new Set(history.flatMap(({ events }) => events));
  const steered = { ...stored, revisions, recorded, fleet: { ...fleet, status } };
  return { ...steered, ...(await confirmedPlan(scope, steered)) };
}

/** Plans from the caches. A plan that writes or advances is made again from live reads. */
async function confirmedPlan(
  scope: FleetScope,
  steered: Omit<NextStep, keyof Planned>,
): Promise<Planned> {
  const { fleet, signal } = scope;
  const { revisions } = steered;
  const { client } = scope.hub.cluster;
  const { namespace } = fleet.metadata;
  const cached = planRollout(scope, steered, scope.clusters);
  const { snapshot, plan } = cached;
  if (!plan || isSuspended(fleet) || snapshot.departures.hold) return cached;
  const starts = plan.writes.some(({ revision }) => revision !== revisions.lastGood?.id);
  const advances = starts || changesProgress(fleet, revisions, plan) || isReconcileRequested(fleet);
  // Every write labels its Manifest as selected, which a stale cached Secret must not cause.
  const { due, renamed } = snapshot.departures;
  const edits = plan.writes.length + plan.unlabelled.length + due.length + renamed.length;
  if (!advances && edits === 0) return cached;

  const options = { namespace, signal };
  const settled = snapshot.clusters.filter(
    (_, at) => advances && plan.states[at] !== "waiting" && plan.states[at] !== "progressing",
  );
  // One list shows which of them the cache has right, however many clusters there are.
  const listed = settled.length > 0 ? await scope.listLabelled(manifestKind, true) : [];
  const versions = new Map(listed.map(({ metadata }) => [metadata.name, metadata.resourceVersion]));
  const live = await pLimit(requestsAtOnce).map(settled, async ({ name, manifest }) => {
    if (manifest && versions.get(name) === manifest.metadata.resourceVersion)
      return [name, manifest] as const;
    const found: ObjectHead | undefined = await client.find(manifestKind, { ...options, name });
    return [name, found as Manifest | undefined] as const;
  });
  const selection = { ...options, labelSelector: clusterLabel, metadataOnly: true };
  const { items: secrets } = await client.list("Secret", selection);
  // The revision was chosen by the cached Secrets, and must be pinned to what it was chosen by.
  const now = new Map(selectClusters(fleet.spec.clusters, secrets).map((it) => [it.name, it]));
  const isStale = snapshot.clusters.some(
    ({ cluster }) => !isDeepStrictEqual(cluster, now.get(cluster.name) ?? cluster),
  );
  if (isStale)
    throw new KeelsonError("Conflict", "a cluster's Secret changed during the reconcile");
  return planRollout(scope, steered, secrets, new Map(live));
}

function planRollout(
  scope: FleetScope,
  { fleet, ...stored }: Omit<NextStep, keyof Planned>,
  secrets: readonly ObjectHead[],
  live = new Map<string, Manifest | undefined>(),
): Planned {
  const { namespace } = fleet.metadata;
  const { newest } = stored.revisions;
  const named = (name: string): Manifest | undefined =>
    live.has(name) ? live.get(name) : scope.hub.manifests.get({ namespace, name });
  const now = Date.now();
  const snapshot = snapshotFleet(fleet, secrets, scope.ownedManifests(), named, now);
  return { snapshot, plan: newest && nextPlan(fleet, snapshot, newest, stored, now) };
}

/** As if the Fleet were not paused. */
export function nextPlan(
  fleet: Fleet,
  snapshot: FleetSnapshot,
  newest: PinnedRevision,
  { checkpoint, pins, revisions: { lastGood, all } }: StoredRollout,
  now: number,
): RolloutPlan {
  const progress = progressOf(fleet, newest.id, lastGood?.id);
  return planManifests(fleet, snapshot, progress, { all, pins, given: givenIn(checkpoint) }, now);
}

/** Whether the plan changes progress, which must be stored before any Manifest is written. */
export function changesProgress(
  { status }: Fleet,
  { newest }: Revisions,
  { decision: { progress } }: RolloutPlan,
): boolean {
  const { lastGoodRevision, rollout = {} } = status ?? {};
  const { revisionUID, openedStage, openedWave, rejection } = rollout;
  return (
    newest?.uid !== revisionUID ||
    progress.lastGood !== lastGoodRevision ||
    progress.openedStage !== openedStage ||
    progress.openedWave !== openedWave ||
    progress.rejected !== (rejection !== undefined)
  );
}
