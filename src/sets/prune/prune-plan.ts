import {
  leaves,
  planRemoval,
  refuseFailures,
  type DeleteAction,
  type DeleteStep,
  type Guard,
  type Removal,
} from "../../apply/delete/delete-steps.js";
import { requiredBy } from "../../apply/delete/references.js";
import { specDigestOf } from "../../apply/delete/referrers.js";
import { hasLabels } from "../../apply/owner.js";
import { writes, type ApplyStep } from "../../apply/plan/apply-step.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import { generatorOf } from "../../objects/generated-name.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import type { Member } from "../inventory/inventory.js";
import type { ApplyOptions } from "../options.js";
import type { Hook } from "../plan/hooks.js";
import type { Observation } from "../plan/observation.js";
import type { SetIdentity } from "../set-identity.js";
import { exceedsLimit, massDeletionError } from "./deletion-limit.js";
import { refuseIncompleteInput } from "./incomplete-input.js";
import { pruneRemoval, type Staying } from "./prune-guards.js";

/** What becomes of the members that the input no longer declares. */
export interface PrunePlan {
  departures: DeleteStep<Member>[];
  /** The departures that end as they were planned. The prune judges the others afresh. */
  settled: DeleteStep<Member>[];
  /** What this run or a later one would delete or release. */
  atRisk: ObjectRef[];
  /** How to prune, once the members that stay have been written. */
  removal(): Removal<Member>;
  /** Rejects if the prune is likely a mistake. */
  check(): Promise<void>;
}

export interface Pruning {
  /** What the set held before the run. */
  before: ReadonlyMap<string, Member>;
  /** The inventory's members. The entries of those that depart are replaced by ones that say so. */
  members: Map<string, Member>;
  steps: readonly ApplyStep[];
  seen: Observation["seen"];
  hooks: ReadonlyMap<string, Hook>;
}

const notPruned = { action: "kept", reason: "NoPrune", message: "pruning is off" } as const;

export async function planPrune(
  run: Run,
  set: SetIdentity,
  pruning: Pruning,
  options: ApplyOptions,
): Promise<PrunePlan> {
  const { before, members, steps, hooks } = pruning;
  const { maxDeletes, prune = true } = options;
  const all = steps.map(({ desired }) => desired);
  const input = all.map(({ ref }) => ref);
  const departed = departedMembers(pruning);
  // Those that are declared are spared as members.
  const required = (): ObjectRef[] =>
    all
      .flatMap(({ object }) => requiredBy(object).map(({ ref }) => ref))
      .filter((ref) => !members.has(idOf(ref)));
  const removalWith = (planned?: Staying["planned"]): Removal<Member> => {
    const refs = [...input, set.inventory, ...(options.protect ?? [])];
    const uids = new Set(all.map(({ id }) => members.get(id)?.uid));
    const staying = { refs, uids, required, planned, hooks };
    return pruneRemoval(run, set, [...members.values()], options, staying);
  };
  const written = (): Staying["planned"] =>
    new Map(steps.filter(writes).map((it) => [it.desired.id, it.preview ?? it.desired.object]));

  const departures: DeleteStep<Member>[] =
    !prune || departed.length === 0
      ? departed.map((item) => ({ item, ...notPruned }))
      : await planRemoval(
          removalWith(written()),
          departed,
          options.verify ? [] : stillNeeded(departed, pruning, set),
        );
  noteWholeSet(departures, pruning);

  const doomed = departures.filter(isDoomed);
  const isTooMuch = exceedsLimit(doomed, before.size, maxDeletes);
  const spared = departures.filter((it) => !leaves(it));
  // What the plan spares or could not judge stays, if deleting it after all would break the limit.
  const settled = exceedsLimit([...doomed, ...spared], before.size, maxDeletes)
    ? spared.filter(
        ({ item, patch }) => !patch && (maxDeletes !== undefined || !item.left?.allowed),
      )
    : [];
  for (const departure of departures) members.set(departure.item.id, entryAfter(departure, doomed));

  const atRisk = departures.filter(mayBePruned).map(({ item }) => item.ref);
  return {
    departures,
    settled,
    atRisk,
    removal() {
      const removal = removalWith();
      const lastGuards = asPlanned(departures, removal.lastGuards ?? []);
      return { ...removal, lastGuards, planned: departures };
    },
    async check() {
      // An outage may pass, or be mended by this run, so it fails only the prune.
      refuseFailures(
        run,
        departures.filter(({ retryable }) => !retryable),
      );
      await refuseIncompleteInput(all, atRisk, { namespace: set.namespace, signal: run.signal });
      if (isTooMuch) throw massDeletionError(doomed, before.size, input, maxDeletes);
    },
  };
}

function isDoomed({ action, live }: DeleteStep<Member>): boolean {
  return action === "deleted" && !live?.metadata.deletionTimestamp;
}

