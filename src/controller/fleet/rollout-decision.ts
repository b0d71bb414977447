// Decides which revision each of a Fleet's clusters should run: soak time, halt, rollback, and the
// times at which none may get a new one.
import type { ClusterState } from "../../fleet/waves.js";
import type { Closure } from "./steering/schedule.js";
import {
  countWaves,
  isAfter,
  nextStageStep,
  soakBetween,
  waveNumberOf,
  type Position,
  type StageStep,
} from "./steering/stage-steps.js";
import { restStage, type Stage } from "./steering/stages.js";

export interface ClusterProgress {
  /** The revision that its Manifest holds, if it has one. */
  revision?: string;
  health: Exclude<ClusterState, "waiting">;
  /** It runs an older revision than the last good one, though it may have no Manifest now. */
  isBehind?: boolean;
  /** The newest revision gives it what the last good one does, so its health proves nothing. */
  isUnaffected?: boolean;
  /** It is progressing only in that it has yet to answer, and has got nothing of its revision. */
  isConnecting?: boolean;
}

/** The part of a rollout's state that is stored. The rest is read from the Manifests. */
export interface Progress {
  revision: string;
  lastGood?: string;
  rejected: boolean;
  /** By name, since the stages' sizes and order may change. Absent if the Fleet declares none. */
  openedStage?: string;
  /** Within that stage. 0 before the first wave. */
  openedWave: number;
  soakingSince?: number;
  /** The stages that a person has let the revision enter. */
  approved: readonly string[];
}

interface FleetPolicy {
  stages: readonly Stage<unknown>[];
  maxFailures: number;
  rollback: boolean;
  /** Whether there are windows or freezes, and the one that holds now. */
  hasSchedule: boolean;
  closure?: Closure;
}

export interface Decision {
  /** The index of the current stage, or of the last. */
  stage: number;
  /** Counted over all stages, from 1. */
  wave: number;
  waves: number;
  /** `unproven`: no cluster is ready, and no more may start. `complete`: every wave has passed. */
  phase: "rolling" | "soaking" | "unapproved" | "halted" | "rejected" | "unproven" | "complete";
  progress: Progress;
  /** The revision that each cluster is to hold. */
  targets: (string | undefined)[];
  /** Set if it keeps a revision from a cluster. */
  closure?: Closure;
  /** When the soak or the closure ends. */
  requeueAt?: number;
}

/** How many clusters past the first wave may become unreachable before any is ready. */
const spareCanaries = 2;

/**
 * `clusters` is in rollout order. Store `progress` before acting on `targets`, to survive a crash.
 * The waves pass a cluster that is connecting as they do an unreachable one, but a rollout ends,
 * well or badly, only once that is known.
 */
export function decideRollout(
  before: Progress,
  clusters: readonly ClusterProgress[],
  policy: FleetPolicy,
  now: number,
): Decision {
  const connecting = clusters.filter((it) => it.isConnecting).length;
  const isReady = clusters.some((it) => it.revision === before.revision && it.health === "ready");
  // They may all answer at once, and each would then be a canary.
  if (connecting > 0 && (isReady || connecting <= spareCanaries)) {
    const assumed = clusters.map((it): ClusterProgress =>
      it.isConnecting ? { ...it, health: "unreachable" } : it,
    );
    const passing = decideOn(before, assumed, policy, now);
    if (["rolling", "soaking", "unapproved"].includes(passing.phase)) return passing;
  }
  return decideOn(before, clusters, policy, now);
}

