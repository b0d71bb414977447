// The guard that keeps what a surviving object refers to, or would after `kubectl rollout undo`.
import { isDeepStrictEqual } from "node:util";
import { conditionOf } from "../../health/conditions.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import { generatorOf } from "../../objects/generated-name.js";
import { groupBy } from "../../objects/grouping.js";
import { groupKindOf, idOf, refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { hasRevisions, isJob, isPod, kindIn } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Ordered } from "../input/order.js";
import { plainCopy, shortDigestOf } from "../input/plain-data.js";
import { getLive, whereServed } from "../live/live-state.js";
import { unlessOutage } from "../refusals.js";
import type { DeleteAction } from "./delete-step.js";
import type { Guard, GuardContext } from "./plan-deletes.js";
import { canBeReferredTo, canRefer, requirementsOf } from "./references.js";

export interface Survivors {
  /** The set's members, old and new. They are read singly if their kind cannot be listed. */
  members: readonly ObjectRef[];
  /** While planning: the future state of each member that is yet to be written, by id. */
  planned?: ReadonlyMap<string, KubeObject>;
  /** Whether the prune follows the wait, and so the replacement of those members' Pods. */
  awaitsRollouts?: boolean;
  /** By a departed member's id, the workload that was last found to need it. */
  neededBy?: ReadonlyMap<string, string>;
}

/** `object` is the live state; `requires` follows the state that the run will write. */
interface Referrer {
  object: KubeObject;
  requires: (target: ObjectRef) => boolean;
}

type Reader = Pick<GuardContext<Ordered>, "run" | "graph">;

const kindsOf = (apiVersion: string, ...kinds: string[]): ObjectRef[] =>
  kinds.map((kind) => ({ apiVersion, kind, name: "" }));

