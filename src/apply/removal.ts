import type { Action, PlanEntry } from "../objects/change-set.js";
import { KeelsonError } from "../objects/errors.js";
import { idOf, refOf } from "../objects/identity.js";
import type { KubeObject } from "../objects/kube-object.js";
import { DataGuards } from "./data-guards.js";
import { forDisplay } from "./differences.js";
import { lookAt, observeAll, type Sighting } from "./observe.js";
import { inBatches, type Placed } from "./order.js";
import type { Labels } from "./owner.js";
import { asRefusal, count, entryOf, problemsError, type Explanation } from "./problems.js";
import { deleteExactly, isStale, mostAttempts, patchMetadata } from "./requests.js";
import type { Run } from "./run.js";
import { requireAll, watchTermination } from "./wait.js";

/** What becomes of an object that is to go. With no action, it is gone already. */
export interface Fate extends Partial<Explanation> {
  action?: Action;
  /** Take our labels off it. */
  unlabel?: boolean;
  /** It could not be looked at or checked, and another try may find otherwise. */
  retryable?: boolean;
}

export interface Departure<T extends Placed> extends Fate {
  item: T;
  live?: KubeObject;
}

/** A reason not to delete. `decided` holds the fates of the batches before. */
export type Guard<T extends Placed> = (
  live: KubeObject,
  item: T,
  context: { run: Run; decided: readonly Departure<T>[] },
) => Fate | undefined | Promise<Fate | undefined>;

export interface Removal<T extends Placed> {
  run: Run;
  /** The labels that the objects are expected to bear, and that releasing takes off. */
  labels?: Labels;
  /** Asked in order, before the data guards. The first answer holds. */
  guards: readonly Guard<T>[];
  deleteData?: boolean;
  /** Objects that go by other means, and so are no reason to keep a Namespace. */
  alsoGoing?: readonly KubeObject[];
}

interface Progress<T extends Placed> {
  /** Wait for the last batch to be gone, too. */
  awaitLast: boolean;
  /** Hears of each object that is seen gone, or released. */
  onLeft?: (departure: Departure<T>) => void;
  /** Runs once a batch's deletes have been accepted. */
  beforeWait?: () => Promise<void>;
}

/** Decides each object's fate, in the order of deletion, and writes nothing. */
export async function planRemoval<T extends Placed>(
  removal: Removal<T>,
  items: readonly T[],
): Promise<Departure<T>[]> {
  const decided: Departure<T>[] = [];
  for (const batch of inBatches(items).reverse()) {
    decided.push(...(await eachIn(removal, batch, decided, (it) => rehearse(removal.run, it))));
  }
  return decided;
}

/** Finds a missing right up front. Other refusals may lapse with the deletions that come before. */
async function rehearse<T extends Placed>(
  run: Run,
  departure: Departure<T>,
): Promise<Departure<T>> {
  const { live, action } = departure;
  if (!live || action !== "deleted") return departure;
  const options = { ...refOf(live), dryRun: true, signal: run.signal };
  const refusal = await run.client.delete(live, options).then(() => undefined, asRefusal);
  if (!refusal?.message.includes("cannot delete resource")) return departure;
  return { ...departure, action: "failed", reason: refusal.code, message: refusal.message };
}

/**
 * Deletes in reverse order of applying, each batch gone before the next. Every fate is decided
 * afresh at its turn, on the very state that the delete's preconditions name.
 */