/** Copies of the members that are not declared, each with a note of the set that it left. */
function departedMembers({ before, steps }: Pruning): Member[] {
  const desired = new Set(steps.map(({ desired }) => desired.id));
  const departed = [...before.values()].filter(({ id }) => !desired.has(id));
  if (departed.length === 0) return [];
  const wasDeclared = (id: string): boolean => before.has(id) && !before.get(id)?.left;
  const of = [...before.keys()].filter(wasDeclared).length;
  const arrivals = steps.map(({ desired }) => desired).filter(({ id }) => !wasDeclared(id));
  const generators = new Set(arrivals.flatMap(({ ref }) => generatorOf(ref) ?? []));
  return departed.map((member) => {
    const hasSuccessor = generators.has(generatorOf(member.ref) ?? "");
    return {
      ...member,
      held: undefined,
      left: member.left ?? { of, allowed: hasSuccessor || undefined },
    };
  });
}

/**
 * Notes it when every member leaves now, and two or more of them have no successor. So it is for
 * an overlay for other namespaces, though overlays often share an object or two elsewhere.
 */
function noteWholeSet(departures: readonly DeleteStep<Member>[], { before, steps }: Pruning): void {
  const leaving = departures.filter(({ item }) => !before.get(item.id)?.left);
  const counted = leaving.filter(({ item }) => !item.left?.allowed);
  const present = counted.filter(
    ({ action, reason }) => action && reason !== "NotOwned" && reason !== "Hook",
  );
  if (present.length < 2) return;
  const of = leaving[0]?.item.left?.of ?? 0;
  const namespacesOf = (all: readonly { ref: ObjectRef }[]): string[] =>
    all.flatMap(({ ref }) => ref.namespace ?? []);
  const had = namespacesOf([...before.values()].filter(({ left }) => !left));
  const to = new Set(namespacesOf(steps.map(({ desired }) => desired)));
  const vacated = had.filter((namespace) => !to.has(namespace));
  const isElsewhere =
    vacated.length * 2 > had.length && new Set([...had, ...to]).size > new Set(had).size;
  if (of === leaving.length || isElsewhere)
    for (const { item } of counted) item.left = { of, all: true };
}

/** Whether the run releases or deletes a member, or may once what holds it back has ended. */
function mayBePruned(departure: DeleteStep<Member>): boolean {
  const { item, action, reason = "" } = departure;
  if (leaves(departure)) return action !== undefined;
  return !item.left?.allowed && !["NoPrune", "Skip", "Data"].includes(reason);
}

/**
 * The entry that is stored if the plan passes its checks. A deletion that has passed the limit
 * once needs no flag from the run that finishes it.
 */
function entryAfter(departure: DeleteStep<Member>, doomed: readonly DeleteStep<Member>[]): Member {
  const { item, live, action, neededBy, dependents } = departure;
  const { of = 0 } = item.left ?? {};
  const uid = action === "kept" && live ? live.metadata.uid : item.uid;
  if (isDoomed(departure)) return { ...item, neededBy, left: { of, allowed: true } };
  const isAccepted = item.left?.all && doomed.some((it) => it.item.left?.all);
  return {
    ...item,
    uid,
    neededBy,
    dependents: dependents ?? item.dependents,
    ...(isAccepted && { left: { of } }),
  };
}

/** The members that a workload needed at the last run, where that workload has not changed since. */
function stillNeeded(
  departed: readonly Member[],
  { steps, seen }: Pruning,
  set: SetIdentity,
): DeleteStep<Member>[] {
  const unchanged = new Map(
    steps.filter(({ action }) => action === "unchanged").map((it) => [it.desired.id, it.live]),
  );
  return departed.flatMap((item): DeleteStep<Member>[] => {
    const [live, { neededBy }] = [seen.get(item.id), item];
    if (!neededBy || !live || live instanceof KeelsonError || !hasLabels(live, set.labels))
      return [];
    const { id, spec, message } = neededBy;
    // With its metadata alone, the workload was found to be at the generation that the last run saw.
    const workload = unchanged.get(id);
    const holds = workload && (!workload.spec || specDigestOf(workload) === spec);
    if (!holds || live.metadata.uid !== item.uid) return [];
    return [{ item, live, action: "kept", reason: "InUse", message, neededBy }];
  });
}

/**
 * Makes the last guards leave to the next run a deletion that was never counted: of a member that
 * was planned as gone or released, or of one that has come to take more along.
 */
function asPlanned(
  departures: readonly DeleteStep<Member>[],
  guards: readonly Guard<Member>[],
): Guard<Member>[] {
  const plans = new Map(departures.map((it) => [it.item.id, it]));
  const guard: Guard<Member> = async (live, item, context) => {
    let fate: DeleteAction | undefined;
    for (const each of guards) fate ??= await each(live, item, context);
    if (live.metadata.deletionTimestamp || (fate && fate.action !== "deleted")) return fate;
    const plan: DeleteAction = plans.get(item.id) ?? {};
    const [now, then] = [fate, plan].map((it) =>
      it?.takesAlong ? (it.takesAlong.count ?? Infinity) : 0,
    );
    const wasCounted =
      (plan.action === "deleted" || (!leaves(plan) && !plan.patch)) && Number(now) <= Number(then);
    if (wasCounted) return fate;
    const message = "it changed after the run was planned; the next run prunes it";
    return { action: "kept", reason: "Changed", message };
  };
  return [guard];
}
