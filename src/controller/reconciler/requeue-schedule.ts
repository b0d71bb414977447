// Decides when a resource is requeued: at its next full check, or after a backoff.
import { backoff } from "../../async/backoff.js";
import { writes, type ChangeEntry } from "../../objects/change-set.js";
import type { StatusSummary } from "../status/status.js";

/** This many repairs of one object, each within the window of the last, make it contested. */
const contestedAfter = 4;
const repairWindow = 30_000;
const minBackoff = 5000;
const maxBackoff = 300_000;

/** Backs off repairs that another writer keeps reverting. */
class RepairBackoff {
  /** By subject. An object is forgotten at `until`, unless it is repaired again. */
  readonly #repaired = new Map<string, { repairs: number; until: number; entry: ChangeEntry }>();
  notBefore = 0;

  record(entries: readonly ChangeEntry[], now: number): void {
    for (const [subject, { until }] of this.#repaired) {
      if (until <= now) this.#repaired.delete(subject);
    }
    for (const entry of entries) {
      const repairs = (this.#repaired.get(entry.subject)?.repairs ?? 0) + 1;
      const excess = repairs - contestedAfter;
      const delay = excess < 0 ? 0 : backoff(minBackoff, excess, maxBackoff);
      this.#repaired.set(entry.subject, { repairs, until: now + delay + repairWindow, entry });
      this.notBefore = Math.max(this.notBefore, now + delay);
    }
  }

  /** The summary of a contested object, if any, and when it expires. */
  current(): { summary: StatusSummary; until: number } | undefined {
    const contested = [...this.#repaired.values()].find(({ repairs }) => repairs >= contestedAfter);
    if (!contested) return undefined;
    const { subject, conflicts = [] } = contested.entry;
    const fields = conflicts.map(({ field, manager }) => `${field} by "${manager}"`).join(", ");
    const message = `${subject} keeps being changed${fields && ` (${fields})`}, so repairs are slowed; stop the other writer, or leave the field to it with keelson.dev/ignore`;
    return { summary: { state: "Warning", reason: "Contested", message }, until: contested.until };
  }
}

function isRepair(entry: ChangeEntry): boolean {
  return writes(entry) && !entry.hook;
}

/** All times are those of `Date.now()`. */
export class RequeueSchedule {
  #lastFullCheck = Date.now();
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

  get isProgressing(): boolean {
    return this.#progressingSince !== undefined;
  }

  /** The earliest time to act on a watch event. */
  get earliestEnqueue(): number {
    return Math.max(this.#idleUntil, this.#repairs.notBefore);
  }

  /** A write for an unchanged digest is a repair. Returns the `Contested` summary, if any. */
  recordWork(
    { startedAt, endedAt }: { startedAt: number; endedAt: number },
    digest: string | undefined,
    changes: readonly ChangeEntry[],
  ): StatusSummary | undefined {
    // A set whose members change constantly gets at most half of a worker's time.
    this.#idleUntil = endedAt + Math.min(endedAt - startedAt, 10_000);
    if (digest && digest !== this.#digest) [this.#repairs, this.#stalls] = [new RepairBackoff(), 0];
    else this.#repairs.record(changes.filter(isRepair), endedAt);
    this.#digest = digest ?? this.#digest;
    return this.#repairs.current()?.summary;
  }

  /** The time of the next reconcile, unless a watch event comes first. */
  next(summary: StatusSummary, isFullCheck: boolean, interval: number, now: number): number {
    if (isFullCheck) this.#lastFullCheck = now;
    if (summary.reason === "Ready") this.#stalls = this.#failures = 0;
    if (summary.reason !== "Progressing") this.#progressingSince = undefined;
    const retry = now + this.#delayAfter(summary, now);
    const contestedUntil = this.#repairs.current()?.until ?? Infinity;
    return Math.min(retry, this.nextFullCheck(interval), contestedUntil);
  }

  #delayAfter({ state, reason, stalled, retrying }: StatusSummary, now: number): number {
    if (state === "Ready" || state === "Warning") return Infinity;
    if (reason === "Suspended" && !retrying) return Infinity;
    // No watch reports a granted permission or a pushed tag.
    if (stalled) return backoff(15_000, this.#stalls++, state === "Deleting" ? 60_000 : Infinity);
    // The watches miss a Pod's reason for failing, and health that changes with time.
    if (reason === "Progressing") {
      return Math.min(Math.max(now - (this.#progressingSince ??= now), 3000), 15_000);
    }
    return backoff(1000, this.#failures++, 60_000);
  }
}
