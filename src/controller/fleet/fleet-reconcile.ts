// Reconciles a Fleet: plans its rollout's next step, stores the status and writes the Manifests.
import pLimit from "p-limit";
import { hasCode, messageOf, throwIfAborted } from "../../objects/errors.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Requeue } from "../../runtime/work-queue.js";
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import { holdForStaleOwner } from "../reconciler/unintended-deletion.js";
import { adoptManifests, syncOwnerReferences } from "./adoption.js";
import { nextCheckpoint, revisionsHeldBy, type Checkpoint } from "./checkpoint.js";
import {
  conditionFields,
  handledFields,
  isReconcileRequested,
  suspended,
} from "./fleet-conditions.js";
import { clusterLabel, type Fleet } from "./fleet-schema.js";
import type { FleetScope } from "./fleet-scope.js";
import {
  planManifests,
  snapshotFleet,
  type FleetSnapshot,
  type RolloutPlan,
} from "./fleet-snapshot.js";
import {
  countsOf,
  progressFields,
  progressOf,
  summarizeRollout,
  withDepartures,
} from "./fleet-status.js";
import { isRace, requestsAtOnce, runAll } from "./fleet-writes.js";
import { resumeRollout, type FleetStores } from "./resume.js";
import { retryAfter, type Revisions } from "./revisions.js";
import { deleteUnusedRevisions } from "./unused-revisions.js";

/** The revisions in use, and the one that each cluster was last given. */
interface History extends Revisions {
  given: ReadonlyMap<string, string | null>;
}

export async function reconcileFleet(
  scope: FleetScope,
  stores: FleetStores,
): Promise<Requeue | undefined> {
  try {
    const hold = await holdForStaleOwner(scope.hub.cluster.client, scope.fleet, scope.signal);
    if (hold) {
      await scope.report(hold);
      return { requeueAfter: retryAfter };
    }
    const requeueAt =
      (await adoptManifests(scope)) ??
      (await resumeRollout(scope, stores)) ??
      (await advance(scope, stores));
    return requeueAt < Infinity ? { requeueAfter: Math.max(requeueAt - Date.now(), 1) } : undefined;
  } catch (error) {
    throwIfAborted(scope.signal);
    if (isRace(error)) throw error;
    const stalled = hasCode(error, "InvalidInput");
    const reason = stalled ? "InvalidInput" : "Retrying";
    await scope.report({ state: "Error", reason, message: messageOf(error), stalled });
    return stalled ? undefined : { requeueAfter: retryAfter };
  }
}

/** Returns when to requeue. */
async function advance(scope: FleetScope, stores: FleetStores): Promise<number> {
  const { fleet, write, signal } = scope;
  const { suspend } = fleet.spec;
  const { checkpoint } = fleet.status?.revision ? await stores.checkpoints.read(fleet, signal) : {};
  const revisions: History = {
    ...(await stores.revisions[suspend ? "stored" : "current"](fleet, checkpoint, signal)),
    given: new Map(Object.entries(checkpoint?.clusters ?? {})),
  };
  const { problem, checkAt = Infinity } = revisions;
  const { snapshot, plan } = await confirmedPlan(scope, revisions).catch(async (error: unknown) => {
    await scope.propagateSafeguards();
    throw error;
  });
  const { departures } = snapshot;
  const save = async (clusters: Checkpoint["clusters"]): Promise<void> => {
    if (!scope.fleet.status?.revision) return;
    const known = { revisions: revisions.all, manifests: scope.ownedManifests() };
    const next = nextCheckpoint(scope.fleet, checkpoint, clusters, known);
    await stores.checkpoints.save(scope.fleet, next, signal);
    await write.annotateCheckpoint();
  };
  const { observedSource } = revisions;
  const seen = { ...countsOf(snapshot, plan?.states), ...(!suspend && { observedSource }) };
  const sourceError = {
    state: "Error",
    reason: "SourceUnavailable",
    message: "",
    ...problem,
  } as const;
  if (suspend || departures.hold || !plan) {
    await scope.propagateSafeguards();
    const { hold, status } = departures;
    const held = hold && ({ state: "Warning", ...hold, stalled: true } as const);
    const reported = conditionFields(fleet, suspend ? suspended : (held ?? sourceError));
    const rollout = { fleetUID: fleet.metadata.uid, soakingSince: undefined, departures: status };
    await write.status({ ...seen, ...reported, ...handledFields(fleet), rollout });
    await save({ ...checkpoint?.clusters, ...revisionsHeldBy(scope.ownedManifests()) });
    await syncOwnerReferences(scope);
    return checkAt;
  }

  const progress = progressFields(fleet, revisions, plan);
  const summary = problem
    ? sourceError
    : summarizeRollout(fleet, plan, progress.rollout?.rejection, revisions.all);
  const reported = conditionFields(fleet, withDepartures(summary, departures));
  const status = { ...seen, ...progress, ...reported, ...handledFields(fleet) };
  const targets = snapshot.clusters.map(
    ({ cluster }, at) => [cluster.name, plan.decision.targets[at] ?? null] as const,
  );
  const clusters = { ...revisionsHeldBy(departures.waiting), ...Object.fromEntries(targets) };
  const deletions = departures.due.length + departures.renamed.length;
  const storesFirst = changesProgress(fleet, revisions, plan) || deletions > 0;
  if (storesFirst) await write.status(status);
  if (scope.fleet === fleet && plan.writes.length + deletions > 0) await write.checkUnchanged();
  if (storesFirst || plan.writes.length > 0) await save(clusters);
  await runAll([
    ...plan.writes.map((it) => () => write.manifest(it, checkpoint)),
    ...plan.unlabelled.map((manifest) => () => write.labelSelected(manifest)),
    ...[...snapshot.deleting, ...departures.waiting].map((it) => () => write.safeguard(it)),
    ...departures.due.map((manifest) => () => write.deleteManifest(manifest)),
    ...departures.renamed.map((it) => () => write.deleteManifest(it, { keepSet: true })),
  ]);
  await write.status(status);
  await save(clusters);
  await syncOwnerReferences(scope);
  await deleteUnusedRevisions(scope, Object.values(clusters));
  return Math.min(checkAt, plan.decision.requeueAt ?? Infinity, departures.dueAt ?? Infinity);
}

