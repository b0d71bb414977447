// Deletes a whole set: executes the plan of its deletion under the lock.
import { collectChanges, emitChanges, type AddChanges, type Changes } from "../../apply/changes.js";
import { leaves } from "../../apply/delete/delete-step.js";
import { executeDeletes } from "../../apply/delete/execute-deletes.js";
import type { Run } from "../../apply/run.js";
import type { ObjectRef } from "../../objects/identity.js";
import { isCustom } from "../../objects/kinds.js";
import { deleteRevisionSecrets } from "../history/revision-secrets.js";
import { hookOwnerOf } from "../hooks/hook-object.js";
import { HookRunner } from "../hooks/hook-runner.js";
import type { Inventory, MemberStep } from "../inventory/inventory.js";
import { Lock } from "../inventory/lock.js";
import { refuseIfElsewhere } from "../other-namespaces.js";
import { refuseStaleDeletion } from "../saved-plan/approved-deletions.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";
import { withAdviceToSkip } from "./delete-hooks.js";
import {
  awaitsLaterDelete,
  deleteContextOf,
  planDeletion,
  plannedEntriesOf,
  refusalOfDeletion,
  splitNamespace,
  type DeletePlan,
  type Deleting,
} from "./plan-deletion.js";

type Deletion = Changes & { inventory?: Inventory; awaitedHook?: ObjectRef };

/** The inventory is deleted last. It stays while it lists something that a later `delete` can remove. */
export async function deleteSet(run: Run, set: SetIdentity, options: Deleting): Promise<Deletion> {
  let inventory: Inventory | undefined;
  let awaitedHook: ObjectRef | undefined;
  const changes = await collectChanges([], async (add) => {
    for (;;) {
      const plan = await planDeletion(run, set, options);
      if (!plan) {
        if (options.isNamespaceImplied) await refuseIfElsewhere(run, set);
        return run.emit({ type: "warning", message: noSuchSet(set) });
      }
      inventory = plan.inventory;
      if (options.approval) refuseStaleDeletion(set, options.approval, plan, true);
      add(refusalOfDeletion(run, plan));
      if (options.dryRun || (!plan.stored && !plan.steps.some(leaves)))
        return void add(emitChanges(run, plannedEntriesOf(run, plan)));
      await options.reconcile?.managedBy?.confirm();
      const result = await executeDeletion(run, set, plan, options);
      if (!result) continue;
      ({ inventory, awaitedHook } = result);
      return void add(result);
    }
  });
  return { ...changes, inventory, awaitedHook };
}

/** Undefined, with nothing deleted, if the run must plan again. */
async function executeDeletion(
  run: Run,
  set: SetIdentity,
  plan: DeletePlan,
  options: Deleting,
): Promise<Deletion | undefined> {
  const {
    stored,
    inventory,
    steps,
    instances,
    hooks: { objects, progress },
  } = plan;
  let { history } = inventory;
  let done: MemberStep[] = [];
  let isDeleted = false;
  const current = (): Inventory => inventoryAfter({ ...inventory, history }, done, isDeleted);
  const lock = new Lock(run, set, stored?.secret.metadata, current);
  // A lost inventory is written first, and the run starts over from it.
  if (!stored) return void (await lock.saveOnce());
  if (!(await lock.acquire())) return undefined;

  const hooks = new HookRunner(
    {
      ...hookOwnerOf(set, inventory, options),
      ...{ run, objects, hooks: objects, deleteData: options.deleteData },
      retries: options.reconcile?.isRequested ?? true,
      save(deleteHooks = { id: "", events: [] }) {
        history &&= { ...history, deleteHooks };
        return lock.save();
      },
    },
    progress,
  );
  // The inventory outlives every member: it goes once its Namespace is terminating, or with it.
  const finish = async (last: readonly MemberStep[]): Promise<void> => {
    done = [...done, ...last.map((step) => ({ ...step, hasLeft: false }))];
    isDeleted = done.some(awaitsLaterDelete);
    if (!isDeleted) await lock.deleteInventory();
  };
  const deleteAll = async (add: AddChanges): Promise<void> => {
    run.emit({ type: "phase", phase: "delete", total: instances.length + inventory.members.size });
    add(withAdviceToSkip(run, await hooks.run("pre-")));
    // The instances' operator must still be running.
    const wait = { awaitLast: true };
    add(await executeDeletes({ run, guards: [], deleteData: true }, instances, wait));
    const context = { ...deleteContextOf(run, set, plan, options), planned: steps };
    const [namespace, others] = splitNamespace(set, inventory);
    const deleted = await executeDeletes(context, others, wait);
    done = deleted.steps;
    add(deleted);
    add(withAdviceToSkip(run, await hooks.run("post-")));
    // Only the history shows that the set took a release over.
    await deleteRevisionSecrets(run, plan.released);
    // A run that finishes this one must not look for the hooks in a revision that is gone.
    history = undefined;
    if (objects.length > 0) await lock.save();
    await deleteRevisionSecrets(run, plan.revisions);
    if (namespace.length === 0) return finish([]);
    add(await executeDeletes(context, namespace, { ...wait, known: done, beforeWait: finish }));
  };
  const changes = await collectChanges([], (add) => lock.whileHeld(() => deleteAll(add)));
  return { ...changes, inventory: current(), awaitedHook: hooks.awaited };
}

/** With `isDeleted`, nothing manages the set any more, and a later run may delete its members freely. */
function inventoryAfter(
  inventory: Inventory,
  done: readonly MemberStep[],
  isDeleted: boolean,
): Inventory {
  const members = new Map(inventory.members);
  for (const { item, live, reason, hasLeft } of done) {
    // A released object stays listed, or a run that finishes this one would take it for a foreign
    // one. In a kept Namespace its annotation says enough, but not as an instance of a CRD.
    const isDropped = reason === "Keep" ? isDeleted && !isCustom(item.ref) : hasLeft;
    const left = { of: 0, allowed: true } as const;
    if (isDropped) members.delete(item.id);
    else if (isDeleted) members.set(item.id, { ...item, uid: live?.metadata.uid, left });
  }
  return { ...inventory, members, ...(isDeleted && { deleted: true, claimant: undefined }) };
}
