// The options and results of a reconcile's runs: a diff, an apply, or only a health check.
import { collectChanges, type Changes } from "../../apply/changes.js";
import { leaves } from "../../apply/delete/delete-step.js";
import { asksNotToBeAwaited } from "../../apply/input/annotations.js";
import type { Ordered } from "../../apply/input/order.js";
import { isOnHold, refuseHeld } from "../../apply/plan/skip-annotation.js";
import type { Run } from "../../apply/run.js";
import { requireAll } from "../../apply/wait/not-healthy.js";
import { writes, type PlanEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf } from "../../objects/identity.js";
import { crdKind } from "../../objects/kinds.js";
import { count, someOf } from "../../objects/phrases.js";
import type { RunResult } from "../../sets/execute-plan.js";
import { fromPlain } from "../../sets/inventory/inventory.js";
import type { ApplyOptions } from "../../sets/options.js";
import { diffOf, type SetPlan } from "../../sets/plan/set-plan.js";
import type { Reconciled } from "../status/status.js";
import { maxListed } from "../status/summaries.js";
import type { HookContext } from "./options.js";
import { runOptionsOf, type ReconcileResult, type ReconcileScope } from "./reconcile-scope.js";

export interface Preview extends Changes {
  plan: SetPlan;
  entries: PlanEntry[];
}

type SetRunResult = ReconcileResult & Pick<Changes, "error">;

export async function previewOf(run: Run, plan: SetPlan): Promise<Preview> {
  return { plan, ...(await diffOf(run, plan)) };
}

export function resultOfPlan({ basis, intent }: SetPlan): ReconcileResult {
  return { inventory: fromPlain(intent), objects: basis?.inventory.members.length };
}

export function resultOfRun(result: RunResult): SetRunResult {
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
  const line = (what: string, planned: Ordered[]): string[] => {
    const refs = planned.filter(({ id }) => !reached.has(id)).map(({ ref }) => ref);
    const heading = `meanwhile ${count(refs.length, "object")} cannot be ${what}`;
    return refs.length > 0 ? [`${heading}: ${someOf(refs, maxListed)}`] : [];
  };
  const unwritten = plan.steps.filter(writes).map(({ desired }) => desired);
  const unpruned = plan.prune.filter((it) => it.action && leaves(it)).map(({ item }) => item);
  const lines = [...line("applied or repaired", unwritten), ...line("pruned", unpruned)];
  const { code, message, object, retryable } = error;
  const details = { object, retryable, cause: error };
  return new KeelsonError(code, [message, ...lines].join("\n"), details);
}

/** Checks health without applying, so that drift since the plan is not repaired. */
export async function checkHealth<T extends Reconciled>(
  { set, settings, signal }: ReconcileScope<T>,
  { plan, entries: changes }: Preview,
): Promise<SetRunResult> {
  const { error } = await collectChanges([], async () => {
    refuseHeld(changes);
    if (settings.wait === false) return;
    const { entries } = await set.status({ signal, nonBlocking: true });
    const steps = plan.steps.filter(
      (it) => (it.action === "unchanged" || isOnHold(it)) && !asksNotToBeAwaited(it.desired.object),
    );
    const awaited = new Set(steps.map(({ desired }) => desired.id));
    const members = entries.filter((entry) => awaited.has(idOf(entry)));
    requireAll({ signal }, members, "Current");
  });
  return { changes, applied: true, error };
}

export async function applyOptionsOf<T extends Reconciled>(
  scope: ReconcileScope<T>,
  context: HookContext,
): Promise<ApplyOptions> {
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
