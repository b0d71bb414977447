// Renders each object's change or health as text, and the totals.
import { logLinesOf } from "../../apply/wait/not-healthy.js";
import type { Action, ChangeEntry, HealthEntry } from "../../objects/change-set.js";
import { groupKindOf, type ObjectRef } from "../../objects/identity.js";
import { count } from "../../objects/phrases.js";
import { table, tally, type Line, type Style } from "./line.js";

const styles: Record<Action, Style> = {
  created: "green",
  configured: "cyan",
  adopted: "cyan",
  recreated: "yellow",
  deleted: "red",
  released: "yellow",
  kept: "yellow",
  skipped: "yellow",
  failed: "red",
  unchanged: "dim",
};

const explained: readonly Action[] = ["kept", "skipped", "released", "deleted", "recreated"];

/** An object as kubectl takes it: `deployment.apps/web`, with `-n` outside the set's namespace. */
export function nameOf(ref: ObjectRef, setNamespace: string | undefined): string {
  const elsewhere = ref.namespace && ref.namespace !== setNamespace ? ` -n ${ref.namespace}` : "";
  return `${groupKindOf(ref).toLowerCase()}/${ref.name}${elsewhere}`;
}

/** `deployment.apps/web configured`, and why or from whom where that matters. */
export function entryLine(
  entry: ChangeEntry,
  setNamespace: string | undefined,
  planned = false,
): Line {
  const verb = planned ? plannedVerb(entry.action) : entry.action;
  const hook = entry.hook ? ` (${entry.hook.replaceAll(",", " and ")} hook)` : "";
  return {
    text: `${nameOf(entry, setNamespace)} ${verb}${hook}${detailOf(entry)}`,
    style: styles[entry.action],
  };
}

function plannedVerb(action: Action): string {
  return action === "failed" ? "would fail" : `would be ${action}`;
}

// The run's error says why an object failed, so its line does not.
function detailOf({ action, reason, message, conflicts = [] }: ChangeEntry): string {
  const why = message ?? reason;
  if (explained.includes(action) || reason === "Expanded") return why ? `: ${why}` : "";
  if (action === "failed" || conflicts.length === 0) return "";
  const taken = [...new Set(conflicts.map(({ manager }) => manager))].map((manager) => {
    const fields = conflicts.filter((other) => other.manager === manager).map(({ field }) => field);
    const rest = fields.length > 3 ? ` and ${count(fields.length - 3, "more field")}` : "";
    return `${fields.slice(0, 3).join(", ")}${rest} from ${manager}`;
  });
  return ` (took ${taken.join("; ")})`;
}

/** `2 created, 1 deleted, 40 unchanged; 2 hooks`. */
export function totalsOf(entries: readonly ChangeEntry[]): string {
  const actions = entries.filter(({ hook }) => !hook).map(({ action }) => action);
  const hooks = entries.filter(({ hook }) => hook);
  const failed = hooks.filter(({ action, status }) => action === "failed" || status === "Failed");
  const failures = failed.length > 0 ? `, ${failed.length} failed` : "";
  const totals = [
    tally(actions, Object.keys(styles) as Action[]),
    hooks.length > 0 && `${count(hooks.length, "hook")}${failures}`,
  ];
  return totals.filter(Boolean).join("; ") || "no objects";
}

export function totalsLines(entries: readonly ChangeEntry[]): Line[] {
  return entries.length > 0 ? [{ text: totalsOf(entries), style: "bold" }] : [];
}

/** `3 of 4 objects healthy`, and apart from those, how many are only known to exist. */
export function healthTotalsOf(entries: readonly HealthEntry[]): string {
  const checked = entries.filter(({ existsOnly }) => !existsOnly);
  const healthy = checked.filter(({ status }) => status === "Current").length;
  const others = entries.length - checked.length;
  const exist = `${count(others, "object")} ${others === 1 ? "exists" : "exist"}; nothing more is known`;
  const total = `${healthy} of ${count(checked.length, "object")} healthy`;
  return others === 0 ? total : checked.length === 0 ? exist : `${total}, and ${exist}`;
}

/** Unhealthy objects come last, where they stay on screen after a long table. */
export function healthLines(
  entries: readonly HealthEntry[],
  setNamespace: string | undefined,
): Line[] {
  const rows = entries
    .toSorted((a, b) => Number(b.status === "Current") - Number(a.status === "Current"))
    .flatMap((entry) => {
      const [message = "", ...more] = [
        ...entry.message.split("\n"),
        ...logLinesOf(entry.log ?? []),
      ];
      return [
        { cells: [nameOf(entry, setNamespace), entry.status, message], style: healthStyle(entry) },
        ...more.map((line) => ({ cells: ["", "", line.trim()], style: styles.unchanged })),
      ];
    });
  return table(["OBJECT", "STATUS", "MESSAGE"], rows);
}

function healthStyle({ status }: HealthEntry): Style | undefined {
  if (status === "Current") return undefined;
  return status === "Failed" || status === "NotFound" ? "red" : "yellow";
}
