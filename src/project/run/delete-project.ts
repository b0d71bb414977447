// Deletes the sets of one environment of a project.
import { KeelsonError } from "../../objects/errors.js";
import type { Inventory } from "../../sets/inventory/inventory.js";
import type { ProjectDeleteOptions } from "../options.js";
import type { ProjectSet, SetRef } from "../project-set.js";
import type { ProjectResult, ProjectSetResult } from "../results.js";
import { checkDeletions, deleteSets, type SetDeletion } from "./delete-sets.js";
import { movingAmong, neededAmong, refsOfInventory } from "./handover.js";
import { withProject, type ProjectPlace } from "./open-project.js";
import { SetPlanner } from "./plan-sets.js";
import type { ClusterRun } from "./project-run.js";
import {
  departedResult,
  departedSets,
  refuseOtherProject,
  suspendedResult,
} from "./recorded-sets.js";
import { resultOf, unstarted } from "./set-results.js";

interface Deletions {
  deletions: SetDeletion[];
  skipped: ProjectSetResult[];
}

export function deleteProject(
  place: ProjectPlace,
  options: ProjectDeleteOptions,
): Promise<ProjectResult> {
  return withProject(place, options, async (run, environment) => {
    const found = new Map<string, Deletions>();
    const checked = await run.onClusters(async (on) => {
      const { deletions, skipped } = await deletionsOn(on, environment.setsOn(on.context), options);
      found.set(on.context, { deletions, skipped });
      return [...(await checkDeletions(on, deletions)), ...skipped];
    });
    if (checked.some(({ state }) => state !== "done"))
      return run.conclude(checked.map(unstarted), "nothing was deleted");
    if (options.dryRun) return run.conclude(checked, "");
    const deleted = await run.onClusters(
      async (on) => {
        const { deletions, skipped } = found.get(on.context) as Deletions;
        return [...(await deleteSets(on, deletions)), ...skipped];
      },
      { policy: environment.rollout },
    );
    return run.conclude(
      deleted,
      "the project is not fully deleted; run it again once the cause is fixed",
    );
  });
}

async function deletionsOn(
  on: ClusterRun,
  all: readonly ProjectSet[],
  { only, pruneSets, deleteData }: ProjectDeleteOptions,
): Promise<Deletions> {
  const read = async (set: ProjectSet): Promise<Inventory | undefined> =>
    (await on.handleOf(set)).inventory(on.optionsFor(set));
  const [inventories, departed] = await Promise.all([
    Promise.all(all.map(read)),
    departedSets(on, all),
  ]);
  const found = new Map<SetRef, Inventory | undefined>(departed.map((it) => [it, it.inventory]));
  const going = new Map<SetRef, SetDeletion["options"]>();
  const skipped: ProjectSetResult[] = [];
  for (const [at, set] of all.entries()) {
    const inventory = inventories[at];
    found.set(set, inventory);
    if (only && !only.includes(set.name)) continue;
    refuseOtherProject(on, set.name, inventory?.project);
    const { hooks, timeout } = set.options;
    const message = inventory ? "the project has never applied this set" : "there is no such set";
    if (set.suspend) skipped.push(suspendedResult(set));
    else if (!inventory?.project) skipped.push(resultOf(set, { state: "skipped", message }));
    else going.set(set, { hooks, timeout, deleteData: deleteData ?? set.options.deleteData });
  }
  for (const set of departed) {
    if (pruneSets) going.set(set, { deleteData });
    else skipped.push(departedResult(set));
  }

  // An object may be on its way to a set that stays.
  const staying =
    going.size > 0 && (only ?? all.some((it) => it.suspend))
      ? all.filter((it) => !going.has(it))
      : [];
  const planner = new SetPlanner(on, all, [], {}, true);
  const declaring = await Promise.all(staying.map((it) => planner.consult(it)));
  const deletions = [...going].map(([set, options]): SetDeletion => {
    const others = [...found.keys()].filter((it) => it !== set && found.get(it));
    const dependent = others.find(
      (it) => !going.has(it) && !found.get(it)?.deleted && it.dependsOn.includes(set.name),
    );
    if (dependent)
      throw new KeelsonError(
        "Refused",
        `the set ${dependent.name} would stay, and depends on ${set.name}`,
      );
    // Its Namespace or CRD must not take along what another set is to keep.
    const keeps = (it: SetRef): boolean =>
      !going.has(it) ||
      it.deletion === "Orphan" ||
      (!!options.deleteData && !going.get(it)?.deleteData);
    const kept = others.filter(keeps).flatMap((it) => refsOfInventory(it, found.get(it)));
    const members = [...(found.get(set)?.members.values() ?? [])];
    const [protect, handsOver] = [neededAmong(members, kept), movingAmong(members, declaring)];
    return {
      ...set,
      departed: "inventory" in set || undefined,
      options: { ...options, protect, handsOver },
    };
  });
  return { deletions, skipped };
}
