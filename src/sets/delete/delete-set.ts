// Deletes a whole set: plans a step for each member, and executes them under the lock.
import { collectChanges, entryOf, reported, type Changes } from "../../apply/changes.js";
import {
  cascadeEntriesOf,
  deleteEntriesOf,
  deleteFailures,
  leaves,
  type DeleteStep,
} from "../../apply/delete/delete-step.js";
import { executeDeletes } from "../../apply/delete/execute-deletes.js";
import { planDeletes, type DeleteContext, type Guard } from "../../apply/delete/plan-deletes.js";
import type { Ordered } from "../../apply/input/order.js";
import type { Run } from "../../apply/run.js";
import { isCrd, isCustom, isNamespace } from "../../objects/kinds.js";
import { readInventory, versionOf, type Stored } from "../inventory/inventory-secret.js";
import { byId, type Inventory, type Member } from "../inventory/inventory.js";
import { knownMembers } from "../inventory/known-members.js";
import { awaitUnlocked, Lock } from "../inventory/lock.js";
import { managerToRecord } from "../inventory/managed-by.js";
import { findMembers } from "../inventory/recovery.js";
import type { DeleteOptions } from "../options.js";
import { isSetNamespace } from "../plan/set-namespace.js";
import { guardedDeletion, orphanDeletion, type Staying } from "../prune/prune-guards.js";
import { withVolumeClaims } from "../prune/volume-claims.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";
import { refuseNamesakes } from "./other-namespaces.js";
import { outsideInstances } from "./outside-instances.js";

/** Plain data, of the same steps as a prune. */
interface DeletePlan {
  stored: Stored | undefined;
  inventory: Inventory;
  steps: DeleteStep<Member>[];
  /** The instances of the set's CRDs that are outside the set, and are deleted first. */
  instances: Ordered[];
}

/** The inventory is deleted last. It stays while it lists something that a later `delete` can remove. */
export async function deleteSet(
  run: Run,
  set: SetIdentity,
  options: DeleteOptions & { isNamespaceImplied?: boolean },
): Promise<Changes & { inventory?: Inventory }> {
  let current: (() => Inventory) | undefined;
  const changes = await collectChanges([], async (add) => {
    for (;;) {
      const plan = await planDeletion(run, set, options);
      if (!plan) {
        if (options.isNamespaceImplied) await refuseNamesakes(run, set);
        return run.emit({ type: "warning", message: noSuchSet(set) });
      }
      const { stored, inventory, steps, instances } = plan;
      let done: DeleteStep<Member>[] = [];
      let isDeleted = false;
      current = () => inventoryAfter(inventory, done, isDeleted);
      add(deleteFailures(run, steps));
      if (options.dryRun || (!stored && !steps.some(leaves))) {
        const message = "outside the set";
        add(
          reported(
            run,
            instances.map(({ ref }) => entryOf(ref, "deleted", { message })),
          ),
        );
        return void add(
          reported(run, [...deleteEntriesOf(run, steps), ...steps.flatMap(cascadeEntriesOf)]),
        );
      }

      await options.reconcile?.managedBy?.confirm();

      const lock = new Lock(run, set, stored && versionOf(stored), current);
      if (!(await lock.acquire())) continue;
      // A lost inventory is written first, and the run starts over from it.
      if (!stored) {
        await lock.release();
        continue;
      }
      return lock.whileHeld(async () => {
        const members = [...inventory.members.values()];
        run.emit({ type: "phase", phase: "delete", total: instances.length + members.length });
        // The instances go first, while their operator still runs.
        const unguarded = { run, guards: [], deleteData: true };
        add(await executeDeletes(unguarded, instances, { awaitLast: true }));
        const context = { ...deleteContextOf(run, set, stored, members, options), planned: steps };
        const [home, others] = splitNamespace(set, members);
        const deleted = await executeDeletes(context, others, { awaitLast: true });
        done = deleted.steps;
        add(deleted);
        // The inventory outlives every member: it goes once its Namespace is terminating, or with it.
        const finish = async (last: readonly DeleteStep<Member>[]): Promise<void> => {
          isDeleted = [...done, ...last].some(awaitsLaterDelete);
          if (!isDeleted) await lock.deleteInventory();
        };
        const last = await executeDeletes(context, home, {
          awaitLast: true,
          known: done,
          beforeWait: finish,
        });
        done = last.steps;
        add(last);
        if (home.length === 0) await finish([]);
      });
    }
  });
  return { ...changes, inventory: current?.() };
}

