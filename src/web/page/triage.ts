// Decides what a search matches, and what the overview shows as failing or as rolling out.
import { clusterStates, type ShownState } from "../../fleet/cluster-states.js";
import { groupBy } from "../../objects/grouping.js";
import type { Cell, ClusterRow, FleetRow, Group, SetRow } from "../protocol.js";

export interface SortedRows {
  fleets: FleetRow[];
  cells: Cell[];
  clusters: ClusterRow[];
  sets: SetRow[];
}

export const naturally = new Intl.Collator("en", { numeric: true });

export function rankOf({ state }: { state: ShownState }): number {
  return clusterStates.indexOf(state);
}

export function isTrouble(it: { state: ShownState }): boolean {
  return rankOf(it) <= clusterStates.indexOf("drifted");
}

export function hasFailed({ outcome }: SetRow): boolean {
  return ["Failed", "Interrupted", "Damaged"].includes(outcome);
}

/** Keeps what has every word of `q`, and the `state` and `namespace` if they are given. */
export function filtered(sortedRows: SortedRows, query: URLSearchParams): SortedRows {
  const words = query.get("q")?.toLowerCase().match(/\S+/g) ?? [];
  const [state, namespace] = [query.get("state"), query.get("namespace")];
  if (words.length === 0 && !state && !namespace) return sortedRows;
  const matches = (it: { namespace: string }, own: string, ...texts: unknown[]): boolean => {
    if ((state && own !== state) || (namespace && it.namespace !== namespace)) return false;
    const text = [it.namespace, own, ...texts].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };

  const labels = new Map(
    sortedRows.clusters.map((it) => [`${it.namespace}/${it.name}`, it.labels]),
  );
  const cells = sortedRows.cells.filter((it) => {
    const { fleet, manifest, cluster, stage, revision, source, reason, message } = it;
    const texts = [fleet ?? manifest, cluster, stage, revision, source, reason, message];
    return matches(it, it.state, ...texts, labels.get(`${it.namespace}/${cluster}`));
  });
  const ofFleet = groupBy(cells, (it) => `${it.namespace}/${it.fleet}`);
  const ofCluster = new Set(cells.map((it) => `${it.namespace}/${it.cluster}`));
  return {
    cells,
    fleets: sortedRows.fleets.flatMap((it) => {
      const own = ofFleet.get(`${it.namespace}/${it.name}`);
      if (own) return { ...it, groups: narrowed(it.groups, own) };
      return matches(it, "", it.name, it.revision, it.source, it.reason) ? it : [];
    }),
    clusters: sortedRows.clusters.filter(
      (it) => ofCluster.has(`${it.namespace}/${it.name}`) || matches(it, "", it.name, it.labels),
    ),
    sets: sortedRows.sets.filter((it) =>
      matches(it, hasFailed(it) ? "failed" : "", it.name, it.source, it.outcome, it.project),
    ),
  };
}

function narrowed(groups: Group[] | undefined, cells: readonly Cell[]): Group[] | undefined {
  const kept = new Set(cells.map(({ cluster }) => cluster));
  return groups
    ?.map((it) => ({ ...it, clusters: it.clusters.filter((name) => kept.has(name)) }))
    .filter(({ clusters }) => clusters.length > 0);
}

interface Triage {
  /** Errors first, then the newest. */
  fleets: FleetRow[];
  /** For each cluster that does not answer, what it holds up. It is told once, not for each Fleet. */
  outages: Cell[][];
  manifests: Cell[];
  sets: SetRow[];
  /** Those that wait for a person come first. */
  rollouts: FleetRow[];
}

export function triage({ fleets, cells, sets }: SortedRows): Triage {
  const isFailing = ({ state, reason, groups }: FleetRow): boolean => {
    const isOwn = (it: Group): boolean => isTrouble(it) && it.state !== "unreachable";
    const isOutage = groups && reason === "ClustersUnreachable";
    return state === "Error" || (state === "Warning" && !isOutage) || !!groups?.some(isOwn);
  };
  const unreachable = cells.filter((it) => it.state === "unreachable" && it.cluster);
  return {
    fleets: fleets
      .filter(isFailing)
      .sort(
        (a, b) =>
          Number(b.state === "Error") - Number(a.state === "Error") ||
          (b.since ?? "").localeCompare(a.since ?? ""),
      ),
    outages: [...groupBy(unreachable, (it) => `${it.namespace}/${it.cluster}`).values()],
    manifests: cells.filter(
      (it) => !it.fleet && isTrouble(it) && !(it.state === "unreachable" && it.cluster),
    ),
    sets: sets.filter(hasFailed),
    rollouts: fleets
      .filter(({ state }) => state === "Processing" || state === "Deleting")
      .sort((a, b) => Number(!!b.actions.promote) - Number(!!a.actions.promote)),
  };
}
