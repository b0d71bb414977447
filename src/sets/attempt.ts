// One attempt at a plan: stores the revision and the intent under the lock, runs the first hooks,
// applies, waits for health, runs the last hooks, and prunes.
import { collectChanges, emitChanges, type AddChanges, type Changes } from "../apply/changes.js";
import { listLive } from "../apply/live/live-state.js";
import { idsOf, type ApplyStep } from "../apply/plan/apply-step.js";
import { refuseHeld } from "../apply/plan/skip-annotation.js";
import type { Run } from "../apply/run.js";
import { awaitSteps } from "../apply/wait/await-steps.js";
import { applySteps, type ApplyContext } from "../apply/write/apply-steps.js";
import { replaceStuckPods } from "../apply/write/stuck-pods.js";
import type { ObjectRef } from "../objects/identity.js";
import {
  isUnderWay,
  mayMove,
  remainingPrune,
  stepsBeforeHooks,
  stepsBeforeInventory,
  withMovedReplanned,
  withWaitingHooks,
} from "./attempt-rules.js";
import { relabelRelease } from "./charts/helm-release.js";
import { HistoryWriter } from "./history/history-writer.js";
import { hookOwnerOf } from "./hooks/hook-object.js";
import { HookRunner } from "./hooks/hook-runner.js";
import { InventoryBuilder } from "./inventory/inventory-builder.js";
import { byId, type Inventory } from "./inventory/inventory.js";
import { Lock } from "./inventory/lock.js";
import { stepContextOf } from "./plan/ownership.js";
import { createSetNamespace } from "./plan/set-namespace.js";
import { leftOutEntriesOf, type SetPlan } from "./plan/set-plan.js";
import { withBlockers } from "./prune/blockers.js";
import { executePrune } from "./prune/execute-prune.js";
import type { ReconcileHooks } from "./reconcile-hooks.js";
import type { Approval } from "./saved-plan/approval.js";
import { staleError, unshownWrite } from "./saved-plan/stale-plan.js";

export type Phase = "plan" | "apply" | "wait" | "prune";

export interface Attempt extends Changes {
  reached: Phase;
  /** Absent, and no member is written, if the Secret changed before it was locked. */
  inventory?: Inventory;
  awaitedHook?: ObjectRef;
}