/** Undefined if there is no such set. */
async function planDeletion(
  run: Run,
  set: SetIdentity,
  options: DeleteOptions,
): Promise<DeletePlan | undefined> {
  let stored = await readInventory(run, set);
  if (!options.dryRun) stored = await awaitUnlocked(run, set, stored);
  await managerToRecord(run, set, stored?.inventory, options);
  const inventory = await inventoryToDelete(run, set, stored, options);
  if (!inventory) return undefined;
  const members = [...inventory.members.values()];
  run.emit({ type: "phase", phase: "plan", total: members.length });
  const context = deleteContextOf(run, set, stored, members, options, new Map());
  const [home, others] = splitNamespace(set, members);
  const steps = await planDeletes(context, home, await planDeletes(context, others));
  const isChecked = !options.orphan && !steps.some(({ action }) => action === "failed");
  const instances = isChecked ? await outsideInstances(run, steps, options) : [];
  return { stored, inventory, steps, instances };
}

/** The set's own Namespace, if it is a member, and the other members. */
function splitNamespace(set: SetIdentity, members: readonly Member[]): [Member[], Member[]] {
  const isHome = ({ ref }: Member): boolean => isSetNamespace(set, ref);
  return [members.filter(isHome), members.filter((member) => !isHome(member))];
}

/** The inventory with the workloads' data added, or rebuilt if it is lost. Undefined if there is no set. */
async function inventoryToDelete(
  run: Run,
  set: SetIdentity,
  stored: Stored | undefined,
  { orphan }: DeleteOptions,
): Promise<Inventory | undefined> {
  const members = stored
    ? await knownMembers(run, set, { stored, seen: new Map() }, [])
    : byId(await findMembers(run, set, []));
  if (!stored && members.size === 0) return undefined;
  const departing = orphan ? [] : [...members.values()];
  const withData = await withVolumeClaims(run, set, members, { departing, steps: [] });
  return { group: run.owner.group, ...stored?.inventory, members: withData };
}

function deleteContextOf(
  run: Run,
  set: SetIdentity,
  stored: Stored | undefined,
  members: readonly Member[],
  options: DeleteOptions,
  planned?: Staying["planned"],
): DeleteContext<Member> {
  if (options.orphan) return orphanDeletion(run, set);
  const context = guardedDeletion(run, set, members, options, {
    refs: [],
    uids: new Set(),
    planned,
  });
  const holdsInventory: Guard<Member> = (_, { ref }, { decided }) =>
    isSetNamespace(set, ref) && decided.some(awaitsLaterDelete)
      ? { action: "kept", reason: "InUse", message: "it holds the inventory of what was kept" }
      : undefined;
  const alsoGoing = stored ? [stored.secret] : [];
  return { ...context, guards: [...context.guards, holdsInventory], alsoGoing };
}

/** A Namespace or CRD that is in use stays for something else's sake, which may be for good. */
function awaitsLaterDelete({ item: { ref }, action, reason }: DeleteStep<Member>): boolean {
  return action === "kept" && !(reason === "InUse" && (isNamespace(ref) || isCrd(ref)));
}

/** With `isDeleted`, nothing manages the set any more, and a later run may delete its members freely. */
function inventoryAfter(
  inventory: Inventory,
  done: readonly DeleteStep<Member>[],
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
