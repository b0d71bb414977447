// Finds, on demand, the objects that depend on one that a run is about to change.
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { isCustom, isStatefulSet, podKind } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { dependentsByOwner } from "../delete/dependents.js";
import { OwnerGraph } from "../delete/owner-graph.js";
import { requiredBy, requirementsOf, type ObjectReference } from "../delete/references.js";
import { workloadsIn } from "../delete/referrers.js";
import type { Desired } from "../input/desired.js";
import type { Labels } from "../owner.js";
import { unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";

type Requirement = ObjectReference & { referrer: ObjectRef };

export interface Relations {
  /** The objects of the input, and the workloads outside the set, that require `target`. */
  referrersOf(target: ObjectRef): Promise<Requirement[]>;
  /** The objects of the input and the members that have `owner` as an ancestor. */
  dependentsOf(owner: KubeObject): Promise<ObjectRef[]>;
  /** A Pod that the run will not stop, and that would keep the deleted claim Terminating. */
  stillMounting(claim: ObjectRef): Promise<KubeObject | undefined>;
}

export function relationsAmong(
  run: Run,
  input: readonly Desired[],
  { members = [], labels }: { members?: readonly ObjectRef[]; labels?: Labels } = {},
): Relations {
  const graph = new OwnerGraph(run);
  const ours = (): ObjectRef[] => [...input.map(({ ref }) => ref), ...members];
  const othersIn = (namespace: string): Promise<Requirement[]> =>
    graph.remember(`requirements in ${namespace}`, async () => {
      const ids = new Set(ours().map(idOf));
      const workloads = await workloadsIn(namespace, { run, graph });
      return workloads.filter((it) => !ids.has(idOf(refOf(it)))).flatMap(requirementsIn);
    });
  let desired: Requirement[] | undefined;
  let byOwner: ReturnType<typeof dependentsByOwner> | undefined;
  return {
    async referrersOf(target) {
      desired ??= input.flatMap(({ object }) => requirementsIn(object));
      const others = target.namespace ? await othersIn(target.namespace) : [];
      return [...desired, ...others].filter(({ ref }) => idOf(ref) === idOf(target));
    },
    async dependentsOf({ metadata }) {
      byOwner ??= dependentsByOwner(graph, ours(), labels, () => true);
      return (await byOwner).get(metadata.uid) ?? [];
    },
    async stillMounting(claim) {
      const mounts = (object: KubeObject): boolean =>
        fieldAt(object, "spec", "replicas") !== 0 && requirementsOf(object)(claim);
      const stopsMounting = (live: KubeObject): boolean => {
        const next = input.find(({ id }) => id === idOf(refOf(live)))?.object;
        if (!next) return !!live.metadata.deletionTimestamp;
        return (
          fieldAt(next, "spec", "replicas") === 0 ||
          (!isStatefulSet(next) && !isCustom(next) && !mounts(next))
        );
      };
      const query = {
        namespace: claim.namespace,
        fieldSelector: "spec.nodeName!=",
        signal: run.signal,
      };
      const pods = await run.client.list(podKind, query).catch(unlessOutage);
      if (!pods) return input.map(({ object }) => object).find(mounts);
      for (const pod of pods.items.filter(mounts))
        if (!(await graph.goesAnyway(pod, stopsMounting).catch(unlessOutage))) return pod;
      return undefined;
    },
  };
}

function requirementsIn(object: KubeObject): Requirement[] {
  return requiredBy(object).map((reference) => ({ ...reference, referrer: refOf(object) }));
}
