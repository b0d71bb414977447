// Reads or awaits the hooks that a set's current revision has yet to run.
import { unlessOutage } from "../../apply/refusals.js";
import { hasTimedOut, type Run } from "../../apply/run.js";
import { healthEntryOf } from "../../apply/wait/watch-health.js";
import { sleep } from "../../async/timers.js";
import { failed, inProgress } from "../../health/results.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { refOf } from "../../objects/identity.js";
import { HistoryReader } from "../history/history-reader.js";
import { currentOf } from "../history/history.js";
import { runsToCompletion } from "../hooks/hook-object.js";
import { dueHooksOf } from "../hooks/hook-progress.js";
import { readInventory, type Stored } from "../inventory/inventory-secret.js";
import { isLocked } from "../inventory/lock.js";
import type { SetIdentity } from "../set-identity.js";

const rereadEvery = 500;

/** An entry for the hook at which the revision stands. Undefined once none is due. */
export async function healthOfHooks(
  run: Run,
  set: SetIdentity,
  stored: Stored | undefined,
  wait: boolean,
): Promise<HealthEntry | undefined> {
  const reader = new HistoryReader(run, set, Promise.resolve(stored));
  let entry = stored && (await entryOfDueHook(set, stored, reader));
  if (wait && entry?.status === "InProgress")
    run.emit({ type: "waiting", message: `${entry.subject}: ${entry.message}` });
  try {
    while (wait && entry?.status === "InProgress") {
      await sleep(rereadEvery, run.signal);
      const now = await readInventory(run, set);
      entry = now && (await entryOfDueHook(set, now, reader));
    }
  } catch (error) {
    if (!hasTimedOut(run)) throw error;
  }
  return entry;
}

async function entryOfDueHook(
  set: SetIdentity,
  stored: Stored,
  reader: HistoryReader,
): Promise<HealthEntry | undefined> {
  const { history, claimant, claimantDetails } = stored.inventory;
  const [record, progress] = [currentOf(history), history?.hooks];
  if (!record || !progress) return undefined;
  const [event] = progress.events;
  const objects = (await reader.load(record).catch(unlessOutage))?.content.objects ?? [];
  const due = [...dueHooksOf(progress, objects)].flatMap(([hook, events]) =>
    events[0] === event ? [hook] : [],
  );
  const hook = due.find(runsToCompletion) ?? due[0];
  const ref = hook
    ? { ...refOf(hook), namespace: hook.metadata.namespace ?? set.namespace }
    : set.inventory;
  const subject = `the ${event} hook of revision ${record.revision}`;
  const isUnderWay = isLocked(stored) || (!!claimant && !claimantDetails?.state);
  const health = progress.failure
    ? failed(`${progress.failure}; the next apply starts again at this hook`)
    : isUnderWay
      ? inProgress(`${subject} has not finished`)
      : failed(`the last apply stopped before ${subject} had finished; apply the set again`);
  return healthEntryOf(ref, health);
}
