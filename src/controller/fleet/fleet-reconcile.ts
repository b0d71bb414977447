// Reconciles a Fleet: plans its rollout's next step, stores the status and writes the Manifests.
import { hasCode, messageOf, throwIfAborted } from "../../objects/errors.js";
import type { Requeue } from "../../runtime/work-queue.js";
import { isNotifyEvent } from "../notify/notify-schema.js";
import { holdForStaleOwner } from "../reconciler/unintended-deletion.js";
import { adoptManifests, syncOwnerReferences } from "./adoption.js";
import { departedIn, nextCheckpoint, revisionsHeldBy, type Checkpoint } from "./checkpoint.js";
import { losesSet } from "./departures.js";
import { conditionFields, handledFields, suspendedSummaryOf } from "./fleet-conditions.js";
import { isSuspended } from "./fleet-schema.js";
import { cacheDelay, type FleetScope } from "./fleet-scope.js";
import type { RolloutPlan } from "./fleet-snapshot.js";
import type { FleetStatus } from "./fleet-status-schema.js";
import { progressFields, steeringFields } from "./fleet-status.js";
import { countsOf, summarizeRollout, withDepartures } from "./fleet-summary.js";
import { isRace, runAll } from "./fleet-writes.js";
import { clusterOf } from "./manifests.js";
import { changesProgress, planNextStep, readRollout, type NextStep } from "./next-step.js";
import { revisionOf } from "./ownership.js";
import { resumeRollout, type FleetStores } from "./resume.js";
import { retryAfter } from "./revisions.js";
import { retryFailed } from "./steering/answer.js";
import { grantsNow } from "./steering/requests.js";
import { withHalt } from "./steering/rollout-events.js";
import { deleteUnusedRevisions } from "./unused-revisions.js";

/** A freeze may outlast the longest timer, and the clock may be set meanwhile. */
const longestWait = 3600_000;
const sourceError = { state: "Error", reason: "SourceUnavailable", message: "" } as const;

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
      ((await retryFailed(scope)) ? Date.now() + cacheDelay : await advance(scope, stores));
    if (requeueAt === Infinity) return undefined;
    return { requeueAfter: Math.min(Math.max(requeueAt - Date.now(), 1), longestWait) };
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
  const { fleet } = scope;
  // A rollback does not wait for the source, which is read right after it.
  const rollsBack = grantsNow(fleet, "rollback");
  const readsSource = !rollsBack && !isSuspended(fleet);
  const rollout = await readRollout(scope, stores, readsSource ? "current" : "stored");
  const { checkAt = rollsBack ? 0 : Infinity, newest, problem, observedSource } = rollout.revisions;
  const step = await planNextStep(scope, stores, rollout).catch(async (error: unknown) => {
    await scope.propagateSafeguards();
    throw error;
  });
  const { departures } = step.snapshot;
  const observed = {
    ...(readsSource && { observedSource }),
    ...(!rollsBack && handledFields(fleet)),
  };
  if (step.plan && !isSuspended(fleet) && !departures.hold) {
    await rollOut(scope, stores, { ...step, plan: step.plan }, observed);
    return Math.min(
      checkAt,
      step.plan.decision.requeueAt ?? Infinity,
      departures.dueAt ?? Infinity,
    );
  }

  const held =
    departures.hold && ({ state: "Warning", ...departures.hold, stalled: true } as const);
  // A revision that cannot start yet does not take the place of the one that the clusters have.
  const standing =
    newest?.id === fleet.status?.revision
      ? step
      : await planNextStep(scope, stores, await readRollout(scope, stores, "stored"));
  const summary = suspendedSummaryOf(standing.fleet) ?? held ?? { ...sourceError, ...problem };
  const reported = { ...observed, ...conditionFields(fleet, summary) };
  await standBy(scope, stores, { ...standing, snapshot: step.snapshot }, reported);
  return checkAt;
}

