import type { ClusterResult } from "../../fleet/rollout.js";
import type { ClusterState } from "../../fleet/waves.js";
import { KeelsonError } from "../../objects/errors.js";
import { count } from "../../objects/phrases.js";
import { totalsOf } from "./entry-lines.js";
import { stateNames, stateWords } from "./fleet-progress.js";
import { table, tally, type Line, type Style } from "./line.js";
import { failure, reportOf, type ErrorReport, type ExitStatus, type Outcome } from "./outcome.js";

/** The result of each cluster that gave one, by context. */
export type Results<Result> = ReadonlyMap<string, Result>;

/** How a command shows the results of many clusters. */
export interface FleetView<Result> {
  statusOf: (result: Result) => ExitStatus;
  /** A cluster's result in a few words, for the table. */
  summaryOf: (result: Result) => string;
  /** What comes before the table. */
  linesOf?: (results: Results<Result>) => Line[];
  /** What the JSON document holds besides the clusters. */
  documentOf?: (results: Results<Result>) => object;
}

const styles: Partial<Record<ClusterState, Style>> = {
  failed: "red",
  unreachable: "yellow",
  waiting: "dim",
};

const mostErrors = 10;

/** The table of clusters, one error for all that went wrong, and the worst exit status. */
export function fleetOutcome<Result extends object>(
  set: string,
  clusters: readonly ClusterResult<Result>[],
  view: FleetView<Result>,
  interruption?: KeelsonError,
): Outcome {
  const results = new Map(
    clusters.flatMap(({ context, result }) => (result ? [[context, result] as const] : [])),
  );
  const statuses = clusters.map(({ result, error }) =>
    result ? view.statusOf(result) : error ? failure(error).status : 0,
  );
  const status = interruption ? 2 : statuses.reduce<ExitStatus>((a, b) => (a > b ? a : b), 0);
  return {
    status,
    document: { set, clusters: clusters.map(clusterDocument), ...view.documentOf?.(results) },
    lines: () => [...(view.linesOf?.(results) ?? []), ...tableLines(clusters, view)],
    error: interruption ? reportOf(interruption) : errorOf(clusters, status),
  };
}

function clusterDocument({ context, state, wave, result, error }: ClusterResult<object>): object {
  const failed = error ? failure(error) : undefined;
  return {
    context,
    state: stateNames[state],
    wave,
    entries: [],
    ...result,
    ...failed?.document,
    error: failed?.error,
  };
}

function tableLines<Result>(
  clusters: readonly ClusterResult<Result>[],
  view: FleetView<Result>,
): Line[] {
  const rows = clusters.map(({ context, state, result, error }) => {
    const done = error instanceof KeelsonError ? (error.changes?.entries ?? []) : [];
    const summary = result ? view.summaryOf(result) : done.length > 0 ? totalsOf(done) : "";
    const style = result && view.statusOf(result) > 0 ? "yellow" : styles[state];
    return { cells: [context, stateWords[state], summary], style };
  });
  const words = clusters.map(({ state }) => stateWords[state]);
  const totals = tally(words, Object.values(stateWords));
  return [
    ...table(["CONTEXT", "STATE", "RESULT"], rows),
    { text: `${count(clusters.length, "cluster")}: ${totals}`, style: "bold" },
  ];
}

/** Clusters that failed in the same words share them. */
function errorOf(
  clusters: readonly ClusterResult<unknown>[],
  status: ExitStatus,
): ErrorReport | undefined {
  const failed = clusters.filter(({ error }) => error !== undefined);
  if (failed.length === 0) return undefined;
  const contextsByMessage = new Map<string, string[]>();
  for (const { context, error } of failed) {
    const { message } = reportOf(error);
    contextsByMessage.set(message, [...(contextsByMessage.get(message) ?? []), context]);
  }
  const causes = [...contextsByMessage].map(
    ([message, contexts]) => `${contexts.join(", ")}: ${message}`,
  );
  if (causes.length > mostErrors) {
    const rest = count(causes.length - mostErrors, "more error");
    causes.splice(mostErrors, Infinity, `and ${rest}; -o json lists them all`);
  }
  const halted = clusters.some(({ state }) => state === "waiting");
  const headline = halted
    ? "the rollout halted; run it again to resume once the cause is mended"
    : `${failed.length} of ${count(clusters.length, "cluster")} did not finish`;
  const worst = failed.find(({ error }) => failure(error).status === status) ?? failed[0];
  return {
    code: reportOf(worst?.error).code,
    message: [headline, ...causes].join("\n").replaceAll("\n", "\n  "),
  };
}