/** Plans from the caches. A plan that writes or advances is made again from live reads. */
async function confirmedPlan(
  scope: FleetScope,
  revisions: History,
): Promise<{ snapshot: FleetSnapshot; plan?: RolloutPlan }> {
  const { fleet, signal } = scope;
  const { client } = scope.hub.cluster;
  const { namespace } = fleet.metadata;
  const cached = planRollout(scope, revisions, scope.clusters);
  const { snapshot, plan } = cached;
  if (!plan || fleet.spec.suspend || snapshot.departures.hold) return cached;
  const starts = plan.writes.some(({ revision }) => revision !== revisions.lastGood?.id);
  const advances = starts || changesProgress(fleet, revisions, plan) || isReconcileRequested(fleet);
  // Every write labels its Manifest as selected, which a stale cached Secret must not cause.
  const { due, renamed } = snapshot.departures;
  const edits = plan.writes.length + plan.unlabelled.length + due.length + renamed.length;
  if (!advances && edits === 0) return cached;

  const options = { namespace, signal };
  const settled = snapshot.clusters.filter(
    (_, at) => advances && (plan.states[at] === "ready" || plan.states[at] === "failed"),
  );
  const live = await pLimit(requestsAtOnce).map(settled, async ({ name }) => {
    const found: ObjectHead | undefined = await client.find(manifestKind, { ...options, name });
    return [name, found as Manifest | undefined] as const;
  });
  const selection = { ...options, labelSelector: clusterLabel, metadataOnly: true };
  const secrets = await client.list("Secret", selection);
  return planRollout(scope, revisions, secrets.items, new Map(live));
}

function planRollout(
  scope: FleetScope,
  { newest, lastGood, all, given }: History,
  secrets: readonly ObjectHead[],
  live = new Map<string, Manifest | undefined>(),
): { snapshot: FleetSnapshot; plan?: RolloutPlan } {
  const { fleet, hub } = scope;
  const { namespace } = fleet.metadata;
  const owned = scope.ownedManifests();
  const named = (name: string): Manifest | undefined =>
    live.has(name) ? live.get(name) : hub.manifests.get({ namespace, name });
  const now = Date.now();
  const snapshot = snapshotFleet(fleet, secrets, owned, named, now);
  if (!newest) return { snapshot };
  const templates = new Map(all.map((it) => [it.id, it.template]));
  const progress = progressOf(fleet, newest.id, lastGood?.id);
  return { snapshot, plan: planManifests(fleet, snapshot, progress, templates, given, now) };
}

/** Whether the plan changes progress, which must be stored before any Manifest is written. */
function changesProgress(
  { status }: Fleet,
  { newest }: Revisions,
  { decision: { progress } }: RolloutPlan,
): boolean {
  const { lastGoodRevision, rollout = {} } = status ?? {};
  const { revisionUID, openedWave, rejection } = rollout;
  return (
    newest?.uid !== revisionUID ||
    progress.lastGood !== lastGoodRevision ||
    progress.openedWave !== openedWave ||
    progress.rejected !== (rejection !== undefined)
  );
}
