import { doubled } from "../../async/doubling.js";
import { writes, type ChangeEntry } from "../../objects/change-set.js";
import type { StatusSummary } from "../status/status.js";
import { RepairBackoff } from "./repair-backoff.js";

/** When one resource is reconciled next. All times are those of `Date.now()`. */
export class RequeueSchedule {
  #lastFullCheck = Date.now();
  /** Spreads out the checks of resources that came together. */
  readonly #jitter = 1 - Math.random() / 10;
  #stalls = 0;
  #failures = 0;
  #idleUntil = 0;
  #progressingSince: number | undefined;
  #repairs = new RepairBackoff();
  #digest: string | undefined;

  nextFullCheck(interval: number): number {
    return this.#lastFullCheck + interval * this.#jitter;
  }

  /** The earliest time to act on what a watch has seen. */
  get earliestEnqueue(): number {
    return Math.max(this.#idleUntil, this.#repairs.notBefore);
  }

  /** What is written again for the same digest is a repair. Gives the fight that is on, if any. */
  recordWork(
    { startedAt, endedAt }: { startedAt: number; endedAt: number },
    digest: string | undefined,
    changes: readonly ChangeEntry[],
  ): StatusSummary | undefined {
    // A set whose members never keep still gets at most half of a worker's time.
    this.#idleUntil = endedAt + Math.min(endedAt - startedAt, 10_000);
    if (digest && digest !== this.#digest) [this.#repairs, this.#stalls] = [new RepairBackoff(), 0];
    else this.#repairs.record(changes.filter(writes), endedAt);
    this.#digest = digest ?? this.#digest;
    return this.#repairs.current()?.summary;
  }

  /** The time of the next reconcile, if nothing is heard before. */
  next(summary: StatusSummary, isFullCheck: boolean, interval: number, now: number): number {
    if (isFullCheck) this.#lastFullCheck = now;
    if (summary.reason === "Ready") this.#stalls = this.#failures = 0;
    if (summary.reason !== "Progressing") this.#progressingSince = undefined;
    const contestedUntil = this.#repairs.current()?.until ?? Infinity;
    return Math.min(
      now + this.#delayAfter(summary, now),
      this.nextFullCheck(interval),
      contestedUntil,
    );
  }

  #delayAfter({ state, reason, stalled, retrying }: StatusSummary, now: number): number {
    if (state === "Ready" || state === "Warning") return Infinity;
    if (reason === "Suspended" && !retrying) return Infinity;
    // Nothing tells us when a right is granted or a tag is pushed.
    if (stalled) return doubled(15_000, this.#stalls++, state === "Deleting" ? 60_000 : Infinity);
    // A watch shows health, but neither a Pod's reason for holding it up nor a verdict that time changes.
    if (reason === "Progressing") {
      return Math.min(Math.max(now - (this.#progressingSince ??= now), 3000), 15_000);
    }
    return doubled(1000, this.#failures++, 60_000);
  }
}
