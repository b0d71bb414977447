// Decides which earlier revisions may spare a chart a new render, when a Fleet goes back or retries.
import { currentOf, type History, type RevisionRecord } from "../history/history.js";
import type { ReconcileHooks } from "../reconcile-hooks.js";

/** Newest first. The first whose render is of the same input is used. */
export function revisionsToReuse(
  history: History | undefined,
  source: string,
  { isRollback, spec }: Pick<ReconcileHooks, "isRollback" | "spec"> = {},
): RevisionRecord[] {
  const records = history?.records ?? [];
  if (isRollback)
    return records.filter((it) => withoutCommit(it.source) === withoutCommit(source)).reverse();

  // A Fleet retries what it rolled back. A volume that was kept may need the same passwords, but a
  // render that failed may have looked up what has been mended since.
  if (!spec || !currentOf(history)?.rollbackOf) return [];
  const undone = records.findLast((it) => !it.rollbackOf);
  return undone?.outcome === "Healthy" && undone.spec === spec ? [undone] : [];
}

/** A commit that changed other files is the same chart. */
function withoutCommit(source: string): string | undefined {
  return source.split("@")[0];
}
