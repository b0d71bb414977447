// Parses and formats Go-style durations, such as `500ms`, `1.5h` and `2m30s`.
import { KeelsonError } from "./errors.js";

const units: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** The longest time that a timer can hold: about 24 days. */
export const longestDuration = 2 ** 31 - 1;
export const longestDurationText = `${Math.floor(longestDuration / 3_600_000)}h`;

export const durationPattern = /^(\d+(\.\d+)?(ms|s|m|h))+$/;

/** Returns milliseconds. */
export function parseDuration(text: string): number {
  const refuse = (why: string): KeelsonError =>
    new KeelsonError("InvalidInput", `${JSON.stringify(text)} ${why}`);
  if (!durationPattern.test(text)) throw refuse("is not a duration such as 30s, 5m or 1h30m");
  let total = 0;
  for (const [, amount, unit = ""] of text.matchAll(/([\d.]+)([a-z]+)/g)) {
    total += Number(amount) * (units[unit] ?? 0);
  }
  if (total > longestDuration) throw refuse(`is longer than the limit of ${longestDurationText}`);
  return Math.round(total);
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${milliseconds}ms`;
  return milliseconds % 60_000 === 0 ? `${milliseconds / 60_000}m` : `${milliseconds / 1000}s`;
}