export async function remove<T extends Placed>(
  removal: Removal<T>,
  items: readonly T[],
  { awaitLast, onLeft, beforeWait }: Progress<T>,
  decided: Departure<T>[] = [],
): Promise<Departure<T>[]> {
  const { run, labels } = removal;
  const settled = new Set(decided.map(({ item }) => item));
  // What is decided already is passed over, but still gives its dependents their place in the order.
  const batches = inBatches(items)
    .map((batch) => batch.filter((item) => !settled.has(item)))
    .filter((batch) => batch.length > 0)
    .reverse();
  run.expect(batches.flat().map(({ id }) => id));

  for (const batch of batches) {
    const lingering = new Map<string, Departure<T>>();
    const departures = await eachIn(removal, batch, decided, async (departure) => {
      const { item, live, action, unlabel } = departure;
      if (live && unlabel) await patchMetadata(run, live, { labels: nulled(labels) });
      if (live && action === "deleted") {
        const held = live.metadata.deletionTimestamp ? live : await deleteExactly(run, live);
        if (held) lingering.set(item.id, departure);
      }
      if (action && action !== "failed") run.record(entryOf(item.ref, action, departure));
      if (leaves(departure) && !lingering.has(item.id)) onLeft?.(departure);
      return departure;
    });
    decided.push(...departures);
    refuseFailures(run, departures);
    await beforeWait?.();

    const patient = awaitLast || batch !== batches.at(-1);
    const awaited = [...lingering.values()].map((it) => ({
      ref: it.item.ref,
      uid: it.live?.metadata.uid,
    }));
    const entries = await watchTermination(run, awaited, {
      labels,
      once: run.impatient || !patient,
    });
    for (const { status, message, ...ref } of entries) {
      const departure = lingering.get(idOf(ref));
      if (status !== "NotFound") run.amend(idOf(ref), { status, message });
      else if (departure) onLeft?.(departure);
    }
    if (patient) requireAll(run, entries, "NotFound");
  }
  return decided;
}

/** Whether the object is no longer ours once its fate is carried out. */
export function leaves({ action }: Fate): boolean {
  return action === undefined || action === "deleted" || action === "released";
}

/** The entries of a plan, with what each deletion would take away. */
export function removalEntries<T extends Placed>(
  run: Run,
  departures: readonly Departure<T>[],
): Promise<PlanEntry[]> {
  return run.map(
    departures.filter((departure) => departure.action !== undefined),
    async ({ item: { ref }, action = "deleted", reason, message }) => {
      const entry = entryOf(ref, action, { reason, message });
      if (action !== "deleted") return entry;
      const live = await lookAt(run, ref).catch(asRefusal);
      return live instanceof KeelsonError ? entry : { ...entry, ...forDisplay(live, undefined) };
    },
  );
}

export function refuseFailures<T extends Placed>(
  run: Run,
  departures: readonly Departure<T>[],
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
async function eachIn<T extends Placed>(
  { run, labels, guards, deleteData, alsoGoing = [] }: Removal<T>,
  batch: readonly T[],
  decided: readonly Departure<T>[],
  act: (departure: Departure<T>) => Departure<T> | Promise<Departure<T>>,
): Promise<Departure<T>[]> {
  const deleted = decided.flatMap(({ action, live }) => (action === "deleted" && live) || []);
  const doomed = new Map([...deleted, ...alsoGoing].map((it) => [it.metadata.uid ?? "", it]));
  const shared = new DataGuards(run, doomed);

  const fateOf = async (item: T, live: Sighting, data: DataGuards): Promise<Departure<T>> => {
    if (live instanceof KeelsonError) {
      const { code: reason, message, retryable } = live;
      return { item, action: "failed", reason, message, retryable };
    }
    if (!live) return { item };
    for (const guard of guards) {
      const fate = await guard(live, item, { run, decided });
      if (fate) return { item, live, ...fate };
    }
    const objection =
      deleteData || live.metadata.deletionTimestamp ? undefined : await data.objection(live);
    if (!objection) return { item, live, action: "deleted" };
    // Going on past an outage would delete its operator, or the inventory that remembers it.
    const action = objection.retryable ? "failed" : "kept";
    const advice = objection.retryable ? "try again; if it lasts, " : "";
    const message = `${objection.message}; ${advice}--delete-data deletes it`;
    return { item, live, ...objection, action, message };
  };

  const refs = batch.map(({ ref }) => ref);
  const seen = await observeAll(run, refs, labels);
  return run.map(batch, async (item) => {
    let sighting = seen.get(item.id);
    for (let attempt = 1; ; attempt++) {
      const data = attempt === 1 ? shared : new DataGuards(run, doomed);
      try {
        return await act(await fateOf(item, sighting, data));
      } catch (error) {
        const refusal = asRefusal(error);
        const again = (isStale(refusal) || refusal.code === "NotFound") && attempt < mostAttempts;
        sighting = again ? await lookAt(run, item.ref, true).catch(asRefusal) : refusal;
      }
    }
  });
}

function nulled(labels: Labels = {}): Record<string, null> {
  return Object.fromEntries(Object.keys(labels).map((key) => [key, null]));
}
