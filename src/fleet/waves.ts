// Divides clusters into waves, and decides from their states which to start next.
import { KeelsonError } from "../objects/errors.js";

/** How many clusters have been reached once a wave is over: a count, or a share of them all. */
export type WaveSize = number | `${number}%`;

export type ClusterState = "waiting" | "progressing" | "ready" | "failed" | "unreachable";

export interface RolloutPolicy {
  waves: readonly WaveSize[];
  /** The rollout halts when more clusters than this have failed. */
  maxFailures: number;
}

interface RolloutStep {
  state: "rolling" | "halted" | "done";
  /** The current wave, from 1; the one it halted in; or the last. */
  wave: number;
  waves: number;
  /** The indexes of the clusters to start, in order. */
  start: number[];
}

export const defaultWaves: readonly WaveSize[] = [1, "25%", "100%"];

/** How long a wave waits for a cluster that has not answered, and so has been given no change. */
export const waveGrace = 3000;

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
      const rule = `each size counts the waves before it too, as in ${defaultWaves.join()}`;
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
 * Stateless, so a rollout resumes from its clusters' states alone. The next wave opens once every
 * cluster of a wave has settled and one is ready. Until one is, the wave takes in later clusters
 * one at a time: an unreachable or failed canary does not show that the change works.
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
    const canary = states.findIndex((state, at) => at >= from && isUsableCanary(state, halted));
    reach = Math.max(end, canary < 0 ? states.length : canary + 1);
    const inWave = states.slice(from, reach);
    failures += inWave.filter((state) => state === "failed").length;
    const open = inWave.some((state) => state === "waiting" || state === "progressing");
    if (halted && (open || failures > policy.maxFailures)) {
      return { state: "halted", wave: index + 1, waves, start: [] };
    }
    if (open) {
      const start = inWave.flatMap((state, at) => (state === "waiting" ? [from + at] : []));
      return { state: "rolling", wave: index + 1, waves, start };
    }
  }
  return { state: "done", wave: waves, waves, start: [] };
}

/** Whether a wave with such a cluster needs no further one. A halted wave takes in no more. */
function isUsableCanary(state: ClusterState, halted: boolean): boolean {
  return state !== "unreachable" && (state !== "failed" || halted);
}
