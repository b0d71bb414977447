// Reconciles a live resource's set: resolves its objects, runs hooks, and applies or reports drift.
import { collectChanges, type Changes } from "../../apply/changes.js";
import { leaves } from "../../apply/delete/delete-step.js";
import { isMarkedNoWait } from "../../apply/input/annotations.js";
import { isOnHold, refuseHeld } from "../../apply/plan/skip-annotation.js";
import type { Run } from "../../apply/run.js";
import { requireStatus } from "../../apply/wait/not-healthy.js";
import { conditionOf } from "../../health/conditions.js";
import { writes } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import { crdKind } from "../../objects/kinds.js";
import { count, someOf } from "../../objects/phrases.js";
import { executePlan, type RunResult } from "../../sets/execute-plan.js";
import { fromPlain } from "../../sets/inventory/inventory.js";
import { isSameManagedBy, recordManagedBy } from "../../sets/inventory/managed-by.js";
import type { ApplyOptions } from "../../sets/options.js";
import { planSet } from "../../sets/plan/plan-set.js";
import { diffOf, type SetPlan } from "../../sets/plan/set-plan.js";
import type { StatusSummary } from "../status/status.js";
import {
  isChange,
  maxListed,
  summaryOfDrift,
  summaryOfReadiness,
  summaryOfSuccess,
} from "../status/summaries.js";
import { firstHold, type HookContext, type WatchedRef } from "./options.js";
import {
  runOptionsOf,
  type Digests,
  type ReconcileResult,
  type ReconcileScope,
} from "./reconcile-scope.js";
import { changesSource, digestsOf, revisionStateOf, type Preview } from "./revision.js";

/** A reconcile that takes longer writes an early status, and yields its worker. */
export const slowReconcile = 2000;
/** On a busy server every reconcile is slow, and extra status writes would add to the load. */
const verySlowReconcile = 10_000;

export async function syncSet(scope: ReconcileScope): Promise<ReconcileResult> {
  const { resource, options, settings, cluster, set, managedBy, knownRevision, signal } = scope;
  const { status, metadata } = resource;
  const watched: WatchedRef[] = [];
  const warnings: string[] = [];
  /** The result so far, which a slow reconcile reports early. */
  const result: ReconcileResult = { watched, warnings };

  const withPlan = async <R>(
    context: HookContext,
    isPreview: boolean,
    use: (run: Run, plan: SetPlan, options: ApplyOptions) => Promise<R>,
  ): Promise<R> => {
    const planOptions = { ...(await applyOptionsOf(scope, context)), isPreview };
    return set.withRun(planOptions, async (run) => {
      const plan = await planSet(run, set.identity, context.objects, planOptions);
      warnings.push(...plan.warnings);
      result.inventory = fromPlain(plan.intent);
      result.objects = plan.basis?.inventory.members.length;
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
      const preview = await withPlan(context(), true, async (run, plan) => ({
        plan,
        ...(await diffOf(run, plan)),
      }));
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
    if (drift && !isSameManagedBy(drift.plan.basis?.inventory, drift.plan.intent))
      await set.withRun({ signal }, (run) => recordManagedBy(run, set.identity, managedBy, true));
    if (drift?.entries.some(writes)) return summaryOfDrift(drift.entries.filter(writes));

    const hooks = context();
    const { error, ...outcome } =
      drift && !drift.entries.some(isChange)
        ? await checkHealth(scope, drift)
        : await withPlan(hooks, false, async (run, plan, { reconcile }) => {
            result.objects = plan.intent.members.length;
            const executed = await executePlan(run, plan, { onStale: "replan", reconcile });
            warnings.push(...executed.warnings);
            return resultOfRun(executed);
          });
    Object.assign(result, outcome, { complete: !error });
    if (error && !(outcome.applied && error.code === "NotHealthy")) throw error;

    // An unhealthy set is the likelier cause of a hook's failure.
    const hold = await firstHold(options.postRun, resource, hooks).catch((failure: unknown) => {
      throw error ?? failure;
    });
    if (error) throw error;
    if (hold) return { state: "Processing", ...hold };
    const readiness = await options.readyCheck?.(resource, hooks);
    return summaryOfReadiness(readiness) ?? summaryOfSuccess(outcome.changes ?? [], objects.length);
  };

  // A stale observedGeneration already shows that work is pending.
  const isObserved = metadata.generation === status?.observedGeneration;
  const delay = scope.startedAt + (isObserved ? slowReconcile : verySlowReconcile) - Date.now();
  const announce = (): void => {
    if (!result.isNewRevision || status?.attempt) return;
    const message = "is being applied";
    void scope.announce({ state: "Processing", reason: "Progressing", message }, { ...result });
  };
  const timer = setTimeout(announce, Math.max(0, delay));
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

type SetRunResult = ReconcileResult & Pick<Changes, "error">;

function resultOfRun(result: RunResult): SetRunResult {
  const { plan, reached, inventory, entries: changes } = result;
  const wrote = plan.needsLock && reached !== "plan";
  const objects = wrote ? inventory.members.size : plan.basis?.inventory.members.length;
  const applied = reached === "wait" || reached === "prune";
  return { inventory, objects, changes, wrote, applied, error: withBlockedChanges(result) };
}

/** Adds to a run's error the changes that it never reached, since every retry stops there too. */
function withBlockedChanges({ error, plan, entries }: RunResult): KeelsonError | undefined {
  if (!error || !["ObjectsFailed", "NotHealthy", "Refused"].includes(error.code)) return error;
  const reached = new Set(entries.map(idOf));
  const line = (what: string, planned: ObjectRef[]): string[] => {
    const refs = planned.filter((ref) => !reached.has(idOf(ref)));
    const heading = `meanwhile ${count(refs.length, "object")} cannot be ${what}`;
    return refs.length > 0 ? [`${heading}: ${someOf(refs, maxListed)}`] : [];
  };
  const unwritten = plan.steps.filter(writes).map((it) => it.desired.ref);
  const unpruned = plan.prune.filter((it) => it.action && leaves(it)).map((it) => it.item.ref);
  const lines = [...line("applied or repaired", unwritten), ...line("pruned", unpruned)];
  const { code, message, object, retryable } = error;
  const details = { object, retryable, cause: error };
  return new KeelsonError(code, [message, ...lines].join("\n"), details);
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
      (it) => (it.action === "unchanged" || isOnHold(it)) && !isMarkedNoWait(it.desired.object),
    );
    const awaited = new Set(steps.map(({ desired }) => desired.id));
    const members = entries.filter((entry) => awaited.has(idOf(entry)));
    requireStatus({ signal }, members, "Current");
  });
  return { changes, applied: true, error };
}

async function applyOptionsOf(scope: ReconcileScope, context: HookContext): Promise<ApplyOptions> {
  const { resource, settings, options, isFullCheck, forgetApplied } = scope;
  const { wait, createNamespace, adopt, recreate, deleteData, maxDeletes, drift } = settings;
  const { moduleCrd } = options;
  const name = typeof moduleCrd === "function" ? await moduleCrd(resource, context) : moduleCrd;
  // If the controller stops halfway, a return to the last revision must not be taken for drift.
  const beforeWriting = context.isNewRevision && drift === "Report" ? forgetApplied : undefined;
  return {
    ...runOptionsOf(scope, beforeWriting),
    ...{ wait, createNamespace, adopt, recreate, deleteData, maxDeletes },
    verify: isFullCheck,
    protect: name ? [{ ...crdKind, name }] : [],
  };
}
