// Finds the objects that move between the sets of a project, and those that two sets declare.
import { leaves } from "../../apply/delete/delete-step.js";
import { problemsError } from "../../apply/failures.js";
import type { Desired } from "../../apply/input/desired.js";
import { containersAmong, type Ordered } from "../../apply/input/order.js";
import { partOfLabel } from "../../apply/owner.js";
import type { NamespacedName, ObjectRef } from "../../objects/identity.js";
import { isNamespace } from "../../objects/kinds.js";
import { refsOf, type Inventory } from "../../sets/inventory/inventory.js";
import type { ApplyOptions } from "../../sets/options.js";
import { inventoryRefOf } from "../../sets/set-identity.js";
import type { SetRef } from "../project-set.js";
import type { PlannedSet, SetPlanner } from "./plan-sets.js";

type Handover = Pick<ApplyOptions, "takesOver" | "handsOver" | "protect" | "formerSets">;

export class Handovers {
  constructor(
    private readonly planner: SetPlanner,
    /** The sets of the file and those that have left it, by the id of their ApplySet. */
    private readonly siblings: ReadonlyMap<string, SetRef>,
  ) {}

  /** Undefined if nothing moves. Rejects if another set declares one of this set's objects too. */
  async of(planned: PlannedSet): Promise<Handover | undefined> {
    const { planner, siblings } = this;
    const { steps, prune, set, hookSteps } = planned.plan;
    const ownerOf = ({ live }: (typeof steps)[number]): string =>
      live?.metadata.labels?.[partOfLabel] ?? "";
    const foreign = steps.filter(
      (it) => ownerOf(it) !== set.applySetId && siblings.has(ownerOf(it)),
    );
    const owners = new Set(foreign.map((it) => siblings.get(ownerOf(it))));
    const leaving = prune.flatMap(({ item, live }) => (live ? item : []));
    // Reading a set that is not selected may be slow or impossible, so it is done only where it matters.
    const mayLose = prune.some(({ live, reason }) => live && reason !== "Data");
    const others = await Promise.all(
      planner.sets
        .filter((it) => it.name !== planned.name)
        .filter((it) => mayLose || owners.has(it) || planner.selected.includes(it))
        .map((it) => planner.consult(it)),
    );
    const declarers = declarersAmong(others);
    const twice = steps.flatMap(({ desired }) => {
      const other = declarers.get(desired.id);
      if (!other || [desired, other.desired].some(mayBeShared)) return [];
      return {
        ref: desired.ref,
        origin: desired.origin,
        message: `the set ${other.name} declares it too`,
      };
    });
    if (twice.length > 0)
      throw problemsError("InvalidInput", "an object can be in only one set", twice);

    const taken = foreign.filter((step) => {
      const owner = others.find(({ plan }) => plan.set.applySetId === ownerOf(step));
      return !owner?.plan.steps.some(({ desired }) => desired.id === step.desired.id);
    });
    const needed = neededAmong(leaving, others.flatMap(refsOfSet));
    const handsOver = movingAmong(leaving, others);
    const formerSets = [...siblings].flatMap(([id, it]) =>
      planner.sets.some((own) => own === it) ? [] : id,
    );
    const handover = {
      ...(formerSets.length > 0 && hookSteps.some(({ problem }) => problem) && { formerSets }),
      ...(taken.length > 0 && {
        takesOver: Object.fromEntries(taken.map((it) => [it.desired.id, ownerOf(it)])),
      }),
      ...(handsOver && { handsOver }),
      ...(needed.length > 0 && { protect: needed }),
    };
    return Object.keys(handover).length > 0 ? handover : undefined;
  }
}

/** What a set has on the cluster, or is about to. */
export function refsOfSet({ plan }: PlannedSet): ObjectRef[] {
  return [
    plan.set.inventory,
    ...refsOf([
      ...plan.intent.members.filter(
        (it) => !plan.prune.some((step) => step.item.id === it.id && leaves(step)),
      ),
      ...plan.steps.map((it) => it.desired),
    ]),
  ];
}

export function refsOfInventory(
  { name, namespace }: SetRef,
  inventory: Inventory | undefined,
): ObjectRef[] {
  return inventory ? [inventoryRefOf(name, namespace), ...refsOf(inventory.members.values())] : [];
}

/** For each Namespace or CRD among `members`, one of `refs` that needs it, if any does. */
export function neededAmong(members: readonly Ordered[], refs: readonly ObjectRef[]): ObjectRef[] {
  const containersOf = containersAmong(members);
  return [...new Map(refs.flatMap((ref) => containersOf(ref).map(({ id }) => [id, ref]))).values()];
}

/** For each of the members that one of `sets` declares, that set as `namespace/name`. */
export function movingAmong(
  members: Iterable<{ id: string }>,
  sets: readonly PlannedSet[],
): Handover["handsOver"] {
  const declarers = declarersAmong(sets);
  const moving = [...members].flatMap(({ id }) => {
    const set = declarers.get(id);
    return set ? [[id, `${set.namespace}/${set.name}`] as const] : [];
  });
  return moving.length > 0 ? Object.fromEntries(moving) : undefined;
}

function declarersAmong(
  sets: readonly PlannedSet[],
): Map<string, NamespacedName & { desired: Desired }> {
  return new Map(
    sets.flatMap(({ name, namespace, plan }) =>
      plan.steps.map(({ desired }) => [desired.id, { name, namespace, desired }]),
    ),
  );
}

/** The first set to create such an object has it, and the others leave it alone. */
function mayBeShared({ ref, isFromCrds, apply }: Desired): boolean {
  return isNamespace(ref) || !!isFromCrds || apply === "skip";
}
