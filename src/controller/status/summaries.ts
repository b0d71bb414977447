import type { ChangeEntry, PlanEntry } from "../../objects/change-set.js";
import { KeelsonError, messageOf } from "../../objects/errors.js";
import { groupBy } from "../../objects/grouping.js";
import { count } from "../../objects/phrases.js";
import { isOutage } from "../reconciler/targets.js";
import type { StatusSummary } from "./status.js";

/** The part of a reconcile that was under way. */
export type Phase = "cluster" | "source" | "apply" | "delete";

const mostNamed = 10;

export function verdictOfError(error: unknown, phase: Phase): StatusSummary {
  const { code = "Error", retryable = true } = error instanceof KeelsonError ? error : {};
  const message = inTermsOfSettings(messageOf(error));
  const state = phase === "delete" ? "Deleting" : retryable ? "Processing" : "Error";
  if (phase === "source") {
    const reason = retryable ? "SourceUnavailable" : "InvalidSource";
    return { state, reason, message, stalled: !retryable };
  }
  const noWayThere = phase === "cluster" && (retryable || code === "NotFound");
  if (noWayThere || isOutage(error)) {
    return { state: "Error", reason: code === "Unauthorized" ? code : "Unreachable", message };
  }
  if (!retryable) return { state, reason: code, message, stalled: true };
  return { state, reason: code === "NotHealthy" ? "Progressing" : "Retrying", message };
}

/** What is still on its way at the timeout has failed. It is tried further, and may yet recover. */
export function overdue(verdict: StatusSummary, timeout: string): StatusSummary {
  const reason = verdict.reason === "Progressing" ? "NotHealthy" : verdict.reason;
  return { state: "Error", reason, message: `after ${timeout}: ${verdict.message}`, stalled: true };
}

export function verdictOfSuccess(entries: readonly ChangeEntry[], objects: number): StatusSummary {
  const kept = entries.filter(({ action }) => action === "kept");
  const hooks = entries.filter(({ reason }) => reason === "Hook");
  const heading = [
    `${count(objects - hooks.length, "object")} applied`,
    ...(hooks.length > 0 ? [`${count(hooks.length, "hook")} left out`] : []),
    ...(kept.length > 0 ? [`and ${kept.length} that left the set kept`] : []),
  ].join(", ");
  const lines = [...kept, ...hooks].map(({ subject, message }) => `${subject}: ${message}`);
  return { state: "Ready", reason: "Ready", message: inTermsOfSettings(listed(heading, lines)) };
}

export function isWritten({ action }: ChangeEntry): boolean {
  return ["created", "configured", "adopted", "recreated"].includes(action);
}

export function isChange(entry: ChangeEntry): boolean {
  return isWritten(entry) || entry.action === "deleted" || entry.action === "released";
}

/** Names objects, fields and managers, and never a value. */
export function verdictOfDrift(drifted: readonly PlanEntry[]): StatusSummary {
  const lines = drifted.map(({ subject, action, fields = [] }) => {
    const changes = fields.map(({ path, manager }) => (manager ? `${path} by "${manager}"` : path));
    return `${subject}: ${action === "created" ? "deleted" : changes.join(", ") || "taken over"}`;
  });
  const message = listed(`${count(drifted.length, "object")} drifted`, lines);
  return { state: "Warning", reason: "Drifted", message };
}

/** `created Service/shop/web; deleted Job/shop/a, Job/shop/b`. */
export function summaryOf(changes: readonly ChangeEntry[]): string {
  const parts = [...groupBy(changes, ({ action }) => action)].map(([action, entries]) => {
    const named = entries.slice(0, mostNamed).map(({ subject, conflicts = [] }) => {
      const taken = conflicts.map(({ field, manager }) => `${field} from "${manager}"`);
      return taken.length > 0 ? `${subject} (took ${taken.join(", ")})` : subject;
    });
    const rest = entries.length > mostNamed ? ` and ${entries.length - mostNamed} more` : "";
    return `${action} ${named.join(", ")}${rest}`;
  });
  return parts.join("; ");
}

function listed(heading: string, lines: readonly string[]): string {
  const rest = lines.length > mostNamed ? [`and ${lines.length - mostNamed} more`] : [];
  return [heading, ...lines.slice(0, mostNamed), ...rest].join("\n  ");
}

/** The engine names the way out by its flag; here the same thing is a field. */
export function inTermsOfSettings(message: string): string {
  const flags = /(pass )?--(adopt|recreate|delete-data|max-deletes|create-namespace)\b/g;
  return message.replace(flags, (_, pass: string | undefined, flag: string) => {
    const field = flag.replace(/-(.)/, (_, letter: string) => letter.toUpperCase());
    return pass ? `set ${field}` : field;
  });
}
