// Applies an input as a rollback, for a Fleet that returns a cluster to its last good revision.
import type { Declaration } from "../plan/declaration.js";
import type { HistoryReader } from "./history-reader.js";
import { currentOf, isInstalledBy } from "./history.js";

/** Even a cluster that never had this input has a newer schema, which its Jobs must not meet. */
export async function asRollback<T extends Declaration & { digest: string }>(
  input: T,
  reader: HistoryReader,
): Promise<T> {
  const history = await reader.history();
  const current = currentOf(history);
  if (!current || !isInstalledBy(history, await reader.stored)) return input;
  const same = history?.records.findLast((it) => it !== current && it.digest === input.digest);
  const revision = input.rollbackOf ?? same?.revision;
  return {
    ...input,
    message: revision === undefined ? "rollback" : `rollback to ${revision}`,
    // No revision has the number 0.
    rollbackOf: revision ?? 0,
    hasRunJobs: current.digest !== input.digest,
  };
}