/** Searched whoever made them. Workloads precede Pods, so that a message names the workload. */
const workloadKinds = [
  ...kindsOf("apps/v1", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"),
  ...kindsOf("batch/v1", "CronJob", "Job"),
];
const otherKinds = [
  ...kindsOf("networking.k8s.io/v1", "Ingress"),
  ...kindsOf("v1", "ServiceAccount", "Pod"),
];
/** These can name a Secret in any namespace. */
const storageKinds = [
  ...kindsOf("v1", "PersistentVolume"),
  ...kindsOf("storage.k8s.io/v1", "StorageClass"),
];
const revisionKinds = kindsOf("apps/v1", "ReplicaSet", "ControllerRevision");

const isReplicaSet = kindIn("ReplicaSet.apps");
/** What these kinds require changes only with their spec. */
const hasLastingTemplate = kindIn(
  "Deployment.apps",
  "StatefulSet.apps",
  "DaemonSet.apps",
  "CronJob.batch",
);

export const requiredBySurvivor =
  (survivors: Survivors): Guard<Ordered> =>
  async (live, { ref }, context) => {
    if (!canBeReferredTo(live) || live.metadata.deletionTimestamp) return undefined;
    const referrers = await context.graph.remember(`referrers in ${ref.namespace}`, () =>
      referrersIn(ref.namespace, survivors, context),
    );
    const forUndo = async (): Promise<DeleteAction | undefined> =>
      generatorOf(ref) ? namedByPreviousRevision(ref, referrers, survivors, context) : undefined;
    for (const { object, requires } of referrers) {
      if (requires(ref) && (await survives(object, survivors, context))) {
        const message = `${subjectOf(refOf(object))} needs it`;
        const now = inUse(object, survivors, message, hasLastingTemplate(object));
        // A revision's need outlasts that of its Pods, so that is the one to record.
        return isPod(object) ? ((await forUndo()) ?? now) : now;
      }
    }
    return forUndo();
  };

/** With `lasts`, the need holds for as long as `by` keeps the spec that the run gives it. */
function inUse(
  by: KubeObject,
  { planned }: Survivors,
  message: string,
  lasts: boolean,
): DeleteAction {
  const id = idOf(refOf(by));
  const neededBy = lasts ? { id, spec: specDigestOf(planned?.get(id) ?? by), message } : undefined;
  return { action: "kept", reason: "InUse", message, neededBy };
}

/** Leaves out the replicas, which an autoscaler keeps changing. */
export function specDigestOf({ spec }: KubeObject): string {
  return shortDigestOf(plainCopy(withField(spec, ["replicas"], undefined)));
}

/** Without a namespace the target is cluster-scoped, and only members are searched. */
async function referrersIn(
  namespace: string | undefined,
  { members, planned = new Map<string, KubeObject>() }: Survivors,
  context: GuardContext<Ordered>,
): Promise<Referrer[]> {
  const isNear = (ref: ObjectRef): boolean =>
    canRefer(ref) && (!namespace || !ref.namespace || ref.namespace === namespace);
  const near = members.filter(isNear);
  const local = (kinds: ObjectRef[]): ObjectRef[] =>
    namespace ? kinds.map((kind) => ({ ...kind, namespace })) : [];
  const scopes = groupBy(
    [...local(workloadKinds), ...near, ...local(otherKinds), ...(namespace ? storageKinds : [])],
    (ref) => `${groupKindOf(ref)}/${ref.namespace}`,
  );
  const lists = await context.run.map([...scopes.values()], (refs) => readAll(refs, context));
  const live = new Map(lists.flat().map((object) => [idOf(refOf(object)), object]));
  const written = [...planned].filter(([, object]) => isNear(refOf(object)));
  const rest = [...live].filter(([id, object]) => !planned.has(id) && !isIrrelevant(object));
  return [...written, ...rest].map(([id, object]) => ({
    object: live.get(id) ?? object,
    requires: requirementsOf(object),
  }));
}

/** The workloads of a namespace that have no owner, and may still start containers. */
export async function workloadsIn(namespace: string, reader: Reader): Promise<KubeObject[]> {
  const lists = await reader.run.map(workloadKinds, (kind) =>
    readAll([{ ...kind, namespace }], reader),
  );
  return lists.flat().filter((it) => !it.metadata.ownerReferences?.length && !isIrrelevant(it));
}

/** Lists the kind and namespace that `refs` share. If that is refused, gets the named objects. */
function readAll(refs: ObjectRef[], { run, graph }: Reader): Promise<KubeObject[]> {
  const [first] = refs as [ObjectRef];
  const { namespace } = first;
  return graph.remember(`all ${groupKindOf(first)} in ${namespace}`, async () => {
    const list = await whereServed(run, first, (kind) =>
      run.client.list(kind, { namespace, signal: run.signal }),
    ).catch(unlessOutage);
    if (list) return list.items;
    const named = refs.filter(({ name }) => name);
    const found = await run.map(named, (ref) => getLive(run, ref).catch(unlessOutage));
    return found.filter((object) => object !== undefined);
  });
}

/** Whether the object starts no more containers, or its owner is checked in its place. */
function isIrrelevant(object: KubeObject): boolean {
  if (isReplicaSet(object)) return !!object.metadata.ownerReferences?.length;
  if (isPod(object))
    return ["Succeeded", "Failed"].includes(fieldAt(object, "status", "phase") ?? "");
  return (
    isJob(object) && ["Complete", "Failed"].some((it) => conditionOf(object, it)?.status === "True")
  );
}

async function survives(
  object: KubeObject,
  { planned, awaitsRollouts }: Survivors,
  { graph, isGoing }: GuardContext<Ordered>,
): Promise<boolean> {
  if (planned?.has(idOf(refOf(object)))) return true;
  const replacesPods = (owner: KubeObject): boolean =>
    isPod(object) && !!awaitsRollouts && !!planned?.has(idOf(refOf(owner)));
  const goes = await graph
    .goesAnyway(object, (it) => !!it.metadata.deletionTimestamp || isGoing(it) || replacesPods(it))
    .catch(unlessOutage);
  return !goes;
}

async function namedByPreviousRevision(
  ref: ObjectRef,
  referrers: readonly Referrer[],
  survivors: Survivors,
  context: GuardContext<Ordered>,
): Promise<DeleteAction | undefined> {
  const revisions = await context.graph.remember(`revisions in ${ref.namespace}`, async () => {
    const scopes = revisionKinds.map((kind) => [{ ...kind, namespace: ref.namespace }]);
    const all = (await context.run.map(scopes, (scope) => readAll(scope, context))).flat();
    all.sort((a, b) => revisionOf(b) - revisionOf(a));
    return groupBy(all, ({ metadata }) => metadata.ownerReferences?.[0]?.uid);
  });
  const templateOf = (object: KubeObject): unknown => fieldAt(object, "spec", "template");

  for (const { object } of referrers) {
    const { uid, generation } = object.metadata;
    if (!uid || !templateOf(object) || fieldAt(object, "spec", "revisionHistoryLimit") === 0)
      continue;
    const [newest, older] = revisions.get(uid) ?? [];
    const next = survivors.planned?.get(idOf(refOf(object))) ?? object;
    const rollsOut = !isDeepStrictEqual(templateOf(next), templateOf(object));
    // Until the controller has seen the last write, either revision may be the previous one.
    const isObserved = fieldAt(object, "status", "observedGeneration") === generation;
    const candidates = rollsOut ? [newest] : isObserved ? [older] : [newest, older];
    // For a user who may not list revisions, it is the template that this run or the last replaced.
    const wasReplaced = (): boolean =>
      rollsOut
        ? requirementsOf(object)(ref)
        : survivors.neededBy?.get(idOf(ref)) === idOf(refOf(object));
    const previous = newest
      ? candidates.find((it) => it && requirementsOf(it)(ref))
      : hasRevisions(object) && wasReplaced();
    if (!previous || !(await survives(object, survivors, context))) continue;
    const message = `the previous revision of ${subjectOf(refOf(object))} needs it`;
    return inUse(object, survivors, message, isObserved || previous !== older);
  }
  return undefined;
}

/** A ControllerRevision has a field. Deployments and Argo Rollouts annotate their ReplicaSets. */
function revisionOf(object: KubeObject): number {
  const annotations = Object.entries(object.metadata.annotations ?? {});
  const [, annotated] =
    annotations.find(([key]) =>
      /^(deployment\.kubernetes|rollout\.argoproj)\.io\/revision$/.test(key),
    ) ?? [];
  return Number(object.revision ?? annotated ?? 0);
}
