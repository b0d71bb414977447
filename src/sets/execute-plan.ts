// Executes a set's plan, and plans again for as long as another run gets in before the lock is taken.
import { collectChanges, type Changes } from "../apply/changes.js";
import { withWarnings, type Run } from "../apply/run.js";
import { withStoredChecks } from "../health/stored-checks.js";
import type { ChangeEntry } from "../objects/change-set.js";
import { idOf, type ObjectRef } from "../objects/identity.js";
import { attempt, type Attempt, type Phase } from "./attempt.js";
import { fromPlain, type Inventory } from "./inventory/inventory.js";
import type { ApplyOptions } from "./options.js";
import { replan } from "./plan/plan-set.js";
import { refusalOf, type SetPlan } from "./plan/set-plan.js";
import { refuseStalePlan } from "./plan/stale-plan.js";

export interface ExecuteOptions extends Pick<ApplyOptions, "reconcile"> {
  /**
   * What to do where the cluster has changed since the plan was made. `replan` plans again and goes
   * on, and is for a plan of this same run. `fail` makes no change that the plan does not show.
   */
  onStale: "replan" | "fail";
  /** Plans from the input again. A chart and a rollback need that, as they depend on the history. */
  planAgain?: () => Promise<SetPlan>;
}

/** Returned after a failure too. */
export interface RunResult extends Changes {
  /** The given plan, or the one that replaced it. */
  plan: SetPlan;
  /** The phase in which the run ended. In `plan`, it had not begun to write. */
  reached: Phase;
  inventory: Inventory;
  /** Those since the given plan was made. */
  warnings: string[];
  /** The hook that the run ended on, unfinished or failed. */
  awaitedHook?: ObjectRef;
}

export function executePlan(
  given: Run,
  first: SetPlan,
  { onStale, reconcile, planAgain }: ExecuteOptions,
): Promise<RunResult> {
  const saved = onStale === "fail" ? first : undefined;
  let plan = first;
  let last: Attempt | undefined;
  const order = first.steps.map(({ desired }) => desired);
  // What the takeover of a Helm release adopted, its upgrade finds unchanged or configures.
  const adopted = new Set(
    first.adoption?.steps.flatMap((it) => (it.action === "adopted" ? it.desired.id : [])),
  );
  const withAdoption = (entry: ChangeEntry): ChangeEntry =>
    adopted.has(idOf(entry)) && ["unchanged", "configured"].includes(entry.action)
      ? { ...entry, action: "adopted" }
      : entry;
  return withWarnings({ ...given, owner: first.owner }, async (run) => {
    const changes = await collectChanges(order, async (add) => {
      add(refusalOf(run, plan));
      if (saved) {
        const healthChecker = await withStoredChecks(run.healthChecker, saved.intent.healthChecks);
        run = { ...run, healthChecker };
      }
      for (let isFresh = !saved && !plan.isPreview; ; isFresh = false) {
        if (!isFresh) {
          const { content, rollbackOf } = plan.input;
          const fromInput = (content.chart ?? rollbackOf) ? planAgain : undefined;
          plan = await (fromInput?.() ?? replan(run, plan, reconcile));
          add(refusalOf(run, plan));
          if (saved) refuseStalePlan(saved, plan);
        }
        last = await attempt(run, plan.adoption ?? plan, reconcile, saved);
        add({ ...last, entries: last.entries.map(withAdoption) });
        if (last.inventory && !plan.adoption) return;
      }
    });
    const { reached = "plan", inventory = fromPlain(plan.intent), awaitedHook } = last ?? {};
    return { ...changes, plan, reached, inventory, awaitedHook };
  });
}