export async function attempt(
  run: Run,
  plan: SetPlan,
  reconcile: ReconcileHooks | undefined,
  approval?: Approval,
): Promise<Attempt> {
  const { set, needsLock, policy, input } = plan;
  const builder = new InventoryBuilder(plan, { ...plan.intent, planId: approval?.id });
  const writer = new HistoryWriter(run, plan);
  const inventory = (): Inventory => ({ ...builder.build(), history: writer.history });
  const lock = new Lock(run, set, plan.basis, inventory);
  const unlocked = applyContextOf(run, plan, reconcile, builder, approval);
  const context: ApplyContext = {
    ...unlocked,
    async beforeWrite(step) {
      await unlocked.beforeWrite?.(step);
      if (builder.amendIntent(step)) await lock.save();
    },
  };
  const hooks = new HookRunner(
    {
      ...hookOwnerOf(set, { members: idsOf(plan.steps), history: writer.history }, policy),
      formerSets: plan.hookSteps.flatMap((it) => it.formerSet ?? []),
      ...{ run, objects: input.content.objects, hooks: input.hookObjects },
      deleteData: policy.deleteData,
      retries: reconcile?.isRequested ?? true,
      save: (progress) => (writer.recordHooks(progress), lock.save()),
    },
    writer.history?.hooks,
  );
  let reached: Phase = "plan";
  let isStale = false;
  /** Whether a run without the lock has learnt something that the cluster will not show later. */
  let mustSave = false;

  const applyAndPrune = async (add: AddChanges, steps: readonly ApplyStep[]): Promise<void> => {
    reached = "apply";
    writer.announce();
    run.emit({ type: "phase", phase: "apply", total: steps.filter((it) => !it.isApplied).length });
    if (writer.history?.release?.isListedByHelm) {
      await relabelRelease(run, set);
      writer.recordRelabelled();
    }
    if (hooks.isDue("pre-")) {
      const crds = stepsBeforeHooks(steps);
      if (crds.length > 0) ({ steps } = add(await applySteps(context, steps, crds)));
      add(await hooks.run("pre-"));
      steps = await afterHooks(run, plan, steps);
    }
    const applied = await applySteps(context, steps);
    mustSave = builder.recordHealth(applied.entries);
    if (writer.recordSecrets(applied.steps)) mustSave = true;
    add(applied);
    add(emitChanges(run, leftOutEntriesOf(plan)));
    refuseHeld(applied.entries);
    if (writer.isRollingBack) await replaceStuckPods(run, applied.steps);
    if (policy.wait !== false) {
      // A wait may be long, and is the likeliest time to be killed.
      if (needsLock && !run.nonBlocking) await lock.save();
      reached = "wait";
      const health = await awaitSteps(context, applied);
      if (builder.recordHealth(health.entries)) mustSave = true;
      add(hooks.isDue("post-install") ? withWaitingHooks(run, health) : health);
    }
    if (hooks.isDue("post-")) add(await hooks.run("post-"));
    reached = "prune";
    if (writer.recordOutcome(policy.wait === false ? "Applied" : "Healthy")) mustSave = true;
    const prune = remainingPrune(plan, applied.steps);
    const pruned = await executePrune(run, { ...plan, prune }, builder.build().members, approval);
    builder.recordPrune(pruned.steps);
    add(pruned);
  };
  const recordingFailure = (add: AddChanges, steps: readonly ApplyStep[]): Promise<void> =>
    applyAndPrune(add, steps).catch((error: unknown) => {
      if (!isUnderWay(run, error) && writer.recordOutcome("Failed")) mustSave = true;
      throw error;
    });

  const changes = await collectChanges([], async (add) => {
    let { steps } = plan;
    if (!needsLock) {
      return recordingFailure(add, steps).finally(async () => {
        if (mustSave && !run.signal.aborted && (await lock.saveOnce()))
          await writer.deleteDropped();
      });
    }
    await reconcile?.managedBy?.confirm();
    await reconcile?.beforeWriting?.();
    reached = "apply";
    const own = stepsBeforeInventory(set, steps);
    if (own.length > 0) ({ steps } = add(await applySteps(unlocked, steps, own)));
    if (plan.createsNamespace) await createSetNamespace(run, set);
    isStale = !(await writer.storeWith(() => lock.acquire(), reconcile));
    if (isStale) return;
    const deleting = writer.deleteDropped();
    await lock.whileHeld(() => recordingFailure(add, steps).finally(() => deleting));
    await writer.deleteDropped();
  });
  const awaitedHook = hooks.awaited;
  return { ...changes, reached, inventory: isStale ? undefined : inventory(), awaitedHook };
}

/** A hook may have changed or deleted a member, or taken long enough for others to. */
async function afterHooks(
  run: Run,
  { set }: SetPlan,
  steps: readonly ApplyStep[],
): Promise<ApplyStep[]> {
  const refs = steps.filter(mayMove).map(({ desired }) => desired.ref);
  return withMovedReplanned(steps, await listLive(run, refs, set.labels));
}

function applyContextOf(
  run: Run,
  { set, basis, policy, steps, prune, mustWork }: SetPlan,
  reconcile: ReconcileHooks | undefined,
  builder: InventoryBuilder,
  approval: Approval | undefined,
): ApplyContext {
  const desired = steps.map((step) => step.desired);
  const members = byId(basis?.inventory.members ?? []);
  return {
    ...stepContextOf(run, set, desired, members, { ...policy, reconcile }),
    planned: steps,
    mustWork: new Set(mustWork),
    pruned: new Set(prune.filter(({ action }) => action === "deleted").map(({ item }) => item.id)),
    pinsUpdates: !!approval,
    beforeWrite(step) {
      const { id, ref } = step.desired;
      const message = approval && unshownWrite(run, approval, step, approval.steps[id]);
      return message ? Promise.reject(staleError([{ ref, message }], true)) : Promise.resolve();
    },
    onApplied: (step) => builder.recordApplied(step),
    onCrdState: (live) => builder.recordVersion(live),
    explain: (failed) => withBlockers(run, failed, prune),
  };
}
