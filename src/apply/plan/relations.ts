import { idOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Declared } from "../declare.js";
import { dependentsByOwner } from "../delete/dependents.js";
import { OwnerGraph } from "../delete/owner-graph.js";
import { requiredBy, type Reference } from "../delete/references.js";
import type { Labels } from "../owner.js";
import type { Run } from "../run.js";

type Requirement = Reference & { referrer: ObjectRef };

/** Who depends on an object that a run is about to change. Nothing is read until it is asked. */
export interface Relations {
  /** The objects of the input that cannot work without `target`, each with the keys that it names. */
  referrersOf(target: ObjectRef): Requirement[];
  /** The objects of the input and the members that have `owner` among their owners. */
  dependentsOf(owner: KubeObject): Promise<ObjectRef[]>;
}

export function relationsAmong(
  run: Run,
  input: readonly Declared[],
  { members = [], labels }: { members?: readonly ObjectRef[]; labels?: Labels } = {},
): Relations {
  let references: Requirement[] | undefined;
  let byOwner: ReturnType<typeof dependentsByOwner> | undefined;
  return {
    referrersOf(target) {
      references ??= input.flatMap(({ object, ref: referrer }) =>
        requiredBy(object).map((reference) => ({ ...reference, referrer })),
      );
      return references.filter(({ ref }) => idOf(ref) === idOf(target));
    },
    async dependentsOf({ metadata }) {
      const refs = [...input.map(({ ref }) => ref), ...members];
      byOwner ??= dependentsByOwner(new OwnerGraph(run), refs, labels, () => true);
      return (await byOwner).get(metadata.uid) ?? [];
    },
  };
}
