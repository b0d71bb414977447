// Writes a rollout's start, and each turn that it takes, into the Fleet's history.
import { conditionOf } from "../../../health/conditions.js";
import { sourceOf } from "../../../sources/source-kinds.js";
import type { SourceTitle } from "../../../sources/source.js";
import { timestamp } from "../../../objects/timestamp.js";
import type { Fleet } from "../fleet-schema.js";
import type { RolloutPlan } from "../fleet-snapshot.js";
import {
  noProgress,
  type FleetStatus,
  type RolloutEvent,
  type RolloutRecord,
} from "../fleet-status-schema.js";
import { countsOf, describeHalt, describeWave } from "../fleet-summary.js";
import type { Revisions } from "../revisions.js";
import { releaseOf, withEvent, withRollout } from "./history.js";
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
  const isSameRelease = isSameTemplate || (!!newest.release && newest.release === before?.release);
  // A cluster's Secret serves many Fleets, and a change to it must not ship a rejected template.
  // A setting such as `timeout` may mend a failure, but not what a person has rolled back for.
  const { rejection: stored } = status.rollout ?? {};
  const earlier =
    !isReturn && (isOnRequest(stored) ? isSameRelease : isSameTemplate) ? stored : undefined;
  const mayBeMended = newest.fingerprint === lastGood?.fingerprint && !isOnRequest(earlier);
  const rejection = mayBeMended ? undefined : earlier;
  const cause = isSameTemplate ? "a cluster's variables or labels" : "the spec or its source";
  const message = isReturn
    ? "the last good revision is declared again, so every cluster returns to it at once"
    : `${before ? `${cause} changed` : "the first revision"}${rejection ? `; it stays rolled back, as ${before?.id} was` : ""}`;
  const alike = newest.release && newest.release === lastGood?.release ? lastGood : undefined;
  const record: RolloutRecord = {
    revision: newest.id,
    number: newest.number,
    source,
    sameAs: releaseOf(status, isSameRelease ? before?.id : alike?.id),
    outcome: isReturn ? "RolledOut" : rejection ? "RolledBack" : "RollingOut",
    events: [{ type: "Started", time: timestamp(), message }],
  };
  return {
    ...status,
    revision: newest.id,
    history: withRollout(status.history ?? [], record, lastGood?.id),
    rollout: { ...status.rollout, ...noProgress, rejection },
  };
}

/** The history with the halt that the plan finds. That is so even while nothing is rolled out. */
export function withHalt(
  { history = [], rollout }: FleetStatus,
  plan: RolloutPlan,
): RolloutRecord[] {
  const last = history.at(-1);
  if (!last) return history;
  const { phase, progress } = plan.decision;
  const isHalted = progress.rejected
    ? rollout?.rejection === undefined
    : phase === "halted" || phase === "unproven";
  // A cluster that fails and recovers by turns halts its wave only once.
  const halted = `halted in ${describeWave(plan)}: `;
  const record =
    isHalted && !isRecorded(last, "Halted", halted)
      ? withEvent(last, { type: "Halted", time: timestamp(), message: halted + describeHalt(plan) })
      : last;
  const isOpen = last.outcome === "Halted" || last.outcome === "RollingOut";
  const outcome = isOpen ? (isHalted ? "Halted" : "RollingOut") : last.outcome;
  return history.with(-1, { ...record, outcome });
}

/** Since the last retry. */
function isRecorded({ events }: RolloutRecord, type: RolloutEvent["type"], start: string): boolean {
  const attempt = events.slice(events.findLastIndex((it) => it.type === "Retried") + 1);
  return attempt.some((it) => it.type === type && it.message.startsWith(start));
}

/** The history with what the plan does, or finds, that the status does not tell of yet. */
export function withProgressEvents(status: FleetStatus, plan: RolloutPlan): RolloutRecord[] {
  const { lastGoodRevision, rollout } = status;
  const history = withHalt(status, plan);
  const last = history.at(-1);
  if (!last) return history;
  const { phase, progress } = plan.decision;
  const stage = plan.stages[plan.decision.stage]?.name;
  const events: Omit<RolloutEvent, "time">[] = [];
  if (progress.rejected && rollout?.rejection === undefined) {
    const message = `rolled back to ${progress.lastGood}: ${describeHalt(plan)}`;
    events.push({ type: "RolledBack", message });
  }
  const awaits = `awaits approval for stage ${stage},`;
  if (phase === "unapproved" && !isRecorded(last, "AwaitingApproval", awaits)) {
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
  return history.with(-1, record);
}
