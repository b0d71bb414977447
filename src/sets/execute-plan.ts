// Executes a set's plan: takes the lock, stores the intent, applies, waits for health, and prunes.
import { collectChanges, emitChanges, type AddChanges, type Changes } from "../apply/changes.js";
import type { ApplyStep } from "../apply/plan/apply-step.js";
import { refuseHeld } from "../apply/plan/skip-annotation.js";
import { withWarnings, type Run } from "../apply/run.js";
import { awaitSteps } from "../apply/wait/await-steps.js";
import { applySteps, type ApplyContext } from "../apply/write/apply-steps.js";
import { withStoredChecks } from "../health/stored-checks.js";
import { InventoryBuilder } from "./inventory/inventory-builder.js";
import { byId, fromPlain, type Inventory } from "./inventory/inventory.js";
import { Lock } from "./inventory/lock.js";
import type { ApplyOptions, ReconcileHooks } from "./options.js";
import { stepContextOf } from "./plan/ownership.js";
import { replan } from "./plan/plan-set.js";
import { createSetNamespace, isSetNamespace } from "./plan/set-namespace.js";
import { hookEntriesOf, refusalOf, type SetPlan } from "./plan/set-plan.js";
import { refuseStalePlan, staleError, unshownIn } from "./plan/stale-plan.js";
import { withBlockers } from "./prune/blockers.js";
import { executePrune } from "./prune/execute-prune.js";

export interface ExecuteOptions extends Pick<ApplyOptions, "reconcile"> {
  /**
   * What to do where the cluster has changed since the plan was made. `replan` plans again and goes
   * on, and is for a plan of this same run. `fail` makes no change that the plan does not show.
   */
  onStale: "replan" | "fail";
}

/** Returned after a failure too. */
export interface RunResult extends Changes {
  /** The given plan, or the one that replaced it. */
  plan: SetPlan;
  /** The phase in which the run ended. In `plan`, it had not begun to write. */
  reached: "plan" | "apply" | "wait" | "prune";
  inventory: Inventory;
  /** Those since the given plan was made. */
  warnings: string[];
}

/** `inventory` is absent, and no member is written, if the Secret changed before it was locked. */
type Attempt = Changes & Pick<RunResult, "reached"> & { inventory?: Inventory };

export function executePlan(
  given: Run,
  first: SetPlan,
  { onStale, reconcile }: ExecuteOptions,
): Promise<RunResult> {
  const saved = onStale === "fail" ? first : undefined;
  let plan = first;
  let last: Attempt | undefined;
  const order = first.steps.map(({ desired }) => desired);
  return withWarnings({ ...given, owner: first.owner }, async (run) => {
    const changes = await collectChanges(order, async (add) => {
      add(refusalOf(run, plan));
      if (saved) {
        const healthChecker = await withStoredChecks(run.healthChecker, saved.intent.healthChecks);
        run = { ...run, healthChecker };
      } else if (!plan.isPreview) add((last = await attempt(run, plan, reconcile)));
      while (!last?.inventory) {
        plan = await replan(run, plan, reconcile);
        add(refusalOf(run, plan));
        if (saved) refuseStalePlan(saved, plan);
        add((last = await attempt(run, plan, reconcile, saved)));
      }
    });
    const { reached = "plan", inventory = fromPlain(plan.intent) } = last ?? {};
    return { ...changes, plan, reached, inventory };
  });
}

async function attempt(
  run: Run,
  plan: SetPlan,
  reconcile: ReconcileHooks | undefined,
  saved?: SetPlan,
): Promise<Attempt> {
  const { set, needsLock } = plan;
  const builder = new InventoryBuilder(plan, { ...plan.intent, planId: saved?.id });
  const lock = new Lock(run, set, plan.basis, () => builder.build());
  const context = applyContextOf(run, plan, reconcile, builder, saved);
  let reached: RunResult["reached"] = "plan";
  let isStale = false;

  const applyAndPrune = async (add: AddChanges, steps: readonly ApplyStep[]): Promise<void> => {
    reached = "apply";
    run.emit({ type: "phase", phase: "apply", total: steps.filter((it) => !it.isApplied).length });
    const beforeWrite = async (step: ApplyStep): Promise<void> => {
      await context.beforeWrite?.(step);
      if (builder.amendIntent(step)) await lock.save();
    };
    const applied = await applySteps({ ...context, beforeWrite }, steps);
    let hasNewHealth = builder.recordHealth(applied.entries);
    add(applied);
    add(emitChanges(run, hookEntriesOf(plan)));
    refuseHeld(applied.entries);
    try {
      if (plan.policy.wait !== false) {
        // A wait may be long, and is the likeliest time to be killed.
        if (needsLock && !run.nonBlocking) await lock.save();
        reached = "wait";
        const health = await awaitSteps(context, applied);
        if (builder.recordHealth(health.entries)) hasNewHealth = true;
        add(health);
      }
    } finally {
      // Unless a Job's outcome is stored, its TTL will erase it.
      if (hasNewHealth && !needsLock && !run.signal.aborted) await lock.saveOnce();
    }
    reached = "prune";
    // An object whose scope was assumed may turn out to be a former member.
    const ids = new Set(
      applied.steps.filter((it) => it.isApplied).map(({ desired }) => desired.id),
    );
    const prune = plan.prune.filter(({ item }) => !ids.has(item.id));
    const pruned = await executePrune(run, { ...plan, prune }, builder.build().members, {
      isStrict: !!saved,
    });
    builder.recordPrune(pruned.steps);
    add(pruned);
  };

  const changes = await collectChanges([], async (add) => {
    let { steps } = plan;
    if (!needsLock) return applyAndPrune(add, steps);
    await reconcile?.managedBy?.confirm();
    await reconcile?.beforeWriting?.();
    reached = "apply";
    // Only the set's own Namespace is created before the inventory.
    const own = steps.filter(
      (it) => it.action === "created" && isSetNamespace(set, it.desired.ref),
    );
    if (own.length > 0) ({ steps } = add(await applySteps(context, steps, own)));
    if (plan.createsNamespace) await createSetNamespace(run, set);
    isStale = !(await lock.acquire());
    if (!isStale) await lock.whileHeld(() => applyAndPrune(add, steps));
  });
  return { ...changes, reached, inventory: isStale ? undefined : builder.build() };
}

function applyContextOf(
  run: Run,
  { set, basis, policy, steps, prune, mustWork }: SetPlan,
  reconcile: ReconcileHooks | undefined,
  builder: InventoryBuilder,
  saved: SetPlan | undefined,
): ApplyContext {
  const desired = steps.map((step) => step.desired);
  const members = byId(basis?.inventory.members ?? []);
  const isUnshown = saved && unshownIn(saved);
  return {
    ...stepContextOf(run, set, desired, members, { ...policy, reconcile }),
    planned: steps,
    mustWork: new Set(mustWork),
    pruned: new Set(prune.filter(({ action }) => action === "deleted").map(({ item }) => item.id)),
    pinsUpdates: !!saved,
    beforeWrite: (step) =>
      isUnshown?.(step) ? Promise.reject(staleError([step.desired.ref])) : Promise.resolve(),
    onApplied: (step) => builder.recordApplied(step),
    onCrdState: (live) => builder.recordVersion(live),
    explain: (failed) => withBlockers(run, failed, prune),
  };
}
