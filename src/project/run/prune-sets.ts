// Decides what becomes of the sets that have left a project's file, and limits how much of that a run may delete.
import { KeelsonError } from "../../objects/errors.js";
import { count, listOf } from "../../objects/phrases.js";
import { deletionLimit, type MaxDeletes } from "../../sets/prune/deletion-limit.js";
import { refOfSet } from "../project-set.js";
import type { ProjectSetResult } from "../results.js";
import type { SetDeletion } from "./delete-sets.js";
import { movingAmong, neededAmong, refsOfInventory, refsOfSet } from "./handover.js";
import type { PlannedSet } from "./plan-sets.js";
import type { DepartedSet } from "./recorded-sets.js";
import { failureOf } from "./set-results.js";

/** `declaring` are all the sets of the file. */
export function deletionsOf(
  going: readonly DepartedSet[],
  declaring: readonly PlannedSet[],
  deleteData: boolean | undefined,
): SetDeletion[] {
  const orphaned = going.filter(({ deletion }) => deletion === "Orphan");
  const staying = [
    ...declaring.flatMap(refsOfSet),
    ...orphaned.flatMap((it) => refsOfInventory(it, it.inventory)),
  ];
  return going.map((set) => {
    const members = [...set.inventory.members.values()];
    const [handsOver, protect] = [movingAmong(members, declaring), neededAmong(members, staying)];
    // Delete hooks would act on an application that lives on in another set.
    const options = { deleteData, handsOver, protect, hooks: handsOver ? false : undefined };
    return { ...refOfSet(set), departed: true, options };
  });
}

/**
 * A limit that is given holds for the objects of each set. By default the sets are counted, as
 * the objects of one set are, to catch a file that has lost its end.
 */
export function withinLimit(
  results: readonly ProjectSetResult[],
  remaining: number,
  maxDeletes: MaxDeletes | undefined,
): ProjectSetResult[] {
  const deletedIn = ({ entries }: ProjectSetResult): number =>
    entries.filter(({ action }) => action === "deleted").length;
  const emptied = results.filter(deletedIn).map(({ set }) => set);
  const total = remaining + results.length;
  const refusalOf = (result: ProjectSetResult): string | false => {
    if (maxDeletes !== undefined) {
      const limit = deletionLimit(maxDeletes, result.entries.length);
      return (
        deletedIn(result) > limit &&
        `this would delete ${count(deletedIn(result), "object")}, over the limit of ${limit}`
      );
    }
    return (
      emptied.length > deletionLimit(undefined, total) &&
      result.set === emptied[0] &&
      `this would delete ${emptied.length} of the project's ${total} sets: ${listOf(emptied, 10)}. Is it the wrong file, or only a part of it? If the deletions are meant, pass --max-deletes 100%`
    );
  };
  return results.map((it) => {
    const message = refusalOf(it);
    const set = { name: it.set, namespace: it.namespace, dependsOn: [] };
    return message
      ? { ...failureOf(set, new KeelsonError("Refused", message)), departed: true }
      : it;
  });
}
