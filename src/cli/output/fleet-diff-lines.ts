// Renders what a Fleet would do besides changing objects: its settings, rollout and departures.
import {
  takesWaves,
  type Departure,
  type StagePreview,
} from "../../controller/fleet/preview/fleet-changes.js";
import type { FleetPreview } from "../../controller/fleet/preview/preview-fleet.js";
import type { SettingChange } from "../../controller/fleet/preview/setting-changes.js";
import { groupBy } from "../../objects/grouping.js";
import { stringifyJson } from "../../objects/json.js";
import { count, listOf } from "../../objects/phrases.js";
import { describeTitle } from "../../sources/source.js";
import type { Line } from "./line.js";

const headlines = {
  created: "would be created",
  configured: "would be configured",
  unchanged: "is unchanged",
};

const rollouts = {
  none: "No rollout starts.",
  starts: "A new revision would roll out",
  continues: "No new rollout starts. This revision has not finished its own",
  returns: "Every cluster would return to the last good revision at once, without waves.",
};

/** Deleted sets come first, and every one of them is named. */
export function fleetChangeLines(name: string, preview: FleetPreview, mostNamed: number): Line[] {
  const { action, settings, leftFields, holds, joining, leaving } = preview;
  const deleted = leaving.filter(({ set }) => set === "deleted");
  const named = (clusters: string[]): string =>
    `${count(clusters.length, "cluster")}: ${listOf(clusters, mostNamed)}`;
  const kept = leaving.filter(({ set }) => set === "kept").map(({ cluster }) => cluster);
  const lines: (Line | false)[] = [
    { text: `Fleet ${name} ${headlines[action]}`, style: "bold" },
    ...deletionLines(deleted),
    ...settings.map((it): Line => ({ text: `  ${describeSetting(it)}` })),
    leftFields.length > 0 && {
      text: `  Not in the file, but set by someone else, so an apply leaves: ${leftFields.join(", ")}`,
      style: "yellow",
    },
    joining.length > 0 && { text: `Joining, ${named(joining)}`, style: "green" },
    kept.length > 0 && {
      text: `Leaving with the set left in place, ${named(kept)}`,
      style: "yellow",
    },
    ...leaving
      .filter(({ set }) => set === "handedOver")
      .map(({ cluster, to = "another Secret" }) => ({
        text: `${cluster} is the same cluster as ${to}, which takes its set over`,
      })),
    ...rolloutLines(preview, mostNamed),
    ...holds.map(({ reason, message }): Line => {
      return { text: `Held now (${reason}): ${message}`, style: "yellow" };
    }),
  ];
  return lines.filter((it) => it !== false);
}

function deletionLines(deleted: readonly Departure[]): Line[] {
  return [...groupBy(deleted, ({ delay }) => delay ?? "")].map(([delay, group]) => {
    const names = group.map(({ cluster, objects }) =>
      objects === undefined ? cluster : `${cluster} (${count(objects, "object")})`,
    );
    const when = delay ? `after ${delay}` : "at once";
    const where = `${count(group.length, "cluster")} that would leave`;
    return {
      text: `THE SET WOULD BE DELETED ${when} on ${where}: ${names.join(", ")}`,
      style: "red",
    };
  });
}

function describeSetting({ field, change, before, after }: SettingChange): string {
  if (before === undefined && after === undefined) return `${field}: ${change}`;
  const show = (value: unknown): string =>
    value === undefined ? "(unset)" : typeof value === "string" ? value : stringifyJson(value);
  return `${field}: ${show(before)} -> ${show(after)}`;
}

function rolloutLines({ rollout, stages, source }: FleetPreview, mostNamed: number): Line[] {
  if (stages.length === 0) {
    return [{ text: `${rollouts[rollout]}${takesWaves(rollout) ? ", to no cluster." : ""}` }];
  }
  const [before, after] = [source.before, source.after].map((it) => it && describeTitle(it));
  const versioned = (source.after?.version ?? source.after?.commit) !== undefined;
  const title = !versioned ? "" : before && before !== after ? `${before} -> ${after}` : after;
  return [
    { text: `${rollouts[rollout]}${title ? ` (${title})` : ""}:`, style: "bold" },
    ...stages.flatMap((it) => stageLines(it, mostNamed)),
  ];
}

function stageLines({ name, waves, soak, needsApproval }: StagePreview, mostNamed: number): Line[] {
  const indent = name === undefined ? "  " : "    ";
  const soaks = soak ? `, then a soak of ${soak}` : "";
  const approval = needsApproval ? ": waits for approval (keelson fleet promote)" : "";
  const heading: Line = {
    text: `  Stage ${name}${approval}`,
    style: approval ? "yellow" : undefined,
  };
  return [
    ...(name === undefined ? [] : [heading]),
    ...(waves.length > 0
      ? []
      : [{ text: `${indent}It selects no cluster`, style: "yellow" as const }]),
    ...waves.map((clusters, at) => ({
      text: `${indent}Wave ${at + 1}, ${count(clusters.length, "cluster")}${soaks}: ${listOf(clusters, mostNamed)}`,
    })),
  ];
}
