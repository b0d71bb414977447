import type { ChangeEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import type { Ordered } from "../input/order.js";
import { getAllLive } from "../live/live-state.js";
import { entryOf } from "../problems.js";
import type { Run } from "../run.js";

/** What a controller deletes with a resource: how many objects, and those that can be named. */
export interface Contents {
  count: number | undefined;
  refs: ObjectRef[];
}

interface Deletion {
  item: Ordered;
  takesAlong?: Contents;
}

export function entriesTakenAlong({ item, takesAlong }: Deletion): ChangeEntry[] {
  const message = `with ${subjectOf(item.ref)}`;
  return (takesAlong?.refs ?? []).map((ref) => entryOf(ref, "deleted", { message }));
}

/** A controller has guards of its own, so once it has finished, only the cluster says what went. */
export async function reportTakenAlong(
  run: Run,
  deletion: Deletion,
  isGone: boolean,
): Promise<void> {
  const entries = entriesTakenAlong(deletion);
  const seen = isGone && entries.length > 0 ? await getAllLive(run, entries, undefined) : undefined;
  for (const entry of entries) {
    const live = seen?.get(idOf(entry));
    const isLeft = live && !(live instanceof KeelsonError) && !live.metadata.deletionTimestamp;
    const message = `${subjectOf(deletion.item.ref)} left it in place`;
    run.record(isLeft ? { ...entry, action: "kept", message } : entry);
  }
}
