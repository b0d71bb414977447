import type { PlanEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import type { Ordered } from "../input/order.js";
import { getLive } from "../live/live-state.js";
import { forDisplay } from "../plan/differences.js";
import { asRefusal, entryOf } from "../problems.js";
import type { Run } from "../run.js";
import type { DeleteStep } from "./delete-steps.js";
import { entriesTakenAlong } from "./taken-along.js";

/** The entries of a plan, with what each deletion would take away. */
export async function removalEntries<T extends Ordered>(
  run: Run,
  departures: readonly DeleteStep<T>[],
): Promise<PlanEntry[]> {
  const entries = await run.map(
    departures.filter((departure) => departure.action !== undefined),
    async ({ item: { ref }, action = "deleted", reason, message }) => {
      const entry = entryOf(ref, action, { reason, message });
      if (action !== "deleted") return entry;
      const live = await getLive(run, ref).catch(asRefusal);
      return live instanceof KeelsonError ? entry : { ...entry, ...forDisplay(live, undefined) };
    },
  );
  return [...entries, ...departures.flatMap(entriesTakenAlong)];
}
