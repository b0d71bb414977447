// Reads a rollout's progress from a Fleet's status, and gives the fields that store it.
import { sourceOf } from "../../sources/source-kinds.js";
import type { SourceTitle } from "../../sources/source.js";
import type { Fleet } from "./fleet-schema.js";
import type { RolloutPlan } from "./fleet-snapshot.js";
import type { FleetStatus, StageStatus } from "./fleet-status-schema.js";
import { describeHalt } from "./fleet-summary.js";
import type { Revisions } from "./revisions.js";
import type { Progress } from "./rollout-decision.js";
import { withProgressEvents } from "./steering/rollout-events.js";
import { waveEndsOf } from "./steering/stage-steps.js";

export function progressOf({ status }: Fleet, revision: string, lastGood?: string): Progress {
  const {
    rejection,
    openedStage,
    openedWave = 0,
    soakingSince,
    approved = [],
  } = status?.rollout ?? {};
  return {
    revision,
    lastGood,
    rejected: rejection !== undefined,
    openedStage,
    openedWave,
    soakingSince: soakingSince ? Date.parse(soakingSince) : undefined,
    approved,
  };
}

export function titleOf({ spec }: Fleet, { newest, title }: Revisions): SourceTitle | undefined {
  const pinned = sourceOf(newest?.template.source);
  // The name of a copy says less than that of its original.
  return title ?? (pinned.object ? sourceOf(spec.template.source) : pinned).title;
}

/** The fields that a request can change, and that are stored even while nothing is rolled out. */
export function steeringFields(
  { metadata, spec, status = {} }: Fleet,
  { lastGood }: Revisions,
): FleetStatus {
  const { lastRequest, history, lastGoodRevision } = status;
  const { rejection, approved, openedStage, openedWave, lastGoodUID } = status.rollout ?? {};
  return {
    lastGoodRevision,
    lastRequest,
    history: history?.length ? history : undefined,
    rollout: {
      fleetUID: metadata.uid,
      lastGoodUID: lastGood?.uid ?? lastGoodUID,
      ...{ rejection, approved, openedStage, openedWave },
      suspendedManifests: spec.template.suspend || undefined,
    },
  };
}

/** The inverse of {@link progressOf}, with the wave, the stages and the history. */
export function progressFields(fleet: Fleet, revisions: Revisions, plan: RolloutPlan): FleetStatus {
  const { status = {} } = fleet;
  const { newest, lastGood, problem } = revisions;
  const { progress, wave, waves } = plan.decision;
  const good = progress.lastGood === newest?.id ? newest : lastGood;
  const { openedStage, openedWave, soakingSince, rejected } = progress;
  const title = titleOf(fleet, revisions);
  const cleared = Object.fromEntries(Object.keys(status.source ?? {}).map((it) => [it, undefined]));
  const steered = steeringFields(fleet, revisions);
  return {
    ...steered,
    revision: newest?.id,
    ...(!problem && { source: title && { ...cleared, ...title } }),
    lastGoodRevision: good?.id,
    history: withProgressEvents(status, plan),
    rollout: {
      ...steered.rollout,
      revisionUID: newest?.uid,
      lastGoodUID: good?.uid,
      rejection: rejected ? (status.rollout?.rejection ?? describeHalt(plan)) : undefined,
      openedStage,
      openedWave,
      soakingSince: soakingSince === undefined ? undefined : new Date(soakingSince).toISOString(),
      departures: plan.departures.status,
    },
    wave: `${wave}/${waves}`,
    stages: fleet.spec.rollout.stages?.length ? stageFields(plan) : undefined,
  };
}

function stageFields({ stages, states, decision }: RolloutPlan): StageStatus[] {
  const { phase, progress } = decision;
  let from = 0;
  return stages.map((stage, at) => {
    const own = states.slice(from, (from += stage.clusters.length));
    const waves = waveEndsOf(stage).length;
    const isOpened = !progress.rejected && progress.openedStage === stage.name;
    const isCurrent = at === decision.stage;
    let state: StageStatus["state"] = isCurrent && isOpened ? "RollingOut" : "Pending";
    if (isCurrent && phase === "unapproved") state = "AwaitingApproval";
    if (phase === "complete" || (at < decision.stage && !progress.rejected)) state = "Done";
    const ready = progress.rejected ? 0 : own.filter((it) => it === "ready").length;
    return { name: stage.name, state, waves, clusters: own.length, ready };
  });
}
