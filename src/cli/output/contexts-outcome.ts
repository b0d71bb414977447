// Sums up a run on many clusters: a table, one error, and the worst exit status.
import type { ClusterResult } from "../../fleet/rollout.js";
import type { ClusterState } from "../../fleet/waves.js";
import { KeelsonError } from "../../objects/errors.js";
import { groupBy } from "../../objects/grouping.js";
import { count, listOf } from "../../objects/phrases.js";
import { totalsOf } from "./entry-lines.js";
import { stateNames, stateWords } from "./contexts-progress.js";
import { abridged, table, tally, type Line, type Style } from "./line.js";
import { failure, reportOf, type ErrorReport, type ExitStatus, type Outcome } from "./outcome.js";

/** The result of each cluster that gave one, by context. */
type Results<Result> = ReadonlyMap<string, Result>;

/** How a command shows the results of many clusters. */
export interface ContextsView<Result> {
  statusOf: (result: Result) => ExitStatus;
  /** A cluster's result in a few words, for the table. */
  summaryOf: (result: Result) => string;
  /** What comes before the table. */
  linesOf?: (results: Results<Result>) => Line[];
  /** What the JSON document holds besides the clusters. */
  documentOf?: (results: Results<Result>) => object;
  /** For `-o markdown`. With an `error`, some clusters have no result. */
  markdownOf?: (results: Results<Result>, error: string | undefined) => string;
}

const mostNamed = 20;

const styles: Partial<Record<ClusterState, Style>> = {
  failed: "red",
  unreachable: "yellow",
  waiting: "dim",
};

export function contextsOutcome<Result extends object>(
  set: string,
  clusters: readonly ClusterResult<Result>[],
  view: ContextsView<Result>,
  { interruption, headline }: { interruption?: KeelsonError; headline?: string } = {},
): Outcome {
  const results = new Map(
    clusters.flatMap(({ context, result }) => (result ? [[context, result] as const] : [])),
  );
  const statuses = clusters.map(({ result, error }) =>
    result ? view.statusOf(result) : error ? failure(error).status : 0,
  );
  const status = interruption ? 2 : statuses.reduce<ExitStatus>((a, b) => (a > b ? a : b), 0);
  const error = interruption ? reportOf(interruption) : errorOf(clusters, status, headline);
  const { markdownOf } = view;
  return {
    status,
    document: { set, clusters: clusters.map(clusterDocument), ...view.documentOf?.(results) },
    lines: () => [...(view.linesOf?.(results) ?? []), ...tableLines(clusters, view)],
    markdown: markdownOf && (() => markdownOf(results, error?.message)),
    error,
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
  view: ContextsView<Result>,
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

/** Clusters that failed with the same message share a line. */
export function errorOf(
  clusters: readonly ClusterResult<unknown>[],
  status: ExitStatus,
  given: string | undefined,
): ErrorReport | undefined {
  const failed = clusters.filter(({ error }) => error !== undefined);
  if (failed.length === 0) return undefined;
  const causes = [...groupBy(failed, ({ error }) => reportOf(error).message)].map(
    ([message, group]) =>
      `${listOf(
        group.map(({ context }) => context),
        mostNamed,
      )}: ${message}`,
  );
  const halted = clusters.some(({ state }) => state === "waiting");
  const headline =
    given ??
    (halted
      ? "the rollout halted; run it again to resume once the cause is fixed"
      : `${failed.length} of ${count(clusters.length, "cluster")} did not finish`);
  const worst = failed.find(({ error }) => failure(error).status === status) ?? failed[0];
  return {
    code: reportOf(worst?.error).code,
    message: [headline, ...abridged(causes, "error")].join("\n").replaceAll("\n", "\n  "),
  };
}
