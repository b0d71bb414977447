import { KeelsonError } from "../../objects/errors.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { observeAll } from "../observe.js";
import type { Placed } from "../order.js";
import type { Labels } from "../owner.js";
import { someOf, unlessOutage } from "../problems.js";
import type { Guard, GuardContext } from "../removal.js";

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
    const { run, graph } = context;
    if (live.metadata.deletionTimestamp) return undefined;
    const byAncestor = await graph.remember("dependents", async () => {
      const seen = await observeAll(run, refs, labels);
      const found = new Map<string | undefined, ObjectRef[]>();
      await run.map(refs, async (ref) => {
        const object = seen.get(idOf(ref));
        if (object instanceof KeelsonError) return unlessOutage(object);
        if (!object?.metadata.ownerReferences || !stays(object, context)) return;
        // The owners that were found before one could not be read still count.
        const ancestors = new Set<string>();
        await graph.ancestorsOf(object, ancestors).catch(unlessOutage);
        for (const uid of ancestors)
          found.set(uid, [...(found.get(uid) ?? []).filter((it) => idOf(it) !== idOf(ref)), ref]);
      });
      return found;
    });
    const dependents = byAncestor.get(live.metadata.uid);
    if (!dependents) return undefined;
    const message = `${someOf(dependents)} would go with it; remove that object's ownerReference`;
    return { action: "kept", reason: "InUse", message, dependents };
  };
