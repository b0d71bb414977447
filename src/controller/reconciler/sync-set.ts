// Reconciles a live resource's set: resolves its objects, runs hooks, and applies or reports drift.
import { collectingWarnings, type Run } from "../../apply/run.js";
import { conditionOf } from "../../health/conditions.js";
import { writes } from "../../objects/change-set.js";
import { executePlan } from "../../sets/execute-plan.js";
import { isSameManager, recordManagedBy } from "../../sets/inventory/managed-by.js";
import type { ApplyOptions } from "../../sets/options.js";
import { planSet } from "../../sets/plan/plan-set.js";
import type { SetPlan } from "../../sets/plan/set-plan.js";
import type { Reconciled, StatusSummary } from "../status/status.js";
import {
  isChange,
  summaryOfDrift,
  summaryOfReadiness,
  summaryOfSuccess,
} from "../status/summaries.js";
import type { HookContext, WatchedRef } from "./options.js";
import { firstHold, type ReconcileResult, type ReconcileScope } from "./reconcile-scope.js";
import { changesSource, digestsOf, revisionStateOf, type Digests } from "./revision.js";
import {
  applyOptionsOf,
  checkHealth,
  previewOf,
  resultOfPlan,
  resultOfRun,
  type Preview,
} from "./set-runs.js";

/** A reconcile that takes longer writes an early status, and yields its worker. */
export const slowReconcile = 2000;
/** On a busy server every reconcile is slow, and extra status writes would add to the load. */
const verySlowReconcile = 10_000;
const applying = {
  state: "Processing",
  reason: "Progressing",
  message: "is being applied",
} as const;

export async function syncSet<T extends Reconciled>(
  scope: ReconcileScope<T>,
): Promise<ReconcileResult> {
  const { resource, options, settings, cluster, set, managedBy, knownRevision, signal } = scope;
  const { status, metadata } = resource;
  const watched: WatchedRef[] = [];
  const warnings: string[] = [];
  /** The result so far. A failure returns it too, and a slow reconcile reports it early. */
  const result: ReconcileResult = { watched, warnings };

  const withPlan = async <R>(
    context: HookContext,
    isPreview: boolean,
    use: (run: Run, plan: SetPlan, options: ApplyOptions) => Promise<R>,
  ): Promise<R> => {
    const planOptions = { ...(await applyOptionsOf(scope, context)), isPreview };
    return set.withRun(planOptions, async (given) => {
      // A plan that rejects has no `warnings` to read.
      const run = collectingWarnings(given, warnings);
      const plan = await planSet(run, set.identity, context.objects, planOptions);
      Object.assign(result, resultOfPlan(plan));
      return use(run, plan, planOptions);
    });
  };

  const sync = async (objects: readonly object[], digests: Digests): Promise<StatusSummary> => {
    const context = (): HookContext => {
      const { isNewRevision = false } = result;
      return { cluster, objects, isNewRevision, signal, watch: (ref) => void watched.push(ref) };
    };
    // The run below may fail before it records that the set is managed again.
    if (conditionOf(resource, "Ready")?.reason === "Suspended")
      await set.withRun({ signal }, (run) => recordManagedBy(run, set.identity, managedBy));
    const state = revisionStateOf(digests, status, scope.appliedSecretDigest);
    result.isNewRevision = state !== "Applied";

    /** Undefined if the plan shows a new revision, which is applied whatever the drift policy. */
    const planDrift = async (): Promise<Preview | undefined> => {
      const preview = await withPlan(context(), true, previewOf);
      const isNewRevision = await changesSource(scope, { ...digests, state }, preview);
      // Applying a new revision may fix the plan's failure.
      if (preview.error && !isNewRevision) throw preview.error;
      result.isNewRevision = isNewRevision;
      return isNewRevision ? undefined : preview;
    };
    let reportsDrift = settings.drift === "Report" && state !== "Unapplied";
    // Hooks must know whether the revision is new, but a plan may fail until they have run.
    if (reportsDrift && state !== "Applied")
      reportsDrift = await planDrift().then(Boolean, () => true);
    const preRunHold = await firstHold(options.preRun, resource, context());
    if (preRunHold) return { state: "Processing", ...preRunHold };

    const drift = reportsDrift ? await planDrift() : undefined;
    if (drift && !isSameManager(drift.plan.basis?.inventory, drift.plan.intent))
      await set.withRun({ signal }, (run) => recordManagedBy(run, set.identity, managedBy, true));
    if (drift?.entries.some(writes)) return summaryOfDrift(drift.entries.filter(writes));

    const hooks = context();
    const { error, ...outcome } =
      drift && !drift.entries.some(isChange)
        ? await checkHealth(scope, drift)
        : await withPlan(hooks, false, async (run, plan, { reconcile }) => {
            result.objects = plan.intent.members.length;
            return resultOfRun(await executePlan(run, plan, { onStale: "replan", reconcile }));
          });
    Object.assign(result, outcome, { complete: !error });
    if (error && !(outcome.applied && error.code === "NotHealthy")) throw error;

    // An unhealthy set is the likelier cause of a hook's failure.
    const postRunHold = await firstHold(options.postRun, resource, hooks).catch(
      (failure: unknown) => {
        throw error ?? failure;
      },
    );
    if (error) throw error;
    if (postRunHold) return { state: "Processing", ...postRunHold };
    const readiness = await options.readyCheck?.(resource, hooks);
    return summaryOfReadiness(readiness) ?? summaryOfSuccess(outcome.changes ?? [], objects.length);
  };

  // A stale observedGeneration already shows that work is pending.
  const isObserved = metadata.generation === status?.observedGeneration;
  const timer = setTimeout(
    () => result.isNewRevision && !status?.attempt && void scope.announce(applying, result),
    Math.max(0, scope.startedAt + (isObserved ? slowReconcile : verySlowReconcile) - Date.now()),
  );
  try {
    const spec = await options.resolveSpec(resource, { signal, knownRevision });
    const digests = digestsOf(spec, cluster.client.scheme);
    result.spec = { ...digests, redact: spec.redact?.bind(spec) };
    warnings.push(...(spec.warnings ?? []));
    result.summary = await sync(spec.objects, digests);
  } catch (error) {
    result.failure = { phase: result.spec ? "apply" : "source", error };
  }
  clearTimeout(timer);
  return result;
}
