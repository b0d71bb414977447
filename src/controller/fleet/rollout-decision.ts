// Decides which revision each of a Fleet's clusters should run: waves, soak time, halt and
// rollback.
import { nextStep, waveEnds, type ClusterState, type RolloutPolicy } from "../../fleet/waves.js";

export interface ClusterProgress {
  /** The revision that its Manifest holds, if it has one. */
  revision?: string;
  health: Exclude<ClusterState, "waiting">;
}

/** The part of a rollout's state that is stored. The rest is read from the Manifests. */
export interface Progress {
  revision: string;
  lastGood?: string;
  rejected: boolean;
  /** 0 before the first wave. */
  openedWave: number;
  soakingSince?: number;
}

interface FleetPolicy extends RolloutPolicy {
  /** In milliseconds. */
  soak: number;
  rollback: boolean;
}

export interface Decision {
  /** `unproven`: no cluster is ready, and no more may start. `complete`: every wave has passed. */
  phase: "rolling" | "soaking" | "halted" | "rejected" | "unproven" | "complete";
  progress: Progress;
  /** The revision that each cluster is to hold. */
  targets: (string | undefined)[];
  wave: number;
  waves: number;
  /** When the soak ends. */
  requeueAt?: number;
}

/** How many clusters past the first wave may become unreachable before any is ready. */
const spareCanaries = 2;

/** `clusters` is in rollout order. Store `progress` before acting on `targets`, to survive a crash. */
export function decideRollout(
  before: Progress,
  clusters: readonly ClusterProgress[],
  policy: FleetPolicy,
  now: number,
): Decision {
  const { revision, lastGood, openedWave } = before;
  const states = clusters.map((cluster) => stateWith(revision, cluster, lastGood));
  const { state, wave, waves, start } = nextStep(states, policy);
  const unchanged = clusters.map((cluster) => cluster.revision ?? lastGood);
  const decided = (
    phase: Decision["phase"],
    change: Partial<Progress>,
    targets = unchanged,
  ): Decision => {
    const progress = { ...before, soakingSince: undefined, ...change };
    return { phase, progress, targets, wave, waves };
  };
  const everywhere = (id: string): string[] => clusters.map(() => id);
  const complete = (): Decision => ({
    ...decided("complete", { lastGood: revision, rejected: false }, everywhere(revision)),
    wave: waves,
  });

  if (revision === lastGood) return complete();
  if (lastGood && (before.rejected || (state === "halted" && policy.rollback))) {
    const rejected = decided("rejected", { rejected: true }, everywhere(lastGood));
    return { ...rejected, wave: Math.min(openedWave, waves) };
  }
  if (state === "halted" || before.rejected) return decided("halted", {});
  const room = states.includes("ready") ? Infinity : roomForCanaries(before, clusters, policy);
  if (room === undefined || (state === "done" && room < Infinity)) return decided("unproven", {});

  // The last wave soaks too, so that a revision which fails late never becomes the good one.
  if (openedWave > 0 && (state === "done" || wave > openedWave)) {
    const soakingSince = before.soakingSince ?? now;
    const requeueAt = soakingSince + policy.soak;
    if (now < requeueAt) {
      return {
        ...decided("soaking", { soakingSince }),
        wave: Math.min(openedWave, waves),
        requeueAt,
      };
    }
  }
  if (state === "done") return complete();
  const starting = new Set(start.slice(0, room));
  const targets = unchanged.map((held, at) => (starting.has(at) ? revision : held));
  return decided("rolling", { openedWave: Math.max(wave, openedWave) }, targets);
}

/**
 * How many more clusters may start on a revision that is ready nowhere, in whatever order they join
 * or return. Undefined once so many became unreachable that the revision may be the cause.
 */
function roomForCanaries(
  { revision, lastGood }: Progress,
  clusters: readonly ClusterProgress[],
  { waves, maxFailures }: FleetPolicy,
): number | undefined {
  const [canaries = 0] = waveEnds(waves, clusters.length);
  const count = (health: ClusterProgress["health"]): number =>
    clusters.filter((it) => it.revision === revision && it.health === health).length;
  // Before the first good revision, an unreachable cluster may never have been reachable.
  if (lastGood && count("unreachable") >= canaries + spareCanaries + maxFailures) return undefined;
  return Math.max(canaries - count("progressing"), 0);
}

/**
 * A cluster that is unreachable on the last good revision is skipped, and keeps that revision.
 * Otherwise the end of an outage would update every cluster at once.
 */
export function stateWith(
  revision: string,
  cluster: ClusterProgress,
  lastGood?: string,
): ClusterState {
  const isSkipped = cluster.health === "unreachable" && lastGood && cluster.revision === lastGood;
  return cluster.revision === revision || isSkipped ? cluster.health : "waiting";
}
