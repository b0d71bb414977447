import { lacksDeleteVerb } from "../../client/server-messages.js";
import type { Action } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { count } from "../../objects/phrases.js";
import { inBatches, type Ordered } from "../input/order.js";
import { getAllLive, getLive, type LiveState } from "../live/live-state.js";
import type { Labels } from "../owner.js";
import { asRefusal, entryOf, problemsError, type Explanation } from "../problems.js";
import { deleteExactly, isStale, mostAttempts, patchMetadata } from "../requests.js";
import type { Run } from "../run.js";
import { requireAll } from "../wait/not-healthy.js";
import { watchTermination } from "../wait/watch-health.js";
import { DataGuards } from "./data-guards.js";
import { OwnerGraph } from "./owner-graph.js";
import { canRefer } from "./references.js";
import { letFinish } from "./running-jobs.js";
import { reportTakenAlong, type Contents } from "./taken-along.js";

/** What becomes of an object that is to go. With no action, it is gone already. */
export interface DeleteAction extends Partial<Explanation> {
  action?: Action;
  /** A merge patch of its metadata, such as the one that releases it. */
  patch?: object;
  /** It could not be looked at or checked, and another try may find otherwise. */
  retryable?: boolean;
  /** It is needed for as long as this workload's spec keeps this digest. */
  neededBy?: { id: string; spec: string; message: string };
  /** The objects that stay, and have it among their owners. */
  dependents?: ObjectRef[];
  /** The running Jobs that are taken from it before it is deleted. */
  runningJobs?: ObjectRef[];
  takesAlong?: Contents;
}

export interface DeleteStep<T extends Ordered> extends DeleteAction {
  item: T;
  live?: KubeObject;
}

export interface GuardContext<T extends Ordered> {
  run: Run;
  graph: OwnerGraph;
  /** The fates of the batches before. */
  decided: readonly DeleteStep<T>[];
  /** Whether an object is one of this removal's, and nothing is known to spare it. */
  isGoing(this: void, live: KubeObject): boolean;
}

/** A reason not to delete. */
export type Guard<T extends Ordered> = (
  live: KubeObject,
  item: T,
  context: GuardContext<T>,
) => DeleteAction | undefined | Promise<DeleteAction | undefined>;

export interface Removal<T extends Ordered> {
  run: Run;
  /** The labels that the objects are expected to bear. */
  labels?: Labels;
  /** Asked in order, before the data guards. The first answer holds. */
  guards: readonly Guard<T>[];
  /** Asked after the data guards, since they cost more requests. */
  lastGuards?: readonly Guard<T>[];
  deleteData?: boolean;
  /** Objects that go by other means, and so are no reason to keep a Namespace. */
  alsoGoing?: readonly KubeObject[];
  /** The plan that is being carried out, or improved on. */
  planned?: readonly DeleteStep<T>[];
}

interface Progress<T extends Ordered> {
  /** Wait for the last batch to be gone, too. */
  awaitLast: boolean;
  /** Hears of each object that is seen gone, or released. */
  onLeft?: (departure: DeleteStep<T>) => void;
  /** Runs once a batch's deletes have been accepted. */
  beforeWait?: (departures: DeleteStep<T>[]) => Promise<void>;
}

/**
 * Decides each object's fate, in the order of deletion, and writes nothing. The result starts with
 * `settled`, which are not looked at.
 */
export async function planRemoval<T extends Ordered>(
  removal: Removal<T>,
  items: readonly T[],
  settled: readonly DeleteStep<T>[] = [],
): Promise<DeleteStep<T>[]> {
  const decided = [...settled];
  for (const batch of batchesOf(items, settled)) {
    decided.push(
      ...(await eachIn(removal, items, batch, decided, (it) => rehearse(removal.run, it))),
    );
  }
  // An object that turned out to stay may need or be owned by one that was judged before it.
  const known = new Set(
    [...settled, ...(removal.planned ?? [])].filter(stays).map(({ item }) => item),
  );
  const mayNeed = ({ item, live }: DeleteStep<T>): boolean =>
    !known.has(item) && (canRefer(item.ref) || !!live?.metadata.ownerReferences);
  const isFinal =
    !decided.filter(stays).some(mayNeed) || !decided.some(({ action }) => action === "deleted");
  if (isFinal) return decided;
  const planned = [...(removal.planned ?? []).filter(stays), ...decided];
  return planRemoval({ ...removal, planned }, items, settled);
}

