// Makes the `NotHealthy` error of a wait, with the worst object on the first line.
import type { HealthEntry } from "../../objects/change-set.js";
import { count } from "../../objects/phrases.js";
import { problemsError } from "../failures.js";
import { hasTimedOut, type Run } from "../run.js";

export function requireStatus(
  run: Pick<Run, "signal">,
  entries: readonly HealthEntry[],
  goal: "Current" | "NotFound",
): void {
  const behind = entries.filter(({ status }) => status !== goal);
  if (behind.length === 0) return;
  const state = `${behind.length === 1 ? "is" : "are"} not ${goal === "Current" ? "healthy" : "gone"}`;
  const timeout = hasTimedOut(run) ? `${(run.signal.reason as Error).message}: ` : "";
  const problems = behind
    .toSorted((a, b) => weightOf(b) - weightOf(a))
    .map((entry) => {
      const { status, message, log = [] } = entry;
      const lines = [status === "Failed" ? `failed: ${message}` : message, ...logLinesOf(log)];
      return { ref: entry, message: lines.join("\n"), retryable: status !== "Failed" };
    });
  const heading = `${timeout}${count(behind.length, "object")} ${state}`;
  throw problemsError("NotHealthy", heading, problems, ": ");
}

/** A log of one line is quoted in the message already. */
export function logLinesOf(log: readonly string[]): string[] {
  return log.length > 1 ? log.map((line) => `    | ${line}`) : [];
}

/** How much an entry explains. A Pod that is only starting, with no Event or log, explains little. */
export function weightOf({ status, cause }: HealthEntry): number {
  if (status !== "InProgress") return status === "Failed" ? 4 : 3;
  if (cause === undefined) return 0;
  return /(running, but not ready|not yet running)$/.test(cause) ? 1 : 2;
}
