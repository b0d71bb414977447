// Runs the waves of each stage in turn, and stops where a stage lacks its approval.
import { nextStep, waveEnds, type ClusterState } from "../../../fleet/waves.js";
import type { Stage } from "./stages.js";

type Stages = readonly Stage<unknown>[];

/** A stage's index, and one of its waves, from 1. */
export interface Position {
  stage: number;
  wave: number;
}

/** In the current stage, or at the end of the last. */
export interface StageStep extends Position {
  /** `unproven`: the stage is over with no cluster ready, and another follows. */
  state: "rolling" | "halted" | "unapproved" | "unproven" | "done";
  /** The size of the stage's first wave. */
  canaries: number;
  /** The indexes of the clusters to start, in order. */
  start: number[];
}

export function waveEndsOf({ waves, clusters }: Stage<unknown>): number[] {
  return waveEnds(waves, clusters.length);
}

export function countWaves(stages: Stages): number {
  return stages.reduce((sum, stage) => sum + waveEndsOf(stage).length, 0);
}

/** `states` lists the clusters of one stage after the other. */
export function nextStageStep(
  states: readonly ClusterState[],
  policy: { stages: Stages; maxFailures: number; approved: readonly string[] },
): StageStep {
  const { stages, maxFailures, approved } = policy;
  const failuresIn = (some: readonly ClusterState[]): number =>
    some.filter((state) => state === "failed").length;
  const isHalted = failuresIn(states) > maxFailures;
  let step: StageStep = { state: "done", stage: 0, wave: 0, canaries: 0, start: [] };
  let from = 0;
  for (const [index, stage] of stages.entries()) {
    const to = from + stage.clusters.length;
    const own = states.slice(from, to);
    const tolerated = maxFailures - failuresIn(states.slice(0, from));
    const next = nextStep(own, { waves: stage.waves, maxFailures: tolerated });
    // A cluster that is unreachable or away needs it too: it gets the revision once that is good.
    const isUnapproved = stage.needsApproval && !approved.includes(stage.name);
    const isFollowed = from < to && index < stages.length - 1;
    const isUnproven = next.state === "done" && !own.includes("ready") && isFollowed;
    const state = isUnapproved ? "unapproved" : isUnproven ? "unproven" : next.state;
    step = {
      state: isHalted && state !== "done" ? "halted" : state,
      stage: index,
      wave: isUnapproved ? 1 : next.wave,
      canaries: waveEndsOf(stage)[0] ?? 0,
      start: next.start.map((at) => from + at),
    };
    if (state !== "done") break;
    from = to;
  }
  return step;
}

/** The wave's number among those of all stages. */
export function waveNumberOf(stages: Stages, { stage, wave }: Position): number {
  const upTo = (end: number): number => countWaves(stages.slice(0, end));
  const number = Math.min(upTo(stage) + wave, upTo(stage + 1));
  // A first stage with no cluster has no wave of its own.
  return number || Math.min(countWaves(stages), 1);
}

/** A stage that is opened again must not cut short the soak of a later one that was entered. */
export function soakBetween(stages: Stages, opened: Position, step: StageStep): number {
  const end = step.state === "done" || step.wave > 1 ? step.stage + 1 : step.stage;
  const later = stages.slice(opened.stage + 1, end).filter((it) => it.clusters.length > 0);
  return Math.max(stages[opened.stage]?.soak ?? 0, ...later.map((it) => it.soak));
}

export function isAfter(position: Position, other: Position): boolean {
  return (position.stage - other.stage || position.wave - other.wave) > 0;
}
