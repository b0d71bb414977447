// Deletes a whole set: plans a step for each member, and executes them under the lock.
import {
  collectChanges,
  emitChanges,
  entryOf,
  type AddChanges,
  type Changes,
} from "../../apply/changes.js";
import {
  cascadeEntriesOf,
  deleteEntriesOf,
  deleteFailures,
  leaves,
} from "../../apply/delete/delete-step.js";
import { executeDeletes } from "../../apply/delete/execute-deletes.js";
import { planDeletes, type DeleteContext, type Guard } from "../../apply/delete/plan-deletes.js";
import { settleRefusals } from "../../apply/delete/refused-deletes.js";
import type { Ordered } from "../../apply/input/order.js";
import type { Run } from "../../apply/run.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import type { ObjectRef } from "../../objects/identity.js";
import { isCrd, isCustom, isNamespace } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { deleteRevisionSecrets, listRevisionSecrets } from "../history/revision-secrets.js";
import { hookOwnerOf } from "../hooks/hook-object.js";
import { HookRunner } from "../hooks/hook-runner.js";
import { hookEntryOf, hookFailures, planHooks, type HookStep } from "../hooks/plan-hooks.js";
import { readInventory, type Stored } from "../inventory/inventory-secret.js";
import { byId, type Inventory, type Member, type MemberStep } from "../inventory/inventory.js";
import { awaitUnlocked, Lock } from "../inventory/lock.js";
import { managedByToRecord } from "../inventory/managed-by.js";
import { findMembers, knownMembers } from "../inventory/recovery.js";
import type { DeleteOptions, Policy } from "../options.js";
import { refuseIfElsewhere } from "../other-namespaces.js";
import { isSetNamespace } from "../plan/set-namespace.js";
import { guardedDeletion, orphanDeletion, type Staying } from "../prune/prune-guards.js";
import { withVolumeClaims } from "../prune/volume-claims.js";
import type { Approval } from "../saved-plan/approval.js";
import { refuseStaleDeletion, withinApproval } from "../saved-plan/approved-deletions.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";
import { deleteHooksOf, withAdviceToSkip, type DeleteHooks } from "./delete-hooks.js";
import { outsideInstances } from "./outside-instances.js";
import { listReleaseSecrets } from "./release-secrets.js";

/** What a project adds to the deletion of one of its sets. */
export interface Deleting extends DeleteOptions, Pick<Policy, "handsOver" | "protect"> {
  isNamespaceImplied?: boolean;
  /** What other sets delete first. */
  alsoGoing?: readonly KubeObject[];
  /** What a saved plan shows. Nothing else is deleted. */
  approval?: Approval;
}

export interface DeletePlan {
  stored: Stored | undefined;
  inventory: Inventory;
  steps: MemberStep[];
  /** From `outsideInstances`. They are deleted first. */
  instances: Ordered[];
  hooks: DeleteHooks;
  hookSteps: HookStep[];
  /** The Secrets of the history. */
  revisions: KubeObject[];
  /** Those of the Helm release that the set took over. An orphaned set may go back to Helm. */
  released: KubeObject[];
}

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

/** Undefined if there is no such set. A lost inventory is rebuilt from the members' labels. */
export async function planDeletion(
  run: Run,
  set: SetIdentity,
  options: Deleting,
): Promise<DeletePlan | undefined> {
  let stored = await readInventory(run, set);
  if (!options.dryRun) stored = await awaitUnlocked(run, set, stored);
  const managedBy = await managedByToRecord(run, set, stored?.inventory, options);
  const known = stored ? await knownMembers(run, set, stored) : byId(await findMembers(run, set));
  if (!stored && known.size === 0) return undefined;
  const departing = [...known.values()].filter(
    ({ id }) => !options.orphan && !options.handsOver?.[id],
  );
  const members = await withVolumeClaims(run, set, known, {
    departing,
    steps: [],
    deleteData: options.deleteData,
  });
  const inventory = {
    group: run.owner.group,
    ...(!stored && managedBy),
    ...stored?.inventory,
    planId: options.approval?.id,
    members,
  };

  run.emit({ type: "phase", phase: "plan", total: members.size });
  const [hooks, revisions, released] = await Promise.all([
    deleteHooksOf(run, set, stored, options),
    listRevisionSecrets(run, set, inventory.history?.records),
    inventory.history?.release && !options.orphan ? listReleaseSecrets(run, set) : [],
  ]);
  const hookSteps = await planHooks(
    run,
    hookOwnerOf(set, inventory, options),
    hooks.objects,
    hooks.progress,
  );
  const found = { stored, inventory, revisions, released };
  const context = deleteContextOf(run, set, found, options, new Map());
  const [namespace, others] = splitNamespace(set, inventory);
  const planned = await planDeletes(context, namespace, await planDeletes(context, others));
  const steps = await settleRefusals(run, planned);
  const isChecked = !options.orphan && !steps.some(({ action }) => action === "failed");
  const instances = isChecked ? await outsideInstances(run, steps, options) : [];
  return { ...found, steps, instances, hooks, hookSteps };
}

export function refusalOfDeletion(run: Run, { steps, hookSteps }: DeletePlan): Changes {
  const failed = deleteFailures(run, steps);
  return failed.error ? failed : hookFailures(run, hookSteps);
}

export function plannedEntriesOf(
  run: Run,
  { steps, instances, hookSteps }: DeletePlan,
): ChangeEntry[] {
  return instances
    .map(({ ref }) => entryOf(ref, "deleted", { message: "outside the set" }))
    .concat(deleteEntriesOf(run, steps), steps.flatMap(cascadeEntriesOf))
    .concat(hookSteps.map(({ ref, events }) => hookEntryOf(ref, events)));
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

function splitNamespace(set: SetIdentity, { members }: Inventory): [Member[], Member[]] {
  const all = [...members.values()];
  const own = all.filter(({ ref }) => isSetNamespace(set, ref));
  return [own, all.filter((member) => !own.includes(member))];
}

function deleteContextOf(
  run: Run,
  set: SetIdentity,
  {
    stored,
    inventory,
    revisions,
    released,
  }: Pick<DeletePlan, "stored" | "inventory" | "revisions" | "released">,
  options: Deleting,
  planned?: Staying["planned"],
): DeleteContext<Member> {
  if (options.orphan) return orphanDeletion(run, set);
  const staying = { refs: [], uids: new Set<string>(), planned };
  const context = guardedDeletion(run, set, inventory.members, options, staying);
  const holdsInventory: Guard<Member> = (_, { ref }, { decided }) =>
    isSetNamespace(set, ref) && decided.some(awaitsLaterDelete)
      ? { action: "kept", reason: "InUse", message: "it holds the inventory of what was kept" }
      : undefined;
  const alsoGoing = [
    ...(stored ? [stored.secret] : []),
    ...revisions,
    ...released,
    ...(options.alsoGoing ?? []),
  ];
  const { approval } = options;
  const lastGuards =
    approval && !planned ? [withinApproval(approval, context.lastGuards)] : context.lastGuards;
  return { ...context, guards: [...context.guards, holdsInventory], lastGuards, alsoGoing };
}

/**
 * A Namespace or CRD that is in use is kept for other objects, perhaps for ever, so no later `delete`
 * is due. Nor could this user's next one remove the user's own rights.
 */
function awaitsLaterDelete({ item: { ref }, action, reason }: MemberStep): boolean {
  if (reason === "Lockout") return false;
  return action === "kept" && !(reason === "InUse" && (isNamespace(ref) || isCrd(ref)));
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
