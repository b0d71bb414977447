import { DataGuards } from "../apply/delete/data-guards.js";
import {
  leaves,
  planRemoval,
  refuseFailures,
  remove,
  type DeleteStep,
  type Guard,
  type Removal,
} from "../apply/delete/delete-steps.js";
import { OwnerGraph } from "../apply/delete/owner-graph.js";
import { entriesTakenAlong } from "../apply/delete/taken-along.js";
import { namespaceId, type Ordered } from "../apply/input/order.js";
import { asRefusal, entryOf, problemsError, type Problem } from "../apply/problems.js";
import type { Run } from "../apply/run.js";
import { KeelsonError } from "../objects/errors.js";
import { idOf, refOf } from "../objects/identity.js";
import { isCrd, isCustom, isNamespace } from "../objects/kinds.js";
import { count, someOf } from "../objects/phrases.js";
import { readInventory, type Stored } from "./inventory/inventory-secret.js";
import type { Inventory, Member } from "./inventory/inventory.js";
import { knownMembers } from "./inventory/known-members.js";
import { awaitUnlocked, holding, Lock } from "./inventory/lock.js";
import { settleClaim } from "./inventory/managed-by.js";
import { refuseNamesakes } from "./inventory/namesakes.js";
import { findMembers } from "./inventory/recovery.js";
import type { DeleteOptions } from "./options.js";
import { orphanRemoval, pruneRemoval } from "./prune/prune-guards.js";
import { trackVolumeClaims } from "./prune/volume-claims.js";
import { noSuchSet, type SetIdentity } from "./set-identity.js";

/**
 * Deletes or releases every member, and then the inventory. That stays for as long as it lists
 * something that a later `delete` can remove, such as data.
 */
export async function deleteSet(
  run: Run,
  set: SetIdentity,
  options: DeleteOptions & { isNamespaceImplied?: boolean },
): Promise<void> {
  for (;;) {
    let stored = await readInventory(run, set);
    if (!options.dryRun) stored = await awaitUnlocked(run, set, stored);
    await settleClaim(run, set, stored?.inventory, options, "write");
    const inventory = await inventoryToDelete(run, set, stored, options);
    if (!inventory) {
      if (options.isNamespaceImplied) await refuseNamesakes(run, set);
      return run.emit({ type: "warning", message: noSuchSet(set) });
    }

    options.reconcile?.onInventory?.(inventory);
    const members = [...inventory.members.values()];
    const home = members.filter(({ id }) => id === namespaceId(set.namespace));
    const others = members.filter((member) => !home.includes(member));
    run.emit({ type: "phase", phase: "plan", total: members.length });
    const planning = removalOf(run, set, stored, members, options, "plan");
    const planned = await planRemoval(planning, home, await planRemoval(planning, others));
    refuseFailures(run, planned);
    const strangers = options.orphan ? [] : await strangersAmong(run, planned, options);

    if (options.dryRun || (!stored && !planned.some(leaves))) {
      for (const { ref } of strangers)
        run.record(entryOf(ref, "deleted", { message: "outside the set" }));
      for (const it of planned) if (it.action) run.record(entryOf(it.item.ref, it.action, it));
      for (const entry of planned.flatMap(entriesTakenAlong)) run.record(entry);
      return;
    }
    await options.reconcile?.managedBy?.confirm();
    const lock = await Lock.acquire(run, set, stored, inventory);
    // A lost inventory is written first, and the run starts over from it.
    if (!stored) await lock?.release(inventory);
    if (!stored || !lock) continue;

    return holding(lock, inventory, async () => {
      run.emit({ type: "phase", phase: "delete", total: strangers.length + members.length });
      // They go first, while their operator still runs.
      await remove({ run, guards: [], deleteData: true }, strangers, { awaitLast: true });

      const removal = { ...removalOf(run, set, stored, members, options, "write"), planned };
      const onLeft = ({ item, reason }: DeleteStep<Member>): void => {
        // A run that has to finish this one must not take what was released for a stranger.
        if (reason !== "Keep") inventory.members.delete(item.id);
      };
      const decided = await remove(removal, others, { awaitLast: true, onLeft });

      // The inventory outlives every member: it goes once its Namespace is on its way, or with it.
      const finish = async (last: readonly DeleteStep<Member>[]): Promise<void> => {
        if (![...decided, ...last].some(awaitsLaterDelete)) return lock.deleteInventory();
        markDeleted(inventory, [...decided, ...last]);
      };
      await remove(removal, home, { awaitLast: true, beforeWait: finish }, [...decided]);
      if (home.length === 0) await finish([]);
    });
  }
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
    : new Map((await findMembers(run, set, [])).map((member) => [member.id, member]));
  if (!stored && members.size === 0) return undefined;
  const departing = orphan ? [] : [...members.values()];
  await trackVolumeClaims(run, set, members, { departing, steps: [] });
  return { group: run.owner.group, ...stored?.inventory, members };
}

