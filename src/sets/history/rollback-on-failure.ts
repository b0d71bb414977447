// Returns a set to the revision that it had before a run that failed.
import { KeelsonError, messageOf, withAddedLine } from "../../objects/errors.js";
import type { RunResult } from "../execute-plan.js";
import type { ApplyOptions } from "../options.js";
import { currentOf, isUnfinished } from "./history.js";
import type { StoredInput } from "./stored-input.js";

/** Returns the run's error, with what became of the rollback added. */
export async function afterRollingBack(
  error: KeelsonError,
  { reached, inventory: { history } }: RunResult,
  options: ApplyOptions,
  apply: (input: StoredInput, options: ApplyOptions) => Promise<unknown>,
): Promise<KeelsonError> {
  const failed = currentOf(history);
  const isOurs = reached !== "plan" && !["Aborted", "Locked"].includes(error.code);
  if (failed?.outcome !== "Failed" || !isOurs) return error;
  const adding = (line: string): KeelsonError => withAddedLine(error, line);
  const target = history?.records.findLast((it) => !isUnfinished(it));
  if (!target) return adding("Nothing was rolled back, since no earlier revision succeeded");

  const {
    signal,
    onEvent,
    timeout,
    concurrency,
    logs,
    wait,
    recreate,
    hooks,
    history: limit,
  } = options;
  const message = `rollback to ${target.revision}, since ${failed.revision} failed`;
  try {
    await apply(
      { storedRevision: target.revision, from: failed.revision },
      // The limit is for a wrong input, and this one was the set's until now. Data is never deleted.
      {
        ...{ signal, onEvent, timeout, concurrency, logs, wait, recreate, hooks, message },
        ...{ history: limit, maxDeletes: options.maxDeletes ?? "100%" },
      },
    );
    return adding(`Revision ${failed.revision} was rolled back to revision ${target.revision}`);
  } catch (second) {
    return adding(`The rollback to revision ${target.revision} failed too: ${messageOf(second)}`);
  }
}
