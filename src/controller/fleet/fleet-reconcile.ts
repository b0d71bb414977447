import pLimit from "p-limit";
import { hasCode, messageOf, throwIfAborted } from "../../objects/errors.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Requeue } from "../../runtime/work-queue.js";
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import { holdForStaleOwner } from "../reconciler/unintended-deletion.js";
import type { StatusSummary } from "../status/status.js";
import { adoptManifests, settleOwnerReferences } from "./adoption.js";
import { nextCheckpoint, revisionsHeldBy, type Checkpoint } from "./checkpoint.js";
import { handledFields, isReconcileRequested, verdictFields } from "./fleet-conditions.js";
import type { Fleet } from "./fleet-schema.js";
import type { FleetScope } from "./fleet-scope.js";
import {
  planMembers,
  snapshotFleet,
  type FleetSnapshot,
  type MemberPlan,
} from "./fleet-snapshot.js";
import { countsOf, progressFields, progressOf, verdictOn, withDepartures } from "./fleet-status.js";
import { isRace, requestsAtOnce, runAll } from "./fleet-writes.js";
import { restrainManifests, suspended } from "./restraints.js";
import { resumeRollout, type FleetStores } from "./resume.js";
import type { Revisions } from "./revisions.js";
import { clusterLabel } from "./selection.js";
import { deleteUnusedRevisions } from "./unused-revisions.js";

/** The revisions in use, and the one that each cluster was last given. */
interface History extends Revisions {
  given: ReadonlyMap<string, string>;
}

const retryAfter = 15_000;

/** One reconcile of a Fleet that is not being deleted. */
export async function reconcileFleet(
  scope: FleetScope,
  stores: FleetStores,
): Promise<Requeue | undefined> {
  try {
    const wakeAt =
      (await awaitOwner(scope)) ??
      (await adoptManifests(scope)) ??
      (await resumeRollout(scope, stores)) ??
      (await advance(scope, stores));
    return wakeAt < Infinity ? { requeueAfter: Math.max(wakeAt - Date.now(), 1) } : undefined;
  } catch (error) {
    throwIfAborted(scope.signal);
    if (isRace(error)) throw error;
    const stalled = hasCode(error, "InvalidInput");
    const reason = stalled ? "InvalidInput" : "Retrying";
    await scope.report({ state: "Error", reason, message: messageOf(error), stalled });
    return stalled ? undefined : { requeueAfter: retryAfter };
  }
}

/** If the Fleet must not begin because its own owner is stale, returns when to look again. */
async function awaitOwner(scope: FleetScope): Promise<number | undefined> {
  const hold = await holdForStaleOwner(scope.hub.cluster.client, scope.fleet, scope.signal);
  if (!hold) return undefined;
  await scope.report(hold);
  return Date.now() + retryAfter;
}

