// Reconciles a live resource's set: resolves its objects, runs hooks, and applies or reports drift.
import { collectChanges } from "../../apply/changes.js";
import { isOnHold, refuseHeld } from "../../apply/plan/skip-annotation.js";
import { requireStatus } from "../../apply/wait/not-healthy.js";
import { conditionOf } from "../../health/conditions.js";
import { writes } from "../../objects/change-set.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { idOf } from "../../objects/identity.js";
import { isManifest } from "../../objects/kinds.js";
import { isSameManagedBy, recordManagedBy } from "../../sets/inventory/managed-by.js";
import { isObjectSource } from "../../sources/object-source.js";
import { isObserved, type StatusSummary } from "../status/status.js";
import {
  isChange,
  summaryOfDrift,
  summaryOfReadiness,
  summaryOfSuccess,
} from "../status/summaries.js";
import { call, firstHold } from "./hooks.js";
import { maskLiveSecrets } from "./live-secrets.js";
import { loadSpec, resolve } from "./load-spec.js";
import type { Digests, ReconcileResult, ReconcileScope } from "./reconcile-scope.js";
import { changesSource, digestsOf, revisionStateOf, type Preview } from "./revision.js";
import { SetRunner, type ResultSoFar, type SetRunResult } from "./set-runner.js";
import { sizeOf } from "./source-budget.js";
import type { SourceReads } from "./source-reads.js";
import { repairFromStored } from "./stored-repair.js";

/** A reconcile that takes longer writes an early status, and yields its worker. */
export const slowReconcile = 2000;
/** On a busy server every reconcile is slow, and extra status writes would add to the load. */
const verySlowReconcile = 10_000;

export const beingApplied: StatusSummary = {
  state: "Processing",
  reason: "Progressing",
  message: "is being applied",
};

export async function syncSet(scope: ReconcileScope, reads: SourceReads): Promise<ReconcileResult> {
  const { resource, set, knownFailure, signal } = scope;
  if (knownFailure) return repairFromStored(scope, knownFailure);
  /** The result so far, which a slow reconcile reports early. */
  const result: ResultSoFar = { watched: [], warnings: [], watchedByResolver: [] };
  result.setName = set.name;

  // A stale observedGeneration already shows that work is pending.
  const slow = isObserved(resource) ? slowReconcile : verySlowReconcile;
  const delay = scope.startedAt + slow - Date.now();
  const announce = (): void => {
    if (!result.isNewRevision || resource.status?.attempt) return;
    // Each retry on a cluster that stalls would otherwise hold its Fleet's waves again.
    if (isObserved(resource) && conditionOf(resource, "Ready")?.reason === "Unreachable") return;
    void scope.announce(beingApplied, { ...result });
  };
  const timer = setTimeout(announce, Math.max(0, delay));
  let runner: SetRunner | undefined;
  // An operator's resolver may fail in order to stop all writes. A Manifest's only reads its source.
  let readsSource = isManifest(resource);
  try {
    const resolved = await resolve(scope, set, result.watchedByResolver);
    readsSource ||= isObjectSource(resolved.objects);
    const spec = await loadSpec(resolved, reads, scope);
    if (scope.memory?.ask(spec.chart ? undefined : sizeOf(spec.objects)) === false)
      return { isDeferred: true };
    const digests = digestsOf(spec, scope);
    result.spec = { ...digests, title: spec.title };
    result.redact = spec.redact?.bind(spec);
    result.warnings.push(...(spec.warnings ?? []));
    runner = new SetRunner(scope, spec, result);
    result.summary = await sync(scope, runner, digests, result);
  } catch (error) {
    result.failure = { phase: !runner || runner.hasBadSource ? "source" : "apply", error };
  } finally {
    clearTimeout(timer);
  }
  const { events, conditions } = scope.draft;
  const says = result.warnings.length > 0 || [...events, ...conditions].some((it) => it.message);
  if (says || result.summary?.state !== "Ready") await maskLiveSecrets(scope, result.inventory);
  const { failure, spec, redact, warnings, watchedByResolver } = result;
  const isInvalid = !runner?.plan && hasCode(failure?.error, "InvalidInput", "UnknownKind");
  const hasNothing =
    failure?.phase === "source" || isInvalid || (runner?.hasRendered && isRefused(result));
  if (!hasNothing || !readsSource || signal.aborted) return result;
  const repaired = await repairFromStored(scope, { failure, spec, redact, warnings });
  return { ...repaired, watchedByResolver };
}

