// Renders a plan as text: a diff for each object that would change, then totals.
import { toYaml } from "../../manifests/write.js";
import { isDifference, type Plan, type PlanEntry } from "../../objects/change-set.js";
import { describePath, parsePointer } from "../../objects/field-path.js";
import { count } from "../../objects/phrases.js";
import { entryLine, totalsOf } from "./entry-lines.js";
import { abridged, type Line } from "./line.js";
import { unifiedDiff } from "./unified-diff.js";

export function planLines({ entries, namespace }: Plan): Line[] {
  if (entries.length === 0) return [];
  const additions = entries.flatMap(({ added = [] }) => added).length;
  const unchanged = additions > 0 ? "Nothing to apply" : "No differences";
  const label = entries.some(isDifference) ? "Plan" : unchanged;
  const rest = additions > 0 ? `; apply leaves ${count(additions, "field")} that others added` : "";
  return [
    ...entries
      .filter(({ action, added }) => action !== "unchanged" || added)
      .flatMap((entry) => [...objectLines(entry, namespace), { text: "" }]),
    { text: `${label}: ${totalsOf(entries)}${rest}`, style: "bold" },
  ];
}

function objectLines(entry: PlanEntry, namespace: string | undefined): Line[] {
  const heading = entryLine({ ...entry, conflicts: [] }, namespace, true);
  const notes = [...driftOf(entry), ...additionsOf(entry)];
  if (entry.validated === false && entry.action !== "deleted") {
    notes.unshift(`not validated: it ${entry.message ?? "waits for other changes"}`);
  }
  return [
    { text: heading.text, style: "bold" },
    ...notes.map((note): Line => ({ text: `# ${note}`, style: "yellow" })),
    ...diffOf(entry),
  ];
}

function driftOf({ fields = [], conflicts = [], before }: PlanEntry): string[] {
  const drifted = fields
    .filter(({ manager }) => manager !== undefined)
    .map(
      ({ path, manager, time }) =>
        `${describePath(parsePointer(path), before)} was set by ${manager}${time ? ` at ${time}` : ""}`,
    );
  const taken = conflicts.map(({ field, manager }) => `${field} was set by ${manager}`);
  return abridged(drifted.length > 0 ? drifted : taken, "field");
}

function additionsOf({ added = [] }: PlanEntry): string[] {
  return added.map(
    ({ field, manager, time }) =>
      `${field} was added by ${manager}${time ? ` at ${time}` : ""}, and is not in the input`,
  );
}

function diffOf({ action, subject, before, after }: PlanEntry): Line[] {
  // Without this, an object that stays but has no `after` would read as removed.
  if (!after && action !== "deleted") return [];
  const live = before ? toYaml(before) : "";
  const planned = after ? toYaml(after) : "";
  if (live === planned) return [];
  return [
    { text: `--- ${before ? `live/${subject}` : "/dev/null"}`, style: "dim" },
    { text: `+++ ${after ? `planned/${subject}` : "/dev/null"}`, style: "dim" },
    ...unifiedDiff(live, planned),
  ];
}
