// Executes a set's plan: takes the lock, stores the intent, applies, waits for health, and prunes.
import { collectChanges, reported, type Changes } from "../apply/changes.js";
import type { ApplyStep } from "../apply/plan/apply-step.js";
import { refuseHeld } from "../apply/plan/skip-annotation.js";
import { collectingWarnings, type Run } from "../apply/run.js";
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

/** It is returned after a failure too. */
export interface RunResult extends Changes {
  /** The plan that was executed: the given one, or the one that replaced it. */
  plan: SetPlan;
  /** The phase in which the run ended. In `plan`, it had not begun to write. */
  reached: "plan" | "apply" | "wait" | "prune";
  inventory: Inventory;
  /** Those of planning, and those of executing. */
  warnings: string[];
}

type Attempt = Omit<RunResult, "plan" | "warnings"> & { isStale: boolean };

export async function executePlan(
  given: Run,
  first: SetPlan,
  options: ExecuteOptions,
): Promise<RunResult> {
  const warnings = [...first.warnings];
  const run = { ...collectingWarnings(given, warnings), owner: first.owner };
  const saved = options.onStale === "fail" ? first : undefined;
  let plan = first;
  let last: Attempt | undefined;
  const order = first.steps.map(({ desired }) => desired);
  const changes = await collectChanges(order, async (add) => {
    if (saved)
      run.healthChecker = await withStoredChecks(run.healthChecker, saved.intent.healthChecks);
    add(refusalOf(run, plan));
    if (!saved && !plan.isPreview) add((last = await attempt(run, plan, options)));
    while (last?.isStale ?? true) {
      plan = await replan(run, plan, options.reconcile);
      add(refusalOf(run, plan));
      if (saved) refuseStalePlan(saved, plan);
      add((last = await attempt(run, plan, options, saved)));
    }
  });
  const { reached = "plan", inventory = fromPlain(plan.intent) } = last ?? {};
  return { ...changes, plan, reached, inventory, warnings };
}

/** The result is stale, with no member written, if the inventory changed before it was locked. */
async function attempt(
  run: Run,
  plan: SetPlan,
  { reconcile }: ExecuteOptions,
  saved?: SetPlan,
): Promise<Attempt> {
  const { set, basis, policy, prune } = plan;
  const builder = new InventoryBuilder(plan, plan.intent);
  const lock = new Lock(run, set, basis, () => builder.build());
  const context = applyContextOf(run, plan, reconcile, builder, saved);
  let reached: RunResult["reached"] = "plan";
  let isStale = false;

  const changes = await collectChanges([], async (add) => {
    let { steps } = plan;
    const applyAndPrune = async (): Promise<void> => {
      reached = "apply";
      run.emit({
        type: "phase",
        phase: "apply",
        total: steps.filter((it) => !it.isApplied).length,
      });
      const beforeWrite = async (step: ApplyStep): Promise<void> => {
        await context.beforeWrite?.(step);
        // A write that the stored intent does not cover, as after a conflict, is stored first.
        if (builder.covers(step)) return;
        builder.recordIntent(step);
        await lock.save();
      };
      const applied = await applySteps({ ...context, beforeWrite }, steps);
      builder.recordHealth(applied.entries);
      add(applied);
      add(reported(run, hookEntriesOf(plan)));
      refuseHeld(applied.entries);
      if (policy.wait !== false) {
        // A wait may be long, and is the likeliest time to be killed.
        if (plan.needsLock && !run.nonBlocking) await lock.save();
        reached = "wait";
        const health = await awaitSteps(context, applied);
        // Unless a Job's outcome is stored, its TTL will erase it.
        const isNews = builder.recordHealth(health.entries) && !run.signal.aborted;
        if (isNews && !plan.needsLock && (await lock.acquire())) await lock.release();
        add(health);
      }
      reached = "prune";
      const members = builder.build().members;
      const pruned = await executePrune(run, plan, members, { isStrict: !!saved });
      builder.recordPrune(pruned.steps);
      add(pruned);
    };

    if (!plan.needsLock) return applyAndPrune();
    await reconcile?.managedBy?.confirm();
    await reconcile?.beforeWriting?.();
    reached = "apply";
    // The set's own Namespace is the one thing that is created before the inventory.
    const own = steps.filter(
      (it) => it.action === "created" && isSetNamespace(set, it.desired.ref),
    );
    if (own.length > 0) ({ steps } = add(await applySteps(context, steps, own)));
    if (plan.createsNamespace) await createSetNamespace(run, set);
    isStale = !(await lock.acquire());
    if (!isStale) await lock.whileHeld(applyAndPrune);
  });
  return { ...changes, reached, inventory: builder.build(), isStale };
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
