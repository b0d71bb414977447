import { refuseHeld } from "../../apply/plan/skip-annotation.js";
import { requireAll } from "../../apply/wait/not-healthy.js";
import { conditionOf } from "../../health/conditions.js";
import type { Plan, PlanEntry, RunEvent } from "../../objects/change-set.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { idOf } from "../../objects/identity.js";
import { crdKind } from "../../objects/kinds.js";
import { isSameClaim } from "../../sets/inventory/managed-by.js";
import type { ApplyOptions } from "../../sets/options.js";
import type { Reconciled, StatusSummary } from "../status/status.js";
import { isChange, isWritten, verdictOfDrift, verdictOfSuccess } from "../status/summaries.js";
import type { HookContext } from "./options.js";
import { firstHold, hookContextOf, runOptionsOf, type ReconcileScope } from "./reconcile-scope.js";
import { changesSource, digestsOf, revisionStateOf, type RevisionState } from "./revision.js";

/** Makes the cluster equal to a living resource's objects. */
export async function converge<T extends Reconciled>(
  scope: ReconcileScope<T>,
): Promise<StatusSummary> {
  const { resource, options, settings, knownRevision, signal, found } = scope;
  found.phase = "source";
  const spec = await options.resolveSpec(resource, { signal, knownRevision });
  const { objects } = spec;
  const digests = digestsOf(spec, scope.cluster.client.scheme);
  found.spec = { ...digests, redact: spec.redact?.bind(spec) };
  for (const warning of spec.warnings ?? []) found.warnings.add(warning);

  found.phase = "apply";
  // The run below may never get to say that the set is kept again.
  if (conditionOf(resource, "Ready")?.reason === "Suspended")
    await scope.set.recordManagedBy(scope.managedBy, { signal });
  const known = revisionStateOf(digests, resource.status, scope.appliedSecretDigest);
  found.isNewRevision = known !== "Applied";
  let reportOnly = settings.drift === "Report" && known !== "Unapplied";
  if (reportOnly && found.isNewRevision) {
    // Hooks must know whether the revision is new, but a plan may fail until they have run.
    const plan = await planUnlessNew(scope, objects, known).catch(() => "failed");
    reportOnly = plan !== undefined;
  }
  const early = await firstHold(options.preRun, resource, hookContextOf(scope, objects));
  if (early) return { state: "Processing", ...early };

  const plan = reportOnly ? await planUnlessNew(scope, objects, known) : undefined;
  if (plan && !isSameClaim(found.planned?.stored, found.inventory))
    await scope.set.recordManagedBy(scope.managedBy, { signal, planned: true });
  if (plan?.entries.some(isWritten)) return verdictOfDrift(plan.entries.filter(isWritten));

  const context = hookContextOf(scope, objects);
  const isSettled = plan && !plan.entries.some(isChange);
  const run = isSettled
    ? requireHealth(scope, plan)
    : scope.set.apply(objects, await applyOptionsOf(scope, context));
  const unhealthy = await run.then(
    () => undefined,
    (error: unknown): KeelsonError => {
      if (hasCode(error, "NotHealthy") && found.applied) return error;
      throw error;
    },
  );
  found.applied = true;
  found.complete = !unhealthy;
  // While the set is not healthy, that is the likelier cause of what a hook runs into.
  const late = await firstHold(options.postRun, resource, context).catch((error: unknown) => {
    throw unhealthy ?? error;
  });
  if (unhealthy) throw unhealthy;
  if (late) return { state: "Processing", ...late };

  const { state = "Ready", message = "" } = (await options.readyCheck?.(resource, context)) ?? {};
  if (state === "Ready") return verdictOfSuccess(found.changes, objects.length);
  const reason = { Processing: "Progressing", Warning: "Degraded", Error: "NotHealthy" }[state];
  return { state, reason, message, stalled: state === "Error" };
}

/** The plan that shows the drift, or undefined if it shows a new revision, which is to be applied. */
async function planUnlessNew<T extends Reconciled>(
  scope: ReconcileScope<T>,
  objects: readonly object[],
  state: RevisionState,
): Promise<Plan | undefined> {
  const { set, found } = scope;
  const policy = await applyOptionsOf(scope, hookContextOf(scope, objects));
  const onEvent = (event: RunEvent): void => {
    if (event.type === "warning") policy.onEvent?.(event);
  };
  const plan = await set.plan(objects, { ...policy, onEvent }).catch(async (error: unknown) => {
    // Applying a new revision may cure what its plan ran into.
    const partial = error instanceof KeelsonError && found.planned && error.changes;
    if (partial && (await changesSource(scope, state, partial.entries))) return undefined;
    throw error;
  });
  found.isNewRevision = !plan || (await changesSource(scope, state, plan.entries));
  return found.isNewRevision ? undefined : plan;
}

/** The end of a run that has nothing to write, without the risk of repairing what drifts just now. */
async function requireHealth<T extends Reconciled>(
  scope: ReconcileScope<T>,
  plan: Plan,
): Promise<void> {
  const { set, settings, signal, found } = scope;
  found.applied = true;
  found.changes = plan.entries;
  refuseHeld(plan.entries);
  if (settings.wait === false) return;
  const { entries } = await set.status({ signal, nonBlocking: true });
  const isOnHold = (entry: PlanEntry): boolean =>
    entry.reason === "Skip" && !found.inventory?.members.get(idOf(entry))?.skip;
  const counted = plan.entries.filter((it) => it.action === "unchanged" || isOnHold(it)).map(idOf);
  const awaited = new Set(counted.filter((id) => !found.inventory?.members.get(id)?.unawaited));
  const members = entries.filter((entry) => awaited.has(idOf(entry)));
  requireAll({ timedOut: false, signal }, members, "Current");
}

async function applyOptionsOf<T extends Reconciled>(
  scope: ReconcileScope<T>,
  context: HookContext,
): Promise<ApplyOptions> {
  const { wait, createNamespace, adopt, recreate, deleteData, maxDeletes } = scope.settings;
  const { moduleCrd } = scope.options;
  const name =
    typeof moduleCrd === "function" ? await moduleCrd(scope.resource, context) : moduleCrd;
  const run = runOptionsOf(scope);
  run.reconcile.beforeWriting = async () => {
    scope.found.writing = true;
    // Should the controller stop halfway, a return to the last revision must not pass for drift.
    if (context.isNewRevision && scope.settings.drift === "Report") await scope.forgetApplied();
  };
  return {
    ...run,
    wait,
    createNamespace,
    adopt,
    recreate,
    deleteData,
    maxDeletes,
    verify: scope.full,
    protect: name ? [{ ...crdKind, name }] : [],
  };
}