function removalOf(
  run: Run,
  set: SetIdentity,
  stored: Stored | undefined,
  members: readonly Member[],
  options: DeleteOptions,
  purpose: "plan" | "write",
): Removal<Member> {
  if (options.orphan) return orphanRemoval(run, set);
  const planned = purpose === "plan" ? new Map<string, never>() : undefined;
  const removal = pruneRemoval(run, set, members, options, { refs: [], uids: new Set(), planned });
  const holdsInventory: Guard<Member> = (_, { id }, { decided }) =>
    id === namespaceId(set.namespace) && decided.some(awaitsLaterDelete)
      ? { action: "kept", reason: "InUse", message: "it holds the inventory of what was kept" }
      : undefined;
  const alsoGoing = stored ? [stored.secret] : [];
  return { ...removal, guards: [...removal.guards, holdsInventory], alsoGoing };
}

/** A Namespace or CRD that is in use stays for something else's sake, which may be for good. */
function awaitsLaterDelete({ item: { ref }, action, reason }: DeleteStep<Member>): boolean {
  return action === "kept" && !(reason === "InUse" && (isNamespace(ref) || isCrd(ref)));
}

/** Leaves a set that nobody keeps, whose members a later run may delete without a limit. */
function markDeleted(inventory: Inventory, departures: readonly DeleteStep<Member>[]): void {
  Object.assign(inventory, { deleted: true, claimant: undefined });
  for (const { item, live, reason } of departures) {
    if (!inventory.members.has(item.id)) continue;
    const left = { of: 0, allowed: true } as const;
    // A released object in a kept Namespace speaks for itself. A CRD's would count as a stranger.
    if (reason === "Keep" && !isCustom(item.ref)) inventory.members.delete(item.id);
    else inventory.members.set(item.id, { ...item, uid: live?.metadata.uid, left });
  }
}

/**
 * The instances of the set's CRDs that are outside the set. They need their operator, so the set
 * cannot go before they have: without `deleteData` this rejects.
 */
async function strangersAmong(
  run: Run,
  departures: readonly DeleteStep<Member>[],
  { deleteData }: DeleteOptions,
): Promise<Ordered[]> {
  const ours = departures.filter(({ reason }) => reason !== "NotOwned");
  const members = ours.flatMap(({ live }) => live ?? []);
  const doomed = new Map(members.map((live) => [live.metadata.uid ?? "", live]));
  const guards = new DataGuards(new OwnerGraph(run, doomed));
  const crds = ours.filter(
    ({ item, action }) => isCrd(item.ref) && (!deleteData || action === "deleted"),
  );
  const found = await run.map(crds, async ({ item: { ref }, live }) => {
    const isLive = live && !live.metadata.deletionTimestamp;
    const listed = isLive ? await guards.instancesOf(live).catch(asRefusal) : [];
    return listed instanceof KeelsonError
      ? { ref, instances: [], refusal: listed }
      : { ref, instances: listed.map(refOf) };
  });

  // What can never be listed goes with its CRD. What may be listed later is worth another run.
  const problems = found.flatMap(({ ref, instances, refusal }): Problem[] => {
    if (deleteData && !refusal?.retryable) return [];
    if (refusal) return [{ ref, message: refusal.message, retryable: refusal.retryable }];
    return instances.length > 0 ? [{ ref, message: someOf(instances) }] : [];
  });
  if (problems.length === 0) {
    return found.flatMap(({ instances }) =>
      instances.map((ref) => ({ id: idOf(ref), ref, dependsOn: [] })),
    );
  }
  const have = found.some(({ refusal }) => refusal)
    ? "may have"
    : problems.length === 1
      ? "has"
      : "have";
  const advice = deleteData ? "try again" : "delete them first, or pass --delete-data";
  throw problemsError(
    "Refused",
    `${count(problems.length, "CRD")} of the set ${have} instances outside it, so nothing was deleted; ${advice}`,
    problems,
  );
}
