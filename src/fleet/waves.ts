import { KeelsonError } from "../objects/errors.js";

/** How many clusters have been reached once a wave is over: a count, or a share of them all. */
export type WaveSize = number | `${number}%`;

/** Where a cluster stands with the change that is being rolled out. */
export type ClusterState = "waiting" | "progressing" | "ready" | "failed" | "unreachable";

export interface RolloutPolicy {
  waves: readonly WaveSize[];
  /** The rollout halts when more clusters than this have failed. */
  maxFailures: number;
}

/** What a rollout should do now. */
export interface RolloutStep {
  state: "rolling" | "halted" | "done";
  /** The current wave, from 1; the one it halted in; or the last. */
  wave: number;
  /** How many waves there are. */
  waves: number;
  /** The clusters of that wave and those before it are the first `reach`. */
  reach: number;
  /** The indexes of the clusters to start, in order. */
  start: number[];
}

export const defaultWaves: readonly WaveSize[] = [1, "25%", "100%"];

/** Reads `1,25%,100%`, or the same as a list. */
export function parseWaves(given: string | readonly (string | number)[]): WaveSize[] {
  const texts = typeof given === "string" ? given.split(",") : given.map(String);
  const sizes = texts.map((text) => parseSize(text.trim()));
  // Counts and shares compare only once the number of clusters is known.
  const largest = { count: 0, share: 0 };
  for (const size of sizes) {
    const unit = typeof size === "number" ? "count" : "share";
    const amount = parseInt(String(size), 10);
    if (amount <= largest[unit] || largest.share === 100) {
      const rule = "each size counts the waves before it too, as in 1,25%,100%";
      throw new KeelsonError("InvalidInput", `the wave of size ${size} adds no cluster: ${rule}`);
    }
    largest[unit] = amount;
  }
  return sizes;
}

function parseSize(text: string): WaveSize {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  if (/^(100|[1-9]\d?)%$/.test(text)) return text as WaveSize;
  const expected = "a count from 1, or a share from 1% to 100%";
  throw new KeelsonError("InvalidInput", `the wave ${JSON.stringify(text)} is not ${expected}`);
}

/** Where each wave ends. Shares round up, empty waves go, and a last wave takes whatever is left. */
export function waveEnds(waves: readonly WaveSize[], clusters: number): number[] {
  const ends: number[] = [];
  for (const size of [...waves, clusters]) {
    const count =
      typeof size === "number" ? size : Math.ceil((parseInt(size, 10) * clusters) / 100);
    const end = Math.min(count, clusters);
    if (end > (ends.at(-1) ?? 0)) ends.push(end);
  }
  return ends;
}

/**
 * Decides a rollout's next step from the states of its clusters, in rollout order. It remembers
 * nothing, so a rollout resumes from those states alone.
 *
 * A wave opens the next only when all its clusters have settled and one of them is ready. Until
 * one is, the wave draws in the clusters after it singly: an unreachable canary proves nothing, nor
 * does one whose failure is tolerated.
 */
export function nextStep(states: readonly ClusterState[], policy: RolloutPolicy): RolloutStep {
  const ends = waveEnds(policy.waves, states.length);
  const waves = ends.length;
  const halted = states.filter((state) => state === "failed").length > policy.maxFailures;
  let reach = 0;
  let failures = 0;
  for (const [index, end] of ends.entries()) {
    if (end <= reach) continue;
    const from = reach;
    const hopeful = states.findIndex((state, at) => at >= from && mayProve(state, halted));
    reach = Math.max(end, hopeful < 0 ? states.length : hopeful + 1);
    const members = states.slice(from, reach);
    failures += members.filter((state) => state === "failed").length;
    const open = members.some((state) => state === "waiting" || state === "progressing");
    if (halted && (open || failures > policy.maxFailures)) {
      return { state: "halted", wave: index + 1, waves, reach, start: [] };
    }
    if (open) {
      const start = members.flatMap((state, at) => (state === "waiting" ? [from + at] : []));
      return { state: "rolling", wave: index + 1, waves, reach, start };
    }
  }
  return { state: "done", wave: waves, waves, reach, start: [] };
}

/** Whether a wave that has this cluster needs no other. A halted one draws in no more. */
function mayProve(state: ClusterState, halted: boolean): boolean {
  return state !== "unreachable" && (state !== "failed" || halted);
}
