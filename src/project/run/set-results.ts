// Makes the result of one set in a project's run.
import { KeelsonError } from "../../objects/errors.js";
import type { SetRef } from "../project-set.js";
import type { ProjectClusterResult, ProjectSetResult } from "../results.js";

/** What passed its checks in a run that was then refused. */
export function unstarted(cluster: ProjectClusterResult): ProjectClusterResult {
  const sets = cluster.sets.map((it): ProjectSetResult =>
    it.state === "done" ? { ...it, state: "notReached", entries: [] } : it,
  );
  return { ...cluster, state: cluster.state === "done" ? "notReached" : cluster.state, sets };
}

export function resultOf<Entry>(
  set: SetRef,
  fields: Partial<ProjectSetResult<Entry>> = {},
): ProjectSetResult<Entry> {
  return { set: set.name, namespace: set.namespace, state: "done", entries: [], ...fields };
}

export function resultOfWork<Entry>(
  set: SetRef,
  work: Promise<Entry[]>,
): Promise<ProjectSetResult<Entry>> {
  return work.then(
    (entries) => resultOf(set, { entries }),
    (error: unknown) => failureOf(set, error),
  );
}

/** With what had been done by then. */
export function failureOf<Entry>(set: SetRef, error: unknown): ProjectSetResult<Entry> {
  const entries = (error instanceof KeelsonError && error.changes?.entries) || [];
  return resultOf(set, { state: "failed", entries: entries as Entry[], error: reportOf(error) });
}

/** Any other error than ours is a bug, and ends the whole run. */
export function reportOf(error: unknown): NonNullable<ProjectSetResult["error"]> {
  if (!(error instanceof KeelsonError)) throw error;
  return { code: error.code, message: error.message };
}
