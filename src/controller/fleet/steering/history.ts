// Keeps the record of a Fleet's last rollouts, so that a halt or a rollback outlasts its cause.
import type { FleetStatus, RolloutEvent, RolloutRecord } from "../fleet-status-schema.js";

const mostRollouts = 10;
const mostEvents = 20;

type History = readonly RolloutRecord[];

const outcomes: Record<RolloutEvent["type"], RolloutRecord["outcome"]> = {
  Started: "RollingOut",
  AwaitingApproval: "RollingOut",
  Approved: "RollingOut",
  Retried: "RollingOut",
  Halted: "Halted",
  RolledBack: "RolledBack",
  RolledOut: "RolledOut",
};

/** Starts a record. The last good revision's stays, however many others follow it. */
export function withRollout(
  history: History,
  record: RolloutRecord,
  lastGood: string | undefined,
): RolloutRecord[] {
  const ended = history.map((it) =>
    it.outcome === "RollingOut" ? { ...it, outcome: "Superseded" as const } : it,
  );
  const all = [...ended, record];
  const good = all.findLast(({ revision }) => revision === lastGood);
  const oldest = all.length > mostRollouts ? all.find((it) => it !== good) : undefined;
  return all.filter((it) => it !== oldest);
}

/** A long record keeps its start, which has the first cause, and its end. */
export function withEvent(record: RolloutRecord, event: RolloutEvent): RolloutRecord {
  const events = [...record.events, event];
  if (events.length > mostEvents) events.splice(mostEvents / 2, 1);
  return { ...record, outcome: outcomes[event.type], events };
}

/** The revisions that a person may go back to, newest first. Their Secrets are kept. */
export function goodRevisionsIn({ history = [], lastGoodRevision }: FleetStatus): string[] {
  const good = history.filter((it) => it.outcome === "RolledOut").map((it) => it.revision);
  return [...new Set([lastGoodRevision ?? [], good.reverse()].flat())];
}

/** The first of the revisions that differ from this one only in settings, variables or labels. */
export function releaseOf({ history }: FleetStatus, id: string | undefined): string | undefined {
  return history?.findLast(({ revision }) => revision === id)?.sameAs ?? id;
}
