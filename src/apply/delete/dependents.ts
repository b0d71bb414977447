import { KeelsonError } from "../../objects/errors.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { observeAll } from "../observe.js";
import type { Placed } from "../order.js";
import type { Labels } from "../owner.js";
import { someOf, unlessOutage } from "../problems.js";
import type { Guard, GuardContext } from "../removal.js";
import type { Run } from "../run.js";
import type { Step } from "../step.js";
import { OwnerGraph } from "./owner-graph.js";

/** The objects that the garbage collector must not take along. */
export interface Dependents {
  refs: readonly ObjectRef[];
  /** The labels that most of them bear. */
  labels: Labels | undefined;
  /** Whether one of them stays, with the owners that it has. */
  stays(this: void, live: KubeObject, context: GuardContext<Placed>): boolean;
}

/**
 * Keeps an object while one that stays has it among its owners, however many lie between. That
 * happens when the input takes over what an operator made, and drops the operator's resource.
 */
export const ownsWhatStays =
  ({ refs, labels, stays }: Dependents): Guard<Placed> =>
  async (live, _, context) => {
    const { graph } = context;
    if (live.metadata.deletionTimestamp) return undefined;
    const byOwner = await graph.remember("dependents", () =>
      dependentsByOwner(graph, refs, labels, (object) => stays(object, context)),
    );
    const dependents = byOwner.get(live.metadata.uid);
    if (!dependents) return undefined;
    return { action: "kept", reason: "InUse", message: wouldGoWithIt(dependents), dependents };
  };

/** Fails each recreation whose delete would have the garbage collector take another declared object. */
export async function sparingDependents(
  run: Run,
  steps: Step[],
  labels: Labels | undefined,
): Promise<Step[]> {
  const isRecreated = ({ action }: Step): boolean => action === "recreated";
  if (!steps.some(isRecreated)) return steps;
  const refs = steps.filter((step) => !isRecreated(step)).map(({ declared }) => declared.ref);
  const byOwner = await dependentsByOwner(new OwnerGraph(run), refs, labels, () => true);
  return steps.map((step): Step => {
    const { declared, live } = step;
    const dependents = isRecreated(step) && byOwner.get(live?.metadata.uid);
    if (!dependents) return step;
    const message = `it cannot be recreated, as ${wouldGoWithIt(dependents)}`;
    return { declared, live, action: "failed", reason: "InUse", message };
  });
}

function wouldGoWithIt(dependents: readonly ObjectRef[]): string {
  return `${someOf(dependents)} would go with it; remove that object's ownerReference`;
}

/** Those of `refs` that stay, by the UID of each of their owners, however far up. */
async function dependentsByOwner(
  graph: OwnerGraph,
  refs: readonly ObjectRef[],
  labels: Labels | undefined,
  stays: (live: KubeObject) => boolean,
): Promise<Map<string | undefined, ObjectRef[]>> {
  const seen = await observeAll(graph.run, refs, labels);
  const found = new Map<string | undefined, ObjectRef[]>();
  await graph.run.map(refs, async (ref) => {
    const object = seen.get(idOf(ref));
    if (object instanceof KeelsonError) return unlessOutage(object);
    if (!object?.metadata.ownerReferences || !stays(object)) return;
    // The owners that were found before one could not be read still count.
    const ancestors = new Set<string>();
    await graph.ancestorsOf(object, ancestors).catch(unlessOutage);
    for (const uid of ancestors)
      found.set(uid, [...(found.get(uid) ?? []).filter((it) => idOf(it) !== idOf(ref)), ref]);
  });
  return found;
}