/** Takes the rollout as far as it may go now, and returns when to look again. */
async function advance(scope: FleetScope, stores: FleetStores): Promise<number> {
  const { fleet, write, signal } = scope;
  const { suspend } = fleet.spec;
  const { checkpoint } = fleet.status?.revision ? await stores.checkpoints.read(fleet, signal) : {};
  const given = Object.entries(checkpoint?.clusters ?? {});
  const revisions: History = {
    ...(await stores.revisions[suspend ? "stored" : "current"](fleet, checkpoint, signal)),
    given: new Map(given.flatMap(([cluster, id]) => (id ? [[cluster, id]] : []))),
  };
  const { problem, checkAt = Infinity } = revisions;
  const { survey, plan } = await confirmedPlan(scope, revisions).catch(async (error: unknown) => {
    await restrainManifests(scope);
    throw error;
  });
  const { departures } = survey;
  const save = async (clusters: Checkpoint["clusters"]): Promise<void> => {
    if (!scope.fleet.status?.revision) return;
    const known = { revisions: revisions.all, manifests: scope.ownedManifests() };
    const next = nextCheckpoint(scope.fleet, checkpoint, clusters, known);
    await stores.checkpoints.save(scope.fleet, next, signal);
    await write.nameCheckpoint();
  };
  const counts = countsOf(survey, plan?.states);
  const unpinned: StatusSummary = {
    state: "Error",
    reason: "SourceUnavailable",
    message: "",
    ...problem,
  };
  if (suspend || departures.hold || !plan) {
    await restrainManifests(scope);
    const { hold, status } = departures;
    const held = hold && ({ state: "Warning", ...hold, stalled: true } as const);
    const verdict = verdictFields(fleet, suspend ? suspended : (held ?? unpinned));
    const rollout = { fleetUID: fleet.metadata.uid, soakingSince: undefined, departures: status };
    await write.status({ ...counts, ...verdict, ...handledFields(fleet), rollout });
    await save({ ...checkpoint?.clusters, ...revisionsHeldBy(scope.ownedManifests()) });
    await settleOwnerReferences(scope);
    return checkAt;
  }

  const progress = progressFields(fleet, revisions, survey, plan);
  const verdict = problem ? unpinned : verdictOn(fleet, survey, plan, progress.rollout?.rejection);
  const reported = verdictFields(fleet, withDepartures(verdict, departures));
  const status = { ...counts, ...progress, ...reported, ...handledFields(fleet) };
  const targets = survey.members.map(
    ({ cluster }, at) => [cluster.name, plan.decision.targets[at] ?? null] as const,
  );
  const clusters = { ...revisionsHeldBy(departures.waiting), ...Object.fromEntries(targets) };
  const dismissals = departures.due.length + departures.renamed.length;
  const storesFirst = movesOn(fleet, revisions, plan) || dismissals > 0;
  if (storesFirst) await write.status(status);
  if (scope.fleet === fleet && plan.writes.length + dismissals > 0) await write.confirm();
  if (storesFirst || plan.writes.length > 0) await save(clusters);
  await runAll([
    ...plan.writes.map((it) => () => write.manifest(it, checkpoint?.clusterUids)),
    ...plan.unmarked.map((manifest) => () => write.mark(manifest)),
    ...[...survey.deleting, ...departures.waiting].map((it) => () => write.restrain(it)),
    ...departures.due.map((manifest) => () => write.dismiss(manifest)),
    ...departures.renamed.map((it) => () => write.dismiss(it, { keepSet: true })),
  ]);
  await write.status(status);
  await save(clusters);
  await settleOwnerReferences(scope);
  await deleteUnusedRevisions(scope, Object.values(clusters));
  return Math.min(checkAt, plan.decision.wakeAt ?? Infinity, departures.dueAt ?? Infinity);
}

/** The caches may suggest a step that matters, but only the server's own word decides it. */
async function confirmedPlan(
  scope: FleetScope,
  revisions: History,
): Promise<{ survey: FleetSnapshot; plan?: MemberPlan }> {
  const { fleet, signal } = scope;
  const { client } = scope.hub.cluster;
  const { namespace } = fleet.metadata;
  const cached = planRollout(scope, revisions, scope.clusters);
  const { survey, plan } = cached;
  if (!plan || fleet.spec.suspend || survey.departures.hold) return cached;
  const starts = plan.writes.some(({ revision }) => revision !== revisions.lastGood?.id);
  const advances = starts || movesOn(fleet, revisions, plan) || isReconcileRequested(fleet);
  // Every write marks its cluster as selected, which a stale label on its Secret must not cause.
  const { due, renamed } = survey.departures;
  const edits = plan.writes.length + plan.unmarked.length + due.length + renamed.length;
  if (!advances && edits === 0) return cached;

  const options = { namespace, signal };
  const witnesses = survey.members.filter(
    (_, at) => advances && (plan.states[at] === "ready" || plan.states[at] === "failed"),
  );
  const live = await pLimit(requestsAtOnce).map(witnesses, async ({ name }) => {
    const found: ObjectHead | undefined = await client.find(manifestKind, { ...options, name });
    return [name, found as Manifest | undefined] as const;
  });
  const selection = { ...options, labelSelector: clusterLabel, metadataOnly: true };
  return planRollout(
    scope,
    revisions,
    (await client.list("Secret", selection)).items,
    new Map(live),
  );
}

function planRollout(
  scope: FleetScope,
  { newest, lastGood, all, given }: History,
  secrets: readonly ObjectHead[],
  live = new Map<string, Manifest | undefined>(),
): { survey: FleetSnapshot; plan?: MemberPlan } {
  const { fleet, hub } = scope;
  const { namespace } = fleet.metadata;
  const owned = scope.ownedManifests();
  const named = (name: string): Manifest | undefined =>
    live.has(name) ? live.get(name) : hub.manifests.get({ namespace, name });
  const now = Date.now();
  const survey = snapshotFleet(fleet, secrets, owned, named, now);
  if (!newest) return { survey };
  const templates = new Map(all.map((it) => [it.id, it.template]));
  const progress = progressOf(fleet, newest.id, lastGood?.id);
  return { survey, plan: planMembers(fleet, survey, progress, templates, given, now) };
}

/** Whether the plan changes what must be stored before any Manifest is written. */
function movesOn(
  { status }: Fleet,
  { newest }: Revisions,
  { decision: { progress } }: MemberPlan,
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
