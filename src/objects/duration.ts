import { KeelsonError } from "./errors.js";
import { interruptible, onInterruption, type Signals } from "./interruption.js";

const units: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** The longest time that a timer can hold: about 24 days. */
export const longestDuration = 2 ** 31 - 1;

/** The text of a duration, as Go writes it: `500ms`, `1.5h`, `2m30s`. */
export const durationPattern = /^(\d+(\.\d+)?(ms|s|m|h))+$/;

/** Reads a duration into milliseconds. */
export function parseDuration(text: string): number {
  const refuse = (why: string): KeelsonError =>
    new KeelsonError("InvalidInput", `${JSON.stringify(text)} ${why}`);
  if (!durationPattern.test(text)) throw refuse("is not a duration such as 30s, 5m or 1h30m");
  let total = 0;
  for (const [, amount, unit = ""] of text.matchAll(/([\d.]+)([a-z]+)/g)) {
    total += Number(amount) * (units[unit] ?? 0);
  }
  if (total > longestDuration) throw refuse("is longer than the limit of 596h");
  return Math.round(total);
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${milliseconds}ms`;
  return milliseconds % 60_000 === 0 ? `${milliseconds / 60_000}m` : `${milliseconds / 1000}s`;
}

/** Resolves after a time, or rejects with the {@link KeelsonError} of the first signal to fire. */
export async function sleep(milliseconds: number, ...signals: Signals): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise<void>((resolve) => (timer = setTimeout(resolve, milliseconds)));
  await interruptible(elapsed, signals).finally(() => clearTimeout(timer));
}

/** Gives `work` a signal that fires after a time, or when `signal` does. It leaves nothing on `signal`. */
export async function within<T>(
  milliseconds: number,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(timeoutError(milliseconds)), milliseconds);
  const stopListening = onInterruption([signal], (error) => limit.abort(error));
  try {
    return await work(limit.signal);
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

export function timeoutError(milliseconds: number): KeelsonError {
  return new KeelsonError("Timeout", `timed out after ${formatDuration(milliseconds)}`);
}
