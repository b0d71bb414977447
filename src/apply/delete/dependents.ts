// Guards that keep an owner if the garbage collector would delete an object that must stay.
import { KeelsonError } from "../../objects/errors.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import type { Ordered } from "../input/order.js";
import { getAllLive } from "../live/live-state.js";
import type { Labels } from "../owner.js";
import { unlessOutage } from "../refusals.js";
import type { OwnerGraph } from "./owner-graph.js";
import type { Guard, GuardContext } from "./plan-deletes.js";

export interface Dependents {
  refs: readonly ObjectRef[];
  labels: Labels | undefined;
  stays(this: void, live: KubeObject, context: GuardContext<Ordered>): boolean;
}

/** For when the input takes over what an operator made, and drops the operator's resource. */
export const ownsWhatStays =
  ({ refs, labels, stays }: Dependents): Guard<Ordered> =>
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

/** For an owner of what the input requires, as a SealedSecret. `required` is called lazily. */
export const ownsWhatIsRequired =
  (required: () => ObjectRef[]): Guard<Ordered> =>
  async (live, _, { graph, isGoing }) => {
    if (live.metadata.deletionTimestamp) return undefined;
    const byOwner = await graph.remember("required dependents", () =>
      dependentsByOwner(graph, required(), undefined, (object) => !isGoing(object)),
    );
    const dependents = byOwner.get(live.metadata.uid);
    if (!dependents) return undefined;
    const message = `the set needs ${someOf(dependents)}, which would go with it`;
    return { action: "kept", reason: "InUse", message };
  };

export function wouldGoWithIt(dependents: readonly ObjectRef[]): string {
  return `${someOf(dependents)} would go with it; remove that object's ownerReference`;
}

/** Those of `refs` that stay, by the UID of each of their ancestors. */
export async function dependentsByOwner(
  graph: OwnerGraph,
  refs: readonly ObjectRef[],
  labels: Labels | undefined,
  stays: (live: KubeObject) => boolean,
): Promise<Map<string | undefined, ObjectRef[]>> {
  const distinct = [...new Map(refs.map((ref) => [idOf(ref), ref])).values()];
  const seen = await getAllLive(graph.run, distinct, labels);
  const found = new Map<string | undefined, ObjectRef[]>();
  await graph.run.map(distinct, async (ref) => {
    const object = seen.get(idOf(ref));
    if (object instanceof KeelsonError) return unlessOutage(object);
    if (!object?.metadata.ownerReferences || !stays(object)) return;
    for (const uid of await graph.ancestorsOf(object, unlessOutage))
      found.set(uid, [...(found.get(uid) ?? []), ref]);
  });
  return found;
}