async function rollOut(
  scope: FleetScope,
  stores: FleetStores,
  step: NextStep & { plan: RolloutPlan },
  observed: FleetStatus,
): Promise<void> {
  const { fleet, write } = scope;
  const { snapshot, plan, revisions, checkpoint } = step;
  const { departures } = snapshot;
  const progress = progressFields(step.fleet, revisions, plan);
  const problem = plan.problem ?? revisions.problem;
  const summary = problem
    ? { ...sourceError, ...problem }
    : summarizeRollout(step.fleet, plan, progress.rollout?.rejection, revisions.all);
  const status = {
    ...countsOf(snapshot, plan.states),
    ...progress,
    ...observed,
    ...conditionFields(fleet, withDepartures(summary, departures)),
  };
  const targets = snapshot.clusters.map(
    ({ cluster }, at) => [cluster.name, plan.decision.targets[at] ?? null] as const,
  );
  const clusters = { ...revisionsHeldBy(departures.waiting), ...Object.fromEntries(targets) };
  const deletions = departures.due.length + departures.renamed.length;
  const isNews = !!status.history?.at(-1)?.events.some((it) => !step.recorded.has(it));
  const storesFirst = isNews || changesProgress(fleet, revisions, plan) || deletions > 0;
  // The end of `template.suspend` is recorded only once it has reached the Manifests.
  const { suspendedManifests } = fleet.status?.rollout ?? {};
  const beforeWrites = { ...status, rollout: { ...status.rollout, suspendedManifests } };
  if (storesFirst) await storeAndNotify(scope, step, beforeWrites);
  if (scope.fleet === fleet && plan.writes.length + deletions > 0) await write.checkUnchanged();
  if (storesFirst || plan.writes.length > 0) await saveCheckpoint(scope, stores, step, clusters);
  await runAll([
    ...plan.writes.map((it) => () => write.manifest(it, checkpoint)),
    ...plan.unlabelled.map((manifest) => () => write.labelSelected(manifest)),
    ...[...snapshot.deleting, ...departures.waiting].map((it) => () => write.safeguard(it)),
    ...departures.due.map((manifest) => () => write.deleteManifest(manifest)),
    ...departures.renamed.map((it) => () => write.deleteManifest(it, { keepSet: true })),
  ]);
  await write.status(status);
  await saveCheckpoint(scope, stores, step, clusters);
  await syncOwnerReferences(scope);
  await deleteUnusedRevisions(scope, Object.values(clusters));
}

/** Starts no cluster on a revision. A rollback goes on, since a person may pause before asking for one. */
async function standBy(
  scope: FleetScope,
  stores: FleetStores,
  step: NextStep,
  reported: FleetStatus,
): Promise<void> {
  const { fleet, write } = scope;
  const { snapshot, plan, revisions, checkpoint } = step;
  await scope.propagateSafeguards();
  const steered = steeringFields(step.fleet, revisions);
  const rollout = {
    ...steered.rollout,
    soakingSince: undefined,
    departures: snapshot.departures.status,
  };
  // With its clusters away a revision is ready nowhere, and that is no halt.
  const mayHalt = plan && steered.history && plan.decision.phase !== "unproven";
  const history = mayHalt && withHalt(step.fleet.status ?? {}, plan);
  const status = {
    ...countsOf(snapshot, plan?.states),
    ...steered,
    ...(history && { history }),
    ...reported,
    rollout,
  };
  await storeAndNotify(scope, step, status);
  const rollsBack = rollout.rejection !== undefined && !fleet.spec.template.suspend;
  const writes = (rollsBack ? (plan?.writes ?? []) : []).filter(
    ({ manifest, revision }) => manifest && revisionOf(manifest) !== revision,
  );
  const given = writes.map(({ spec, revision }) => [spec.cluster?.secret ?? "", revision] as const);
  const staying = scope.ownedManifests().filter((it) => !it.metadata.deletionTimestamp);
  const held = { ...checkpoint?.clusters, ...revisionsHeldBy(staying) };
  await saveCheckpoint(scope, stores, step, { ...held, ...Object.fromEntries(given) });
  await runAll(writes.map((it) => () => write.manifest(it, checkpoint)));
  await syncOwnerReferences(scope);
}

/** Only the writer that stores an event sends it, so no restart and no other leader repeats it. */
async function storeAndNotify(
  { hub, write }: FleetScope,
  { recorded }: NextStep,
  status: FleetStatus,
): Promise<void> {
  await write.status(status);
  const { revision, source, events = [] } = status.history?.at(-1) ?? {};
  for (const { type, message } of events.filter((it) => !recorded.has(it))) {
    if (!isNotifyEvent(type)) continue;
    hub.notifier.notify(write.fleet, { event: type, message, revision, source });
  }
}

/** `clusters` has the revision that each cluster is about to be given. */
async function saveCheckpoint(
  scope: FleetScope,
  { checkpoints }: FleetStores,
  { fleet: planned, checkpoint, revisions, pins, snapshot }: NextStep,
  clusters: Checkpoint["clusters"],
): Promise<void> {
  const { fleet, signal } = scope;
  if (!fleet.status?.revision) return;
  const manifests = scope.ownedManifests();
  const numbers = [...revisions.all, ...(fleet.status.history ?? [])].map((it) => it.number);
  const selected = snapshot.clusters.map(({ cluster }) => cluster);
  const { namespace } = fleet.metadata;
  const deleted = snapshot.departures.due.filter((it) =>
    losesSet(planned, it, !!scope.hub.secrets.get({ namespace, name: clusterOf(it) })),
  );
  const departed = departedIn(checkpoint, clusters, new Set(deleted.map(clusterOf)));
  const away = [...manifests.map(clusterOf), ...Object.keys(departed)];
  const known = {
    revisions: revisions.all,
    manifests,
    departed,
    pins: pins.next(revisions.newest?.number ?? 0, numbers, selected, away),
  };
  await checkpoints.save(fleet, nextCheckpoint(fleet, checkpoint, clusters, known), signal);
  await scope.write.annotateCheckpoint();
}
