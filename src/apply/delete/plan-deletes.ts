// Plans deletions: checks each object against the guards, in reverse order of applying.
import type { Advice } from "../../objects/advice.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { inBatches, type Ordered } from "../input/order.js";
import { getAllLive, getLive, type LiveState } from "../live/live-state.js";
import type { Labels } from "../owner.js";
import { asRefusal, isStale, toRefusal } from "../refusals.js";
import { mostAttempts } from "../requests.js";
import type { Run } from "../run.js";
import { Claims } from "./claims.js";
import { DataGuards } from "./data-guards.js";
import { stays, type DeleteAction, type DeleteStep } from "./delete-step.js";
import { OwnerGraph } from "./owner-graph.js";
import { canRefer } from "./references.js";
import { dryRunDelete } from "./refused-deletes.js";

export type Guard<T extends Ordered> = (
  live: KubeObject,
  item: T,
  context: GuardContext<T>,
) => DeleteAction | undefined | Promise<DeleteAction | undefined>;

export interface GuardContext<T extends Ordered> {
  run: Run;
  graph: OwnerGraph;
  /** The steps of the earlier batches. */
  decided: readonly DeleteStep<T>[];
  /** Whether an object is among those to be deleted, and no guard is known to keep it. */
  isGoing(this: void, live: KubeObject): boolean;
}

export interface DeleteContext<T extends Ordered> {
  run: Run;
  labels?: Labels;
  /** Asked in order, before the data guards. The first answer counts. */
  guards: readonly Guard<T>[];
  /** Asked after the data guards, since they cost more requests. */
  lastGuards?: readonly Guard<T>[];
  /** Has the last word on whatever a guard answers. */
  amend?: (objection: DeleteAction, live: KubeObject, item: T) => DeleteAction;
  deleteData?: boolean;
  /** Objects that are deleted by other means, and so are no reason to keep their Namespace. */
  alsoGoing?: readonly KubeObject[];
  /** The plan that is being executed, or refined. */
  planned?: readonly DeleteStep<T>[];
  /** Shared by several batches. Without it, each lists its own. */
  claims?: Claims;
}

/**
 * Returns the steps in order of deletion. They start with `known`, which are not checked again.
 * `settleRefusals` must follow.
 */
export async function planDeletes<T extends Ordered>(
  given: DeleteContext<T>,
  items: readonly T[],
  known: readonly DeleteStep<T>[] = [],
): Promise<DeleteStep<T>[]> {
  // A plan deletes nothing, so one list of claims serves all of it.
  const context = { claims: new Claims(given.run), ...given };
  const { run, planned = [] } = context;
  const steps = [...known];
  for (const batch of deleteBatches(items, known))
    steps.push(...(await guardBatch(context, items, batch, steps, (it) => dryRunDelete(run, it))));

  // An object that turned out to stay may need, or be owned by, one that was checked before it.
  const knownToStay = new Set([...known, ...planned].filter(stays).map(({ item }) => item));
  const mayNeed = ({ item, live }: DeleteStep<T>): boolean =>
    !knownToStay.has(item) && (canRefer(item.ref) || !!live?.metadata.ownerReferences);
  if (!steps.filter(stays).some(mayNeed) || !steps.some(({ action }) => action === "deleted"))
    return steps;
  return planDeletes({ ...context, planned: [...planned.filter(stays), ...steps] }, items, known);
}

/** The items of `known` are left out, but still count for the order of their dependents. */
export function deleteBatches<T extends Ordered>(
  items: readonly T[],
  known: readonly DeleteStep<T>[],
): T[][] {
  const leftOut = new Set(known.map(({ item }) => item));
  return inBatches(items)
    .map((batch) => batch.filter((item) => !leftOut.has(item)))
    .filter((batch) => batch.length > 0)
    .reverse();
}

/** Reads each object of a batch, asks the guards and calls `act`; all of it again after a conflict. */
export async function guardBatch<T extends Ordered>(
  context: DeleteContext<T>,
  items: readonly T[],
  batch: readonly T[],
  decided: readonly DeleteStep<T>[],
  act: (step: DeleteStep<T>) => Promise<DeleteStep<T>>,
): Promise<DeleteStep<T>[]> {
  const { run, labels, deleteData, lastGuards = [], alsoGoing = [], planned = [] } = context;
  const deleted = decided.flatMap(({ action, live }) => (action === "deleted" && live) || []);
  const deleting = new Map([...deleted, ...alsoGoing].map((it) => [it.metadata.uid ?? "", it]));
  const shared = new OwnerGraph(run, deleting, context.claims);
  const guards = [...context.guards, dataGuard(deleteData), ...lastGuards];
  const going = new Set(items.map(({ id }) => id));
  for (const { item } of [...planned, ...decided].filter(stays)) going.delete(item.id);
  const isGoing = (live: KubeObject): boolean => going.has(idOf(refOf(live)));

  const stepFor = async (item: T, live: LiveState, graph: OwnerGraph): Promise<DeleteStep<T>> => {
    if (live instanceof KeelsonError) return { item, action: "failed", ...toRefusal(live) };
    if (!live) return { item };
    for (const guard of guards) {
      const objection = await guard(live, item, { run, graph, decided, isGoing });
      if (objection) return { item, live, ...objection, ...context.amend?.(objection, live, item) };
    }
    return { item, live, action: "deleted" };
  };

  const refs = batch.map(({ ref }) => ref);
  const states = await getAllLive(run, refs, labels);
  return run.map(batch, async (item) => {
    let state = states.get(item.id);
    for (let attempt = 1; ; attempt++) {
      const graph = attempt === 1 ? shared : new OwnerGraph(run, deleting);
      try {
        return await act(await stepFor(item, state, graph));
      } catch (error) {
        const refusal = asRefusal(error);
        const again = (isStale(refusal) || refusal.code === "NotFound") && attempt < mostAttempts;
        state = again ? await getLive(run, item.ref, true).catch(asRefusal) : refusal;
      }
    }
  });
}

const dataGuard =
  (deleteData: boolean | undefined): Guard<Ordered> =>
  async (live, _, { graph }) => {
    if (live.metadata.deletionTimestamp) return undefined;
    const problem = await new DataGuards(graph).objection(live, deleteData);
    if (!problem) return undefined;
    const advice = deleteData ? undefined : deleteDataAdvice;
    if (!problem.retryable) return { ...problem, action: "kept", advice };
    // To go on past an outage would delete the object's operator, or the inventory that lists it.
    if (!advice) return { ...problem, action: "failed" };
    const retry = { ...problem, message: `${problem.message}; try again` };
    return { ...retry, action: "failed", advice: { ...advice, condition: "if it lasts" } };
  };

export const deleteDataAdvice: Advice = { option: "deleteData", effect: "deletes it" };
