// Renders a Fleet's status and history, and a list of Fleets.
import type { RolloutRecord } from "../../controller/fleet/fleet-status-schema.js";
import {
  groupClusters,
  type ClusterGroup,
  type FleetView,
} from "../../controller/fleet/steering/fleet-view.js";
import type { State } from "../../controller/status/status.js";
import { clusterStates } from "../../fleet/cluster-states.js";
import type { ClusterState } from "../../fleet/waves.js";
import { count, firstLines, listOf } from "../../objects/phrases.js";
import { describeTitle, type SourceTitle } from "../../sources/source.js";
import { table, tally, type Line, type Style } from "./line.js";

const mostGroups = 20;
const mostNamed = 3;
const mostCauseLines = 3;

const fleetStyles: Partial<Record<State, Style>> = { Error: "red", Warning: "yellow" };
const clusterStyles: Partial<Record<ClusterGroup["state"], Style>> = {
  failed: "red",
  unreachable: "yellow",
  drifted: "yellow",
  waiting: "dim",
};

interface ListedFleet extends Omit<FleetView, "clusters" | "history"> {
  counts: Partial<Record<ClusterState, number>>;
}

const titleOf = (source: SourceTitle | undefined): string => (source ? describeTitle(source) : "");
const firstLineOf = (text: string): string => text.split("\n", 1)[0] ?? "";
const indented = (texts: readonly string[]): Line[] => texts.map((it) => ({ text: `  ${it}` }));
const blank = { text: "" };

export function describeRevision({ history }: FleetView, id: string | undefined): string {
  const title = titleOf(history.findLast(({ revision }) => revision === id)?.source);
  return title ? `${id} (${title})` : (id ?? "none");
}

export function headlineOf({ message, clusters }: FleetView): string {
  const states = clusters.map(({ state }) => state);
  return `${firstLineOf(message)} [${tally(states, clusterStates) || "no clusters"}]`;
}

export function fleetStatusLines(view: FleetView, full = false): Line[] {
  const { namespace, name, state, reason, message, since, clusters, selected } = view;
  const states = clusters.map((it) => it.state);
  const unnamed = selected - clusters.length;
  const facts = {
    Revision: describeRevision(view, view.revision),
    "Last good": describeRevision(view, view.lastGoodRevision),
    Clusters: [tally(states, clusterStates), unnamed > 0 && `${unnamed} without a Manifest`]
      .filter(Boolean)
      .join(", "),
    "Last halt": lastHaltOf(view),
  };
  const stages = view.stages.map(({ name, state, ready, clusters, waves }) => ({
    cells: [name, state, `${ready}/${clusters}`, String(waves)],
  }));
  const heading = `Fleet ${namespace}/${name}: ${state} (${reason})${since ? ` since ${since}` : ""}`;
  return [
    { text: heading, style: fleetStyles[state] ?? "bold" },
    ...indented(message.split("\n")),
    blank,
    ...Object.entries(facts).flatMap(([fact, text]) =>
      text ? { text: fact.padEnd(11) + text } : [],
    ),
    ...(stages.length > 0 ? [blank, ...table(["STAGE", "STATE", "READY", "WAVES"], stages)] : []),
    ...(clusters.length > 0 ? [blank, ...clusterGroupLines(view, full)] : []),
  ];
}

/** The last halt or rollback in the history, unless the Fleet's message tells of it. */
function lastHaltOf({ history, reason }: FleetView): string | undefined {
  if (["Halted", "Unproven", "RollingBack", "RolledBack"].includes(reason)) return undefined;
  const halts = history.flatMap(({ revision, events }) =>
    events
      .filter(({ type }) => type === "Halted" || type === "RolledBack")
      .map(({ time, message }) => ({ time, text: `${revision} ${firstLineOf(message)}` })),
  );
  const last = halts.toSorted((a, b) => a.time.localeCompare(b.time)).at(-1);
  return last && `${last.time}: ${last.text}`;
}

/** A row for each group of like clusters, and under it the cause, if they are not ready. */
export function clusterGroupLines({ clusters }: FleetView, full = false): Line[] {
  const groups = groupClusters(clusters);
  // Many causes must not push the other states, or the revisions that they have, off the table.
  const rankOf = (group: ClusterGroup): number =>
    groups.indexOf(group) - groups.findIndex(({ state }) => state === group.state);
  const shown = groups.filter((it) => full || !it.message || rankOf(it) < mostGroups);
  const columns: Record<string, (group: ClusterGroup) => string> = {
    COUNT: (it) => String(it.clusters.length),
    STATE: (it) => it.state,
    ...(groups.some((it) => it.stage) && { STAGE: (it) => it.stage ?? "" }),
    REVISION: (it) => it.revision ?? "none",
    ...(groups.some((it) => it.source) && { SOURCE: (it) => titleOf(it.source) }),
    CLUSTERS: (it) => listOf(it.clusters, full ? Infinity : mostNamed),
  };
  const rows = shown.map((group) => ({
    cells: Object.values(columns).map((cellOf) => cellOf(group)),
    style: clusterStyles[group.state],
  }));
  const causes = [[], ...shown.map((group) => causeLines(group, full))];
  const hidden = groups.filter((it) => !shown.includes(it)).flatMap((it) => it.clusters);
  const rest = `and ${count(hidden.length, "more cluster")} with other causes; --full shows them all`;
  return [
    ...table(Object.keys(columns), rows).flatMap((line, at) => [line, ...(causes[at] ?? [])]),
    ...(hidden.length > 0 ? [{ text: rest }] : []),
  ];
}

function causeLines({ state, reason, message, since }: ClusterGroup, full: boolean): Line[] {
  if (!message) return [];
  const when = since && state !== "progressing" ? ` since ${since}` : "";
  const texts = `${reason}${when}: ${message}`.split("\n");
  return indented(firstLines(texts, full ? Infinity : mostCauseLines));
}

export function fleetListLines(fleets: readonly ListedFleet[], allNamespaces: boolean): Line[] {
  const rows = fleets.map((it) => ({
    cells: [
      ...(allNamespaces ? [it.namespace] : []),
      ...[it.name, it.state, it.reason, `${it.counts.ready ?? 0}/${it.selected}`],
      ...[String(it.counts.failed ?? 0), it.wave ?? "", it.revision ?? "none", titleOf(it.source)],
    ],
    style: fleetStyles[it.state],
  }));
  const heading = ["NAME", "STATE", "REASON", "READY", "FAILED", "WAVE", "REVISION", "SOURCE"];
  const causes = fleets
    .filter(({ ready }) => !ready)
    .map(({ namespace, name, message }) => ({
      text: `${namespace}/${name}: ${firstLineOf(message)}`,
    }));
  return [
    ...table([...(allNamespaces ? ["NAMESPACE"] : []), ...heading], rows),
    ...(causes.length > 0 ? [blank, ...causes] : []),
  ];
}

export function fleetHistoryLines(history: readonly RolloutRecord[]): Line[] {
  const rows = history.map(({ revision, outcome, source }) => ({
    cells: [revision, outcome, titleOf(source)],
    style: outcome === "Halted" || outcome === "RolledBack" ? ("red" as const) : ("bold" as const),
  }));
  const events = history.map(({ events }) =>
    indented(events.map(({ time, message }) => `${time}  ${firstLineOf(message)}`)),
  );
  return table(["REVISION", "OUTCOME", "SOURCE"], rows).flatMap((line, at) => [
    line,
    ...(events[at - 1] ?? []),
  ]);
}
