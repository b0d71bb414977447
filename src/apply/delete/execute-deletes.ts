// Deletes objects in reverse order of applying. Each batch is gone before the next starts.
import type { ChangeEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, subjectOf } from "../../objects/identity.js";
import { collectChanges, emitChanges, type Changes } from "../changes.js";
import type { Ordered } from "../input/order.js";
import { getAllLive } from "../live/live-state.js";
import { deleteExactly, patchMetadata } from "../requests.js";
import type { Run } from "../run.js";
import { withHealth } from "../wait/await-steps.js";
import { requireStatus } from "../wait/not-healthy.js";
import { watchTermination } from "../wait/watch-health.js";
import { Claims, makesClaims } from "./claims.js";
import {
  cascadeEntriesOf,
  deleteEntriesOf,
  deleteFailures,
  leaves,
  type DeleteStep,
} from "./delete-step.js";
import { deleteBatches, guardBatch, type DeleteContext } from "./plan-deletes.js";
import { liftTimeout, untilLifted } from "./refused-deletes.js";
import { letFinish } from "./running-jobs.js";

interface ExecuteOptions<T extends Ordered> {
  awaitLast: boolean;
  /** Steps that are done, or final. */
  known?: readonly DeleteStep<T>[];
  /** Called once the server has accepted a batch's deletes. */
  beforeWait?: (batch: DeleteStep<T>[]) => Promise<void>;
}

export interface Deleted<T extends Ordered> extends Changes {
  /** The `known` steps, and those that were executed. */
  steps: DeleteStep<T>[];
}

/** The guards run again before each delete, on the state that the delete's preconditions name. */
export async function executeDeletes<T extends Ordered>(
  context: DeleteContext<T>,
  items: readonly T[],
  { awaitLast, known = [], beforeWait }: ExecuteOptions<T>,
): Promise<Deleted<T>> {
  const { run, labels, planned = [] } = context;
  // Releases go first, since one may take an object from an owner that is then deleted.
  const isEarly = ({ action, patch, live, goesFirst }: DeleteStep<T>): unknown =>
    goesFirst ?? (patch && action === "released" && live?.metadata.ownerReferences);
  const early = planned.filter((step) => isEarly(step) && items.includes(step.item));
  const first = early.length > 0 ? [early.map(({ item }) => item)] : [];
  const batches = [...first, ...deleteBatches(items, [...known, ...early])];
  const refused = new Set(planned.flatMap(({ item, refusal }) => (refusal ? item.id : [])));
  const decided = [...known];
  const done = new Map(known.map((step) => [step.item.id, step]));
  const finished = new AbortController();
  const watched = new Claims(run, finished.signal);

  const changes = await collectChanges(batches.flat(), async (add) => {
    for (const batch of batches) {
      const liftedBy = performance.now() + liftTimeout;
      // A watch lags a little, which is too much where a controller may be creating claims.
      const isListed = batches.length === 1 || batch.some(({ ref }) => makesClaims(ref));
      const guarding = { ...context, claims: isListed ? undefined : watched };
      const steps = await guardBatch(guarding, items, batch, decided, async (guarded) => {
        const deadline = refused.has(guarded.item.id) ? liftedBy : 0;
        const step = await untilLifted(run, deadline, () => executeDelete(run, guarded));
        done.set(step.item.id, step);
        add(emitChanges(run, deleteEntriesOf(run, [step])));
        return step;
      });
      decided.push(...steps);
      add(deleteFailures(run, steps));
      await beforeWait?.(steps);

      const mustWait = awaitLast || batch !== batches.at(-1);
      const terminating = steps.filter((step) => step.action === "deleted" && !step.hasLeft);
      const health = await watchTermination(
        run,
        terminating.map(({ item, live }) => ({ ref: item.ref, uid: live?.metadata.uid })),
        { labels, checkOnce: run.nonBlocking || !mustWait },
      );
      const remaining = health.filter(({ status }) => status !== "NotFound");
      const ids = new Set(remaining.map(idOf));
      for (const it of terminating) done.set(it.item.id, { ...it, hasLeft: !ids.has(it.item.id) });
      add({ entries: withHealth(deleteEntriesOf(run, terminating), remaining) });
      for (const step of steps)
        add(emitChanges(run, await cascadeResultOf(run, step, !ids.has(step.item.id))));
      if (mustWait) requireStatus(run, health, "NotFound");
    }
  }).finally(() => finished.abort());
  return { ...changes, steps: [...done.values()] };
}

async function executeDelete<T extends Ordered>(
  run: Run,
  step: DeleteStep<T>,
): Promise<DeleteStep<T>> {
  const { live, action, patch, runningJobs = [] } = step;
  if (live && patch) await patchMetadata(run, live, patch);
  if (!live || action !== "deleted") return { ...step, hasLeft: leaves(step) };
  for (const job of runningJobs) await letFinish(run, job);
  const hasLeft = !live.metadata.deletionTimestamp && !(await deleteExactly(run, live));
  return { ...step, hasLeft };
}

/** A controller has its own guards, so only the cluster shows what it deleted. */
async function cascadeResultOf(
  run: Run,
  step: DeleteStep<Ordered>,
  isGone: boolean,
): Promise<ChangeEntry[]> {
  const entries = cascadeEntriesOf(step);
  if (!isGone || entries.length === 0) return entries;
  const states = await getAllLive(run, entries, undefined);
  const message = `${subjectOf(step.item.ref)} left it in place`;
  return entries.map((entry) => {
    const live = states.get(idOf(entry));
    const isLeft = live && !(live instanceof KeelsonError) && !live.metadata.deletionTimestamp;
    return isLeft ? { ...entry, action: "kept", message } : entry;
  });
}
