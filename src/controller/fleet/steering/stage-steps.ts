// Runs the waves of each stage in turn, and stops where a stage lacks its approval.
import { nextStep, waveEnds, type ClusterState } from "../../../fleet/waves.js";
import type { Stage } from "./stages.js";

type Stages = readonly Stage<unknown>[];

export interface StageStep {
  /** `unproven`: the stage is over with no cluster ready, and another follows. */
  state: "rolling" | "halted" | "unapproved" | "unproven" | "done";
  /** The index of the current stage, or of the last. */
  stage: number;
  /** Counted over all stages, from 1. */
  wave: number;
  waves: number;
  /** The size of the stage's first wave. */
  canaries: number;
  /** The indexes of the clusters to start, in order. */
  start: number[];
}

export function waveEndsOf({ waves, clusters }: Stage<unknown>): number[] {
  return waveEnds(waves, clusters.length);
}

/** `states` and `hasRevision` list the clusters of one stage after the other. */
export function nextStageStep(
  states: readonly ClusterState[],
  hasRevision: readonly boolean[],
  policy: { stages: Stages; maxFailures: number; approved: readonly string[] },
): StageStep {
  const { stages, maxFailures, approved } = policy;
  const failuresIn = (some: readonly ClusterState[]): number =>
    some.filter((state) => state === "failed").length;
  const isHalted = failuresIn(states) > maxFailures;
  const waves = stages.reduce((sum, stage) => sum + waveEndsOf(stage).length, 0);
  let step: StageStep = { state: "done", stage: 0, wave: 0, waves, canaries: 0, start: [] };
  let from = 0;
  for (const [index, stage] of stages.entries()) {
    const to = from + stage.clusters.length;
    const own = states.slice(from, to);
    const tolerated = maxFailures - failuresIn(states.slice(0, from));
    const next = nextStep(own, { waves: stage.waves, maxFailures: tolerated });
    // An unreachable cluster needs the approval too: it gets the revision once that is a good one.
    const isUnapproved =
      stage.needsApproval &&
      !approved.includes(stage.name) &&
      hasRevision.slice(from, to).includes(false);
    const isUnproven = next.state === "done" && !own.includes("ready") && to < states.length;
    const state = isUnapproved ? "unapproved" : isUnproven ? "unproven" : next.state;
    step = {
      state: isHalted && state !== "done" ? "halted" : state,
      stage: index,
      wave: step.wave + (isUnapproved ? 1 : next.wave),
      waves,
      canaries: waveEndsOf(stage)[0] ?? 0,
      start: next.start.map((at) => from + at),
    };
    if (state !== "done") break;
    from = to;
  }
  return step;
}

/** The stage that has a wave, and how long that wave soaks. */
export function soakOf(stages: Stages, wave: number): { stage: number; soak: number } {
  let last = 0;
  const stage = stages.findIndex((it) => wave <= (last += waveEndsOf(it).length));
  return { stage, soak: stages[stage]?.soak ?? 0 };
}
