// Turns each outcome of a reconcile into a state, a reason and a message.
import { writes, type ChangeEntry, type PlanEntry } from "../../objects/change-set.js";
import { invalidInput, KeelsonError, messageOf } from "../../objects/errors.js";
import { describePath, parsePointer } from "../../objects/field-path.js";
import { groupBy } from "../../objects/grouping.js";
import { count, firstLines, listOf } from "../../objects/phrases.js";
import type { Readiness } from "../reconciler/options.js";
import { isOutage } from "../reconciler/outage.js";
import type { StatusSummary } from "./status.js";

export interface Failure {
  phase: "cluster" | "source" | "apply" | "delete";
  error: unknown;
}

export const maxListed = 10;

export function summaryOfFailure({ error, phase }: Failure): StatusSummary {
  const { code = "Error", retryable = true } = error instanceof KeelsonError ? error : {};
  const message = messageOf(error);
  const state = phase === "delete" ? "Deleting" : retryable ? "Processing" : "Error";
  if (phase === "source") {
    const reason = retryable ? "SourceUnavailable" : "InvalidSource";
    return { state, reason, message, stalled: !retryable };
  }
  const isUnreachable = phase === "cluster" && (retryable || code === "NotFound");
  if (isUnreachable || isOutage(error)) {
    return { state: "Error", reason: code === "Unauthorized" ? code : "Unreachable", message };
  }
  if (!retryable) return { state, reason: code, message, stalled: true };
  return { state, reason: code === "NotHealthy" ? "Progressing" : "Retrying", message };
}

export function summaryOfRefusedStatus(error: KeelsonError): StatusSummary {
  // For an unknown field, the server quotes the whole resource.
  const message = error.message.replace(/Invalid value: "\{.*\}": /s, "");
  return { state: "Error", reason: "InvalidStatus", message, stalled: true };
}

/** The resource is still retried after its timeout, and may recover. */
export function summaryOfTimeout(summary: StatusSummary, timeout: string): StatusSummary {
  const reason = summary.reason === "Progressing" ? "NotHealthy" : summary.reason;
  return { state: "Error", reason, message: `after ${timeout}: ${summary.message}`, stalled: true };
}

/** An untyped check may return `false`, which must not count as Ready. */
export function summaryOfReadiness(readiness: Readiness): StatusSummary | undefined {
  const { state, message = "" } = { ...readiness };
  if (state === "Ready") return undefined;
  const reason = { Processing: "Progressing", Warning: "Degraded", Error: "NotHealthy" }[state];
  if (!reason)
    throw invalidInput(
      "readyCheck must return { state, message }: Ready, Processing, Warning or Error",
    );
  return { state, reason, message, stalled: state === "Error" };
}

export function summaryOfSuccess(entries: readonly ChangeEntry[], members: number): StatusSummary {
  const kept = entries.filter(({ action }) => action === "kept");
  const hooks = entries.filter(({ reason, hook }) => reason === "Hook" && !hook);
  const heading = [
    `${count(members, "object")} applied`,
    ...(hooks.length > 0 ? [`${count(hooks.length, "hook")} left out`] : []),
    ...(kept.length > 0 ? [`and ${kept.length} that left the set kept`] : []),
  ].join(", ");
  const lines = [...kept, ...hooks].map(({ subject, message }) => `${subject}: ${message}`);
  return { state: "Ready", reason: "Ready", message: listed(heading, lines) };
}

export function isChange(entry: ChangeEntry): boolean {
  return writes(entry) || entry.action === "deleted" || entry.action === "released";
}

/** Names objects, fields and managers, and never a value. */
export function summaryOfDrift(drifted: readonly PlanEntry[]): StatusSummary {
  const lines = drifted.map(({ subject, action, fields = [], before }) => {
    const changes = fields.map(
      ({ path, manager }) =>
        describePath(parsePointer(path), before) + (manager ? ` by "${manager}"` : ""),
    );
    return `${subject}: ${action === "created" ? "deleted" : changes.join(", ") || "taken over"}`;
  });
  const message = listed(`${count(drifted.length, "object")} drifted`, lines);
  return { state: "Warning", reason: "Drifted", message };
}

/** `created Service/shop/web; deleted Job/shop/a, Job/shop/b`. */
export function describeChanges(changes: readonly ChangeEntry[]): string {
  const parts = [...groupBy(changes, ({ action }) => action)].map(([action, entries]) => {
    const named = entries.map(({ subject, conflicts = [] }) => {
      const taken = conflicts.map(({ field, manager }) => `${field} from "${manager}"`);
      return taken.length > 0 ? `${subject} (took ${taken.join(", ")})` : subject;
    });
    return `${action} ${listOf(named, maxListed)}`;
  });
  return parts.join("; ");
}

function listed(heading: string, lines: readonly string[]): string {
  return [heading, ...firstLines(lines, maxListed)].join("\n  ");
}