/** What is decided already is passed over, but still gives its dependents their place in the order. */
function batchesOf<T extends Ordered>(
  items: readonly T[],
  settled: readonly DeleteStep<T>[],
): T[][] {
  const passedOver = new Set(settled.map(({ item }) => item));
  return inBatches(items)
    .map((batch) => batch.filter((item) => !passedOver.has(item)))
    .filter((batch) => batch.length > 0)
    .reverse();
}

/** Finds a missing right up front. Other refusals may lapse with the deletions that come before. */
async function rehearse<T extends Ordered>(
  run: Run,
  departure: DeleteStep<T>,
): Promise<DeleteStep<T>> {
  const { live, action } = departure;
  if (!live || action !== "deleted") return departure;
  const options = { ...refOf(live), dryRun: true, signal: run.signal };
  const refusal = await run.client.delete(live, options).then(() => undefined, asRefusal);
  if (!refusal || !lacksDeleteVerb(refusal.message)) return departure;
  return { ...departure, action: "failed", reason: refusal.code, message: refusal.message };
}

/**
 * Deletes in reverse order of applying, each batch gone before the next. Every fate is decided
 * afresh at its turn, on the very state that the delete's preconditions name.
 */
export async function remove<T extends Ordered>(
  removal: Removal<T>,
  items: readonly T[],
  { awaitLast, onLeft, beforeWait }: Progress<T>,
  decided: DeleteStep<T>[] = [],
): Promise<DeleteStep<T>[]> {
  const { run, labels } = removal;
  // What is released goes first, since that may take it from an owner that is then deleted.
  const released = (removal.planned ?? []).filter(
    (it) =>
      it.patch &&
      it.action === "released" &&
      it.live?.metadata.ownerReferences &&
      items.includes(it.item),
  );
  const first = released.length > 0 ? [released.map(({ item }) => item)] : [];
  const batches = [...first, ...batchesOf(items, [...decided, ...released])];
  run.expect(batches.flat().map(({ id }) => id));

  for (const batch of batches) {
    const lingering = new Map<string, DeleteStep<T>>();
    const departures = await eachIn(removal, items, batch, decided, async (departure) => {
      const { item, live, action, patch } = departure;
      if (live && patch) await patchMetadata(run, live, patch);
      if (live && action === "deleted") {
        for (const job of departure.runningJobs ?? []) await letFinish(run, job);
        const held = live.metadata.deletionTimestamp ? live : await deleteExactly(run, live);
        if (held) lingering.set(item.id, departure);
      }
      if (action && action !== "failed") run.record(entryOf(item.ref, action, departure));
      if (leaves(departure) && !lingering.has(item.id)) onLeft?.(departure);
      return departure;
    });
    decided.push(...departures);
    refuseFailures(run, departures);
    await beforeWait?.(departures);

    const patient = awaitLast || batch !== batches.at(-1);
    const awaited = [...lingering.values()].map((it) => ({
      ref: it.item.ref,
      uid: it.live?.metadata.uid,
    }));
    const entries = await watchTermination(run, awaited, {
      labels,
      checkOnce: run.nonBlocking || !patient,
    });
    for (const { status, message, ...ref } of entries) {
      const departure = lingering.get(idOf(ref));
      if (status !== "NotFound") run.amend(idOf(ref), { status, message });
      else if (departure) onLeft?.(departure);
    }
    const ending = new Set(entries.filter(({ status }) => status !== "NotFound").map(idOf));
    for (const departure of departures)
      await reportTakenAlong(run, departure, !ending.has(departure.item.id));
    if (patient) requireAll(run, entries, "NotFound");
  }
  return decided;
}