/** A render that is refused is not stored, and would be made again for every event of a member. */
function isRefused({ failure, changes = [] }: ReconcileResult): boolean {
  const error = failure?.error;
  const lasts = error instanceof KeelsonError && !error.retryable;
  return lasts && !hasCode(error, "Conflict", "NotHealthy") && !changes.some(isChange);
}

async function sync(
  scope: ReconcileScope,
  runner: SetRunner,
  digests: Digests,
  result: ResultSoFar,
): Promise<StatusSummary> {
  const { resource, options, settings, set, managedBy, signal } = scope;
  // The run below may fail before it records that the set is managed again.
  if (conditionOf(resource, "Ready")?.reason === "Suspended")
    await set.withRun({ signal }, (run) => recordManagedBy(run, set.identity, managedBy));
  const state = revisionStateOf(digests, resource.status, scope.appliedSecretDigest);
  result.isNewRevision = state !== "Applied";

  /** Undefined if the plan shows a new revision, which is applied whatever the drift policy. */
  const planDrift = async (): Promise<Preview | undefined> => {
    const preview = await runner.preview();
    const isNewRevision = !preview || (await changesSource(scope, { ...digests, state }, preview));
    // Applying a new revision may fix the plan's failure.
    if (preview?.error && !isNewRevision) throw preview.error;
    result.isNewRevision = isNewRevision;
    return isNewRevision ? undefined : preview;
  };
  let reportsDrift = settings.drift === "Report" && state !== "Unapplied";
  // Hooks must know whether the revision is new, but a plan may fail until they have run.
  if (reportsDrift && state !== "Applied")
    reportsDrift = await planDrift().then(Boolean, () => true);
  if (runner.givenObjects) await options.checkObjects?.(resource, runner.context());
  const preRunHold = await firstHold(options.preRun, scope, runner.context());
  if (preRunHold) return { state: "Processing", ...preRunHold };

  const drift = reportsDrift ? await planDrift() : undefined;
  if (drift && !isSameManagedBy(drift.plan.basis?.inventory, drift.plan.intent))
    await set.withRun({ signal }, (run) => recordManagedBy(run, set.identity, managedBy, true));
  if (drift?.entries.some(writes)) return summaryOfDrift(drift.entries.filter(writes));

  const { error, ...outcome } =
    drift && !drift.entries.some(isChange) ? await checkHealth(scope, drift) : await runner.apply();
  Object.assign(result, outcome, { complete: !error });
  if (error && !(outcome.applied && error.code === "NotHealthy")) throw error;

  const context = runner.context();
  // An unhealthy set is the likelier cause of a hook's failure.
  const hold = await firstHold(options.postRun, scope, context).catch((failure: unknown) => {
    throw error ?? failure;
  });
  if (error) throw error;
  if (hold) return { state: "Processing", ...hold };
  const verdict =
    options.readyCheck && summaryOfReadiness(await call(options.readyCheck, scope, context));
  const members = runner.plan?.steps.length ?? 0;
  return verdict ?? summaryOfSuccess(outcome.changes ?? [], members);
}

/** Checks health without applying, so that drift since the plan is not repaired. */
async function checkHealth(
  { set, settings, signal }: ReconcileScope,
  { plan, entries: changes }: Preview,
): Promise<SetRunResult> {
  const { error } = await collectChanges([], async () => {
    refuseHeld(changes);
    if (settings.wait === false) return;
    const { entries } = await set.status({ signal, nonBlocking: true });
    const steps = plan.steps.filter(
      (it) => (it.action === "unchanged" || isOnHold(it)) && !it.desired.unawaited,
    );
    const awaited = new Set(steps.map(({ desired }) => desired.id));
    const members = entries.filter((entry) => awaited.has(idOf(entry)));
    requireStatus({ signal }, members, "Current");
  });
  return { changes, applied: true, error };
}
