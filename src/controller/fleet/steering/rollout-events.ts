// Writes a rollout's start, and each turn that it takes, into the Fleet's history.
import { conditionOf } from "../../../health/conditions.js";
import { sourceOf } from "../../../sources/source-kinds.js";
import type { SourceTitle } from "../../../sources/source.js";
import { timestamp } from "../../status/status.js";
import type { Fleet } from "../fleet-schema.js";
import type { RolloutPlan } from "../fleet-snapshot.js";
import type { FleetStatus, RolloutEvent, RolloutRecord } from "../fleet-status-schema.js";
import { countsOf, describeHalt, describeWave } from "../fleet-summary.js";
import type { Revisions } from "../revisions.js";
import { withEvent, withRollout } from "./history.js";
import { isOnRequest } from "./requests.js";

/** A Fleet from before there was a history gets the records that its status tells of. */
export function historyOf(fleet: Fleet, { all }: Revisions): RolloutRecord[] {
  const { history, revision, lastGoodRevision, source, rollout } = fleet.status ?? {};
  if (history) return history;
  const ids = [...new Set([lastGoodRevision ?? [], revision ?? []].flat())];
  return ids.map((id) => {
    const { number = 0, template } = all.find((it) => it.id === id) ?? {};
    const record: RolloutRecord = {
      revision: id,
      number,
      source: (id === revision ? source : undefined) ?? sourceOf(template?.source).title,
      outcome: id === lastGoodRevision ? "RolledOut" : "RollingOut",
      events: [],
    };
    if (id !== revision || rollout?.rejection === undefined) return record;
    const time = conditionOf(fleet, "Ready")?.lastTransitionTime ?? timestamp();
    return withEvent(record, { type: "RolledBack", time, message: rollout.rejection });
  });
}

/** The status once the newest revision has taken the place of the one in it. */
export function withNewest(
  status: FleetStatus,
  { newest, lastGood, all }: Revisions,
  source: SourceTitle | undefined,
): FleetStatus {
  if (!newest || newest.id === status.revision) return status;
  const before = all.find(({ id }) => id === status.revision);
  const isReturn = newest === lastGood;
  const isSameTemplate = newest.fingerprint === before?.fingerprint;
  // A cluster's Secret serves many Fleets, and a change to it must not ship a rejected template.
  const earlier = isSameTemplate && !isReturn ? status.rollout?.rejection : undefined;
  const mayBeMended = newest.fingerprint === lastGood?.fingerprint && !isOnRequest(earlier);
  const rejection = mayBeMended ? undefined : earlier;
  const cause = isSameTemplate ? "a cluster's variables or labels" : "the spec or its source";
  const message = isReturn
    ? "the last good revision is declared again, so every cluster returns to it at once"
    : `${before ? `${cause} changed` : "the first revision"}${rejection ? `; it stays rolled back, as ${before?.id} was` : ""}`;
  const record: RolloutRecord = {
    revision: newest.id,
    number: newest.number,
    source,
    outcome: isReturn ? "RolledOut" : rejection ? "RolledBack" : "RollingOut",
    events: [{ type: "Started", time: timestamp(), message }],
  };
  const afresh = { approved: undefined, openedWave: 0, soakingSince: undefined };
  return {
    ...status,
    revision: newest.id,
    history: withRollout(status.history ?? [], record, lastGood?.id),
    rollout: { ...status.rollout, ...afresh, rejection },
  };
}

/** The history with what the plan does, or finds, that the status does not tell of yet. */
export function withProgress(status: FleetStatus, plan: RolloutPlan): RolloutRecord[] {
  const { history = [], lastGoodRevision, rollout } = status;
  const last = history.at(-1);
  if (!last) return history;
  const { phase, progress } = plan.decision;
  const stage = plan.stages[plan.decision.stage]?.name;
  const isRejected = progress.rejected && rollout?.rejection === undefined;
  const isHalted = isRejected || (["halted", "unproven"].includes(phase) && !progress.rejected);
  const attempt = last.events.slice(last.events.findLastIndex((it) => it.type === "Retried") + 1);
  const isRecorded = (type: RolloutEvent["type"], start: string): boolean =>
    attempt.some((it) => it.type === type && it.message.startsWith(start));

  const events: Omit<RolloutEvent, "time">[] = [];
  // A cluster that fails and recovers by turns halts its wave only once.
  const halted = `halted in ${describeWave(plan)}: `;
  if (isHalted && !isRecorded("Halted", halted))
    events.push({ type: "Halted", message: halted + describeHalt(plan) });
  if (isRejected) {
    const message = `rolled back to ${progress.lastGood}: ${describeHalt(plan)}`;
    events.push({ type: "RolledBack", message });
  }
  const awaits = `awaits approval for stage ${stage},`;
  if (phase === "unapproved" && !isRecorded("AwaitingApproval", awaits)) {
    const { ready, clusters } = countsOf(plan, plan.states);
    const message = `${awaits} and is ready on ${ready} of ${clusters} clusters`;
    events.push({ type: "AwaitingApproval", stage, message });
  }
  if (progress.lastGood === progress.revision && lastGoodRevision !== progress.revision) {
    const { ready, clusters } = countsOf(plan, plan.states);
    const message = `passed every wave, and is ready on ${ready} of ${clusters} clusters`;
    events.push({ type: "RolledOut", message });
  }
  const record = events.reduce((it, event) => withEvent(it, { ...event, time: timestamp() }), last);
  const isOpen = record.outcome === "Halted" || record.outcome === "RollingOut";
  const outcome = isOpen ? (isHalted ? "Halted" : "RollingOut") : record.outcome;
  return history.with(-1, { ...record, outcome });
}
