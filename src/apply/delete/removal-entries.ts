import type { PlanEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { forDisplay } from "../differences.js";
import { lookAt } from "../observe.js";
import type { Placed } from "../order.js";
import { asRefusal, entryOf } from "../problems.js";
import type { Departure } from "../removal.js";
import type { Run } from "../run.js";
import { entriesTakenAlong } from "./taken-along.js";

/** The entries of a plan, with what each deletion would take away. */
export async function removalEntries<T extends Placed>(
  run: Run,
  departures: readonly Departure<T>[],
): Promise<PlanEntry[]> {
  const entries = await run.map(
    departures.filter((departure) => departure.action !== undefined),
    async ({ item: { ref }, action = "deleted", reason, message }) => {
      const entry = entryOf(ref, action, { reason, message });
      if (action !== "deleted") return entry;
      const live = await lookAt(run, ref).catch(asRefusal);
      return live instanceof KeelsonError ? entry : { ...entry, ...forDisplay(live, undefined) };
    },
  );
  return [...entries, ...departures.flatMap(entriesTakenAlong)];
}
