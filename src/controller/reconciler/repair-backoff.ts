import { doubled } from "../../async/doubling.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import type { StatusSummary } from "../status/status.js";

/** So many repairs of one object, each soon after the last, are a fight with another writer. */
const repairsInAFight = 4;
const soon = 30_000;
const shortestTruce = 5000;
const longestTruce = 300_000;

/** Notices when another writer keeps undoing repairs, and spaces them out. */
export class RepairBackoff {
  /** By subject. An object is forgotten at `until`, unless it is repaired again. */
  readonly #contests = new Map<string, { repairs: number; until: number; entry: ChangeEntry }>();
  /** No repair is due before this time. */
  truceEnds = 0;

  note(repaired: readonly ChangeEntry[], now: number): void {
    for (const [subject, { until }] of this.#contests) {
      if (until <= now) this.#contests.delete(subject);
    }
    for (const entry of repaired) {
      const repairs = (this.#contests.get(entry.subject)?.repairs ?? 0) + 1;
      const excess = repairs - repairsInAFight;
      const truce = excess < 0 ? 0 : doubled(shortestTruce, excess, longestTruce);
      this.#contests.set(entry.subject, { repairs, until: now + truce + soon, entry });
      this.truceEnds = Math.max(this.truceEnds, now + truce);
    }
  }

  /** The fight that is on, if any, and when it will be over if the other writer has stopped. */
  current(): { verdict: StatusSummary; until: number } | undefined {
    const fight = [...this.#contests.values()].find(({ repairs }) => repairs >= repairsInAFight);
    if (!fight) return undefined;
    const { subject, conflicts = [] } = fight.entry;
    const fields = conflicts.map(({ field, manager }) => `${field} by "${manager}"`).join(", ");
    const message = `${subject} keeps being changed${fields && ` (${fields})`}, so repairs are slowed; stop the other writer, or leave the field to it with keelson.dev/ignore`;
    return { verdict: { state: "Warning", reason: "Contested", message }, until: fight.until };
  }
}