/** Whether the object is no longer ours once its fate is carried out. */
export function leaves({ action }: DeleteAction): boolean {
  return action === undefined || action === "deleted" || action === "released";
}

/** Whether the object is still on the cluster once its fate is carried out. */
export function stays({ action }: DeleteAction): boolean {
  return action !== undefined && action !== "deleted";
}

export function refuseFailures<T extends Ordered>(
  run: Run,
  departures: readonly DeleteStep<T>[],
): void {
  const failed = departures.filter(({ action }) => action === "failed");
  if (failed.length === 0) return;
  for (const departure of failed) run.record(entryOf(departure.item.ref, "failed", departure));
  const problems = failed.map(({ item: { ref }, message = "", retryable }) => ({
    ref,
    message,
    retryable,
  }));
  const heading = `${count(problems.length, "object")} cannot be deleted`;
  throw problemsError("ObjectsFailed", heading, problems);
}

/** Decides and acts on each object of a batch, again whenever it changes in between. */
async function eachIn<T extends Ordered>(
  removal: Removal<T>,
  items: readonly T[],
  batch: readonly T[],
  decided: readonly DeleteStep<T>[],
  act: (departure: DeleteStep<T>) => DeleteStep<T> | Promise<DeleteStep<T>>,
): Promise<DeleteStep<T>[]> {
  const { run, labels, deleteData, lastGuards = [], alsoGoing = [], planned = [] } = removal;
  const deleted = decided.flatMap(({ action, live }) => (action === "deleted" && live) || []);
  const doomed = new Map([...deleted, ...alsoGoing].map((it) => [it.metadata.uid ?? "", it]));
  const shared = new OwnerGraph(run, doomed);
  const guards = [...removal.guards, dataGuard(deleteData), ...lastGuards];
  const going = new Set(items.map(({ id }) => id));
  for (const { item } of [...planned, ...decided].filter(stays)) going.delete(item.id);
  const isGoing = (live: KubeObject): boolean => going.has(idOf(refOf(live)));

  const fateOf = async (item: T, live: LiveState, graph: OwnerGraph): Promise<DeleteStep<T>> => {
    if (live instanceof KeelsonError) {
      const { code: reason, message, retryable } = live;
      return { item, action: "failed", reason, message, retryable };
    }
    if (!live) return { item };
    for (const guard of guards) {
      const fate = await guard(live, item, { run, graph, decided, isGoing });
      if (fate) return { item, live, ...fate };
    }
    return { item, live, action: "deleted" };
  };

  const refs = batch.map(({ ref }) => ref);
  const seen = await getAllLive(run, refs, labels);
  return run.map(batch, async (item) => {
    let state = seen.get(item.id);
    for (let attempt = 1; ; attempt++) {
      const graph = attempt === 1 ? shared : new OwnerGraph(run, doomed);
      try {
        return await act(await fateOf(item, state, graph));
      } catch (error) {
        const refusal = asRefusal(error);
        const again = (isStale(refusal) || refusal.code === "NotFound") && attempt < mostAttempts;
        state = again ? await getLive(run, item.ref, true).catch(asRefusal) : refusal;
      }
    }
  });
}

const dataGuard =
  (deleteData: boolean | undefined): Guard<Ordered> =>
  async (live, _, { graph }) => {
    if (live.metadata.deletionTimestamp) return undefined;
    const objection = await new DataGuards(graph).objection(live, deleteData);
    if (!objection) return undefined;
    // Going on past an outage would delete its operator, or the inventory that remembers it.
    const action = objection.retryable ? "failed" : "kept";
    if (deleteData) return { ...objection, action };
    const advice = objection.retryable ? "try again; if it lasts, " : "";
    return {
      ...objection,
      action,
      message: `${objection.message}; ${advice}--delete-data deletes it`,
    };
  };
