// Computes exponential backoff with jitter.
import { backoff } from "../async/backoff.js";

/** How long to wait after failures. The wait doubles with each one in a row. */
export interface Backoff {
  /** Milliseconds after the first failure. By default 500. */
  initial?: number;
  /** The longest wait, in milliseconds. By default five minutes. */
  max?: number;
}

/** Jitter takes off up to a quarter, so that keys which failed together do not retry together. */
export function delayAfter(
  failures: number,
  { initial = 500, max = 300_000 }: Backoff = {},
): number {
  return backoff(initial, failures - 1, max) * (1 - Math.random() / 4);
}