function decideOn(
  before: Progress,
  clusters: readonly ClusterProgress[],
  policy: FleetPolicy,
  now: number,
): Decision {
  const { revision, lastGood } = before;
  const { stages, closure } = policy;
  const states = clusters.map((cluster) => stateWith(revision, cluster, lastGood));
  const step = nextStageStep(states, { ...policy, approved: before.approved });
  const { state, start } = step;
  const opened = openedIn(before, stages, step, states);
  const waves = countWaves(stages);
  const unchanged = clusters.map(
    (it) => it.revision ?? (closure && it.isBehind ? undefined : lastGood),
  );
  const decided = (
    phase: Decision["phase"],
    change: Partial<Progress> = {},
    at: Position = step,
  ): Decision => {
    const progress = { ...before, soakingSince: undefined, ...change };
    const wave = waveNumberOf(stages, at);
    return { phase, progress, targets: unchanged, stage: at.stage, wave, waves };
  };
  const complete = (): Decision => ({
    ...decided("complete", { lastGood: revision, rejected: false }),
    ...everywhere(revision, clusters, lastGood, policy),
    wave: waves,
  });

  if (revision === lastGood) return complete();
  if (lastGood && (before.rejected || (state === "halted" && policy.rollback))) {
    return {
      ...decided("rejected", { rejected: true }, opened),
      ...everywhere(lastGood, clusters, lastGood, policy),
    };
  }
  if (state === "halted" || before.rejected) return decided("halted");
  const isProven = clusters.some((it, at) => states[at] === "ready" && !it.isUnaffected);
  const room = isProven ? Infinity : roomForCanaries(before, clusters, step, policy);
  const needsNoProof = states.includes("ready") && clusters.every((it) => it.isUnaffected);
  const endsUnproven = state === "done" && !isProven && !needsNoProof;
  if (room === undefined || state === "unproven" || endsUnproven) return decided("unproven");

  // The last wave soaks too, so that a revision which fails late never becomes the good one.
  const hasSettled = opened && (state === "done" || isAfter(step, opened));
  const soakingSince = hasSettled ? (before.soakingSince ?? now) : undefined;
  if (opened && soakingSince !== undefined) {
    const requeueAt = soakingSince + soakBetween(stages, opened, step);
    if (now < requeueAt) return { ...decided("soaking", { soakingSince }, opened), requeueAt };
  }
  if (state === "done") return complete();
  // A soak that is over stays over while the rollout waits.
  if (state === "unapproved") return decided("unapproved", { soakingSince });
  if (closure && start.length > 0)
    return { ...decided("rolling", { soakingSince }), closure, requeueAt: closure.until };
  const heldBack = new Set(start.filter((at) => !clusters[at]?.isUnaffected).slice(room));
  const starting = new Set(start.filter((at) => !heldBack.has(at)));
  const targets = unchanged.map((held, at) => (starting.has(at) ? revision : held));
  // A stage that has moved ahead, or gained a cluster, is soaked before the rollout goes on.
  const reopens = start.length > 0 && step.stage !== opened?.stage;
  const { stage, wave } = !opened || reopens || isAfter(step, opened) ? step : opened;
  const name = stages[stage]?.name;
  const openedStage = stages.length === 1 && name === restStage ? undefined : name;
  return { ...decided("rolling", { openedStage, openedWave: wave }), targets };
}

/** The last wave that the revision has entered. If its stage is gone, the last that has begun. */
function openedIn(
  { openedStage, openedWave }: Progress,
  stages: FleetPolicy["stages"],
  step: StageStep,
  states: readonly ClusterState[],
): Position | undefined {
  if (openedWave === 0) return undefined;
  if (!openedStage && stages.length <= 1) return { stage: 0, wave: openedWave };
  const stage = stages.findIndex(({ name }) => name === openedStage);
  if (stage >= 0) return { stage, wave: openedWave };
  if (step.state === "done" || states.includes("progressing")) return step;
  if (step.wave > 1) return { stage: step.stage, wave: step.wave - 1 };
  return step.stage > 0 ? { stage: step.stage - 1, wave: Infinity } : undefined;
}

/**
 * Gives every cluster a good revision. To one that the rollout left out it is still new, so that
 * waits for a window, and until the cluster answers: it could return in a freeze.
 */
function everywhere(
  id: string,
  clusters: readonly ClusterProgress[],
  lastGood: string | undefined,
  { hasSchedule, closure }: FleetPolicy,
): Pick<Decision, "targets" | "closure" | "requeueAt"> {
  const isLeftOut = ({ revision, isBehind }: ClusterProgress): boolean =>
    revision !== id && (!!isBehind || (revision !== undefined && revision === lastGood));
  const waits = (it: ClusterProgress): boolean =>
    isLeftOut(it) && (!!closure || (hasSchedule && it.health === "unreachable"));
  const targets = clusters.map((it) => (waits(it) ? it.revision : id));
  return closure && clusters.some(waits)
    ? { targets, closure, requeueAt: closure.until }
    : { targets };
}

/**
 * How many more clusters may start on a revision that is ready nowhere, in whatever order they join
 * or return. Undefined once so many became unreachable that the revision may be the cause.
 */
function roomForCanaries(
  { revision, lastGood }: Progress,
  clusters: readonly ClusterProgress[],
  { canaries }: StageStep,
  { maxFailures }: FleetPolicy,
): number | undefined {
  const count = (health: ClusterProgress["health"]): number =>
    clusters.filter((it) => it.revision === revision && it.health === health && !it.isUnaffected)
      .length;
  // Before the first good revision, an unreachable cluster may never have been reachable.
  if (lastGood && count("unreachable") >= canaries + spareCanaries + maxFailures) return undefined;
  return Math.max(canaries - count("progressing"), 0);
}

/**
 * A cluster that is unreachable on a good revision is skipped, and keeps that revision.
 * Otherwise the end of an outage would update every cluster at once.
 */
export function stateWith(
  revision: string,
  cluster: ClusterProgress,
  lastGood?: string,
): ClusterState {
  const isOnGood = cluster.isBehind || (lastGood !== undefined && cluster.revision === lastGood);
  const isSkipped = cluster.health === "unreachable" && isOnGood;
  return cluster.revision === revision || isSkipped ? cluster.health : "waiting";
}
