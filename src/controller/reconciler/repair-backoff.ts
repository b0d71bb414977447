import { doubled } from "../../async/doubling.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import type { StatusSummary } from "../status/status.js";

/** This many repairs of one object, each within the window of the last, make it contested. */
const contestedAfter = 4;
const repairWindow = 30_000;
const minBackoff = 5000;
const maxBackoff = 300_000;

/** Backs off repairs that another writer keeps reverting. */
export class RepairBackoff {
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
      const backoff = excess < 0 ? 0 : doubled(minBackoff, excess, maxBackoff);
      this.#repaired.set(entry.subject, { repairs, until: now + backoff + repairWindow, entry });
      this.notBefore = Math.max(this.notBefore, now + backoff);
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
