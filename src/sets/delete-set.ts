import { DataGuards } from "../apply/data-guards.js";
import { isCrd } from "../apply/kinds.js";
import { namespaceId, type Placed } from "../apply/order.js";
import {
  asRefusal,
  count,
  entryOf,
  problemsError,
  someOf,
  type Problem,
} from "../apply/problems.js";
import {
  planRemoval,
  refuseFailures,
  remove,
  type Departure,
  type Removal,
} from "../apply/removal.js";
import type { Run } from "../apply/run.js";
import { KeelsonError } from "../objects/errors.js";
import { idOf, refOf } from "../objects/identity.js";
import { settleClaim } from "./claims.js";
import { readInventory, type Stored } from "./inventory-secret.js";
import type { Member } from "./inventory.js";
import { awaitUnlocked, holding, Lock } from "./lock.js";
import type { DeleteOptions } from "./options.js";
import { orphanGuards, pruneGuards } from "./prune-guards.js";
import { noSuchSet, type SetIdentity } from "./set-identity.js";

/** Deletes or releases every member, and then the inventory. It needs nothing but the inventory. */
export async function deleteSet(run: Run, set: SetIdentity, options: DeleteOptions): Promise<void> {
  for (;;) {
    let stored = await readInventory(run, set);
    if (!options.dryRun) stored = await awaitUnlocked(run, set, stored);
    if (!stored) return run.emit({ type: "warning", message: noSuchSet(set) });
    await settleClaim(run, set, stored.inventory, options, "write");

    const { inventory } = stored;
    options.keeping?.onInventory?.(inventory);
    const members = [...inventory.members.values()];
    run.emit({ type: "phase", phase: "plan", total: members.length });
    const removal = removalOf(run, set, stored, options);
    const departures = await planRemoval(removal, members);
    refuseFailures(run, departures);
    const strangers = options.orphan ? [] : await strangersAmong(run, departures, options);

    if (options.dryRun) {
      for (const { ref } of strangers)
        run.record(entryOf(ref, "deleted", { message: "outside the set" }));
      for (const it of departures) if (it.action) run.record(entryOf(it.item.ref, it.action, it));
      return;
    }
    await options.keeping?.claim?.confirm();
    const lock = await Lock.acquire(run, set, stored, inventory);
    if (!lock) continue;

    return holding(lock, inventory, async () => {
      run.emit({ type: "phase", phase: "delete", total: strangers.length + members.length });
      // They go first, while their operator still runs.
      await remove({ run, guards: [], deleteData: true }, strangers, { awaitLast: true });

      const home = members.filter(({ id }) => id === namespaceId(set.namespace));
      const others = members.filter((member) => !home.includes(member));
      const onLeft = ({ item, reason }: Departure<Member>): void => {
        // A run that has to finish this one must not take what was released for a stranger.
        if (reason !== "Keep") inventory.members.delete(item.id);
      };
      const decided = await remove(removal, others, { awaitLast: true, onLeft });

      // The inventory outlives every member: it goes once its Namespace is on its way, or with it.
      const beforeWait = (): Promise<void> => lock.deleteInventory();
      await remove(removal, home, { awaitLast: true, beforeWait }, decided);
      if (home.length === 0) await lock.deleteInventory();
    });
  }
}

function removalOf(
  run: Run,
  set: SetIdentity,
  { secret }: Stored,
  options: DeleteOptions,
): Removal<Member> {
  const guards = options.orphan
    ? orphanGuards(set, run.owner)
    : pruneGuards(set, run.owner, { refs: [], uids: new Set() });
  const { deleteData } = options;
  return { run, labels: set.labels, guards, deleteData, alsoGoing: [secret] };
}

/**
 * The instances of the set's CRDs that are outside the set. They need their operator, so the set
 * cannot go before they have: without `deleteData` this rejects.
 */
async function strangersAmong(
  run: Run,
  departures: readonly Departure<Member>[],
  { deleteData }: DeleteOptions,
): Promise<Placed[]> {
  const ours = departures.filter(({ reason }) => reason !== "NotOwned" && reason !== "Replaced");
  const members = ours.flatMap(({ live }) => live ?? []);
  const guards = new DataGuards(
    run,
    new Map(members.map((live) => [live.metadata.uid ?? "", live])),
  );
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
