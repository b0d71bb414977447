// Renders the result of a run on a project: each set's plan or health, and a table of all.
import { groupPlans } from "../../fleet/plan-groups.js";
import { groupBy } from "../../objects/grouping.js";
import { count, listOf } from "../../objects/phrases.js";
import type {
  ProjectLock,
  ProjectPin,
  ProjectResult,
  ProjectSetResult,
  ProjectState,
  ProjectStatus,
} from "../../project/results.js";
import { healthLines } from "./entry-lines.js";
import { table, type Line, type Style } from "./line.js";
import type { PlanSection } from "./plan-markdown.js";

type Row<Entry> = ProjectSetResult<Entry> & { context: string };

const states: Record<ProjectState, [word: string, style?: Style]> = {
  done: ["done"],
  failed: ["failed", "red"],
  unreachable: ["unreachable", "yellow"],
  notReached: ["not reached", "dim"],
  skipped: ["skipped", "yellow"],
};

export function rowsOf<Entry>({ clusters }: ProjectResult<Entry>): Row<Entry>[] {
  return clusters.flatMap(({ context, sets }) => sets.map((it) => ({ ...it, context })));
}

/** A section for each set, and for each group of clusters on which its plan is the same. */
export function sectionsOf(result: ProjectResult): PlanSection[] {
  const rows = rowsOf(result).filter(({ state }) => state === "done" || state === "skipped");
  const bySet = groupBy(rows, ({ set, namespace, message }) => `${set} ${namespace} ${message}`);
  return [...bySet.values()].flatMap((same) => {
    const [{ set, namespace, departed, message }] = same as [Row<unknown>];
    const note = message ?? (departed && "it has left the file");
    return groupPlans(new Map(same.map((it) => [it.context, it]))).map(({ clusters, plan }) => {
      return { title: `${set} -n ${namespace} on ${listOf(clusters, 20)}`, plan, note };
    });
  });
}

export function unhealthyLines(status: ProjectStatus): Line[] {
  return rowsOf(status).flatMap(({ context, set, namespace, healthy, entries }): Line[] => {
    const unhealthy = entries.filter((it) => it.status !== "Current");
    if (healthy !== false || unhealthy.length === 0) return [];
    const title: Line = { text: `=== ${set} -n ${namespace} on ${context}`, style: "cyan" };
    return [title, ...healthLines(unhealthy, namespace), { text: "" }];
  });
}

/** Clusters on which a set has the same result share a row. */
export function tableLines<Entry>(
  result: ProjectResult<Entry>,
  totalsOf: (entries: Entry[]) => string,
  done = "done",
): Line[] {
  const sets = rowsOf(result).map(
    ({ context, set, namespace, state, healthy, revision, message, entries }) => {
      const totals = `${revision === undefined ? "" : `revision ${revision}: `}${totalsOf(entries)}`;
      const [word, style] =
        healthy === undefined
          ? state === "done"
            ? [done]
            : states[state]
          : healthy
            ? ["healthy"]
            : ["not healthy", "yellow" as const];
      return {
        context,
        style,
        cells: [set, namespace, word, message ?? (entries.length > 0 ? totals : "")],
      };
    },
  );
  const others = result.clusters
    .filter(({ sets }) => sets.length === 0)
    .map(({ context, state }) => ({
      context,
      style: states[state][1],
      cells: ["", "", states[state][0], ""],
    }));
  const rows = [
    ...groupBy([...sets, ...others], ({ cells }) => JSON.stringify(cells)).values(),
  ].map((same) => {
    const [{ cells, style }] = same as [(typeof sets)[number]];
    const isAll = same.length > 1 && same.length === result.clusters.length;
    const contexts = isAll
      ? count(same.length, "cluster")
      : listOf(
          same.map((it) => it.context),
          3,
        );
    return { cells: cells.toSpliced(2, 0, contexts), style };
  });
  return table(["SET", "NAMESPACE", "CONTEXT", "STATE", "RESULT"], rows);
}

export function lockLines({ path, pins, changes }: ProjectLock): Line[] {
  const nameOf = (pin: ProjectPin | undefined): string =>
    [pin?.version, pin?.commit?.slice(0, 7), pin?.digest?.slice(0, 19)].filter(Boolean).join(" ") ||
    "-";
  const rows = changes.map(({ set, before, after }) => ({
    cells: [set, (after ?? before)?.wanted ?? "", nameOf(before), nameOf(after)],
  }));
  const totals = `${path}: ${count(pins.length, "pin")}, ${count(changes.length, "change")}`;
  return [...table(["SET", "WANTED", "BEFORE", "NOW"], rows), { text: totals, style: "bold" }];
}
