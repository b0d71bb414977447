// Orders objects by kind and by depends-on, into the batches in which they are applied.
import { invalidInput, KeelsonError } from "../../objects/errors.js";
import { groupKindOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isCustom, isNamespace } from "../../objects/kinds.js";

/** What decides an object's place in the order. The inventory keeps it for members that leave. */
export interface Ordered {
  id: string;
  ref: ObjectRef;
  /** The ids of the objects that must be healthy first. */
  dependsOn: readonly string[];
  /** For a CRD, the `Kind.group` of its instances. */
  defines?: string;
}

const stages = [
  ["CustomResourceDefinition", "Namespace"],
  [
    ...["PriorityClass", "StorageClass", "RuntimeClass", "IngressClass", "DeviceClass"],
    ...["VolumeAttributesClass", "ResourceQuota", "LimitRange"],
    ...["Role", "ClusterRole", "ServiceAccount"],
  ],
  // Every other built-in kind: bindings, configuration, storage and Services.
  [],
  [
    ...["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController"],
    ...["Job", "CronJob", "Pod", "HorizontalPodAutoscaler"],
  ],
  [
    ...["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService"],
    ...["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"],
    ...["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"],
  ],
];
const otherBuiltIns = 2;
const stageByKind = new Map(stages.flatMap((kinds, stage) => kinds.map((kind) => [kind, stage])));

export function stageOf(ref: ObjectRef): number {
  return isCustom(ref) ? stages.length : (stageByKind.get(ref.kind) ?? otherBuiltIns);
}

/** Makes a lookup of an object's Namespace and CRD among `items`. */
export function containersAmong<T extends Ordered>(items: readonly T[]): (ref: ObjectRef) => T[] {
  const namespaces = new Map<string | undefined, T>();
  const crds = new Map<string, T>();
  for (const item of items) {
    if (item.defines) crds.set(item.defines, item);
    else if (isNamespace(item.ref)) namespaces.set(item.ref.name, item);
  }
  return (ref) =>
    [namespaces.get(ref.namespace), crds.size > 0 ? crds.get(groupKindOf(ref)) : undefined].filter(
      (item) => item !== undefined,
    );
}

/**
 * All stages of the objects that depend on nothing come first, then all stages of their dependents,
 * and so on. Dependencies outside `items` are ignored. Only an input is refused for a cycle or a long
 * chain: what is on a cluster must be deleted in some order.
 */
export function inBatches<T extends Ordered>(items: readonly T[], { isInput = false } = {}): T[][] {
  const hasLevels = items.some(({ dependsOn }) => dependsOn.length > 0);
  const levelOf = hasLevels ? levelsAmong(items, isInput) : () => 0;
  const batches: T[][] = [];
  for (const item of items) {
    (batches[levelOf(item) * (stages.length + 1) + stageOf(item.ref)] ??= []).push(item);
  }
  return batches.filter(Boolean);
}

/** An object's level is the length of its longest chain of dependencies. */
function levelsAmong<T extends Ordered>(
  items: readonly T[],
  isInput: boolean,
): (item: T) => number {
  const byId = new Map(items.map((item) => [item.id, item]));
  const containersOf = containersAmong(items);
  const levels = new Map<T, number>();
  const path = new Set<T>();

  const levelOf = (item: T): number => {
    const known = levels.get(item);
    if (known !== undefined) return known;
    if (path.has(item) || path.size > longestChain) {
      if (!isInput) return 0;
      throw path.has(item) ? cycleError([...path].slice([...path].indexOf(item))) : chainError();
    }
    path.add(item);
    const dependencies = item.dependsOn.flatMap((id) => byId.get(id) ?? []);
    const level = Math.max(
      0,
      ...containersOf(item.ref).map(levelOf),
      ...dependencies.map((dependency) => levelOf(dependency) + 1),
    );
    if (isInput && level >= longestChain) throw chainError();
    path.delete(item);
    levels.set(item, level);
    return level;
  };
  return levelOf;
}

const longestChain = 500;

function chainError(): KeelsonError {
  return invalidInput(`a depends-on chain exceeds ${longestChain} objects`);
}

function cycleError(cycle: Ordered[]): KeelsonError {
  const chain = [...cycle, ...cycle.slice(0, 1)].map(({ ref }) => subjectOf(ref)).join(" → ");
  return new KeelsonError("InvalidInput", `depends-on forms a cycle: ${chain}`, {
    object: cycle[0]?.ref,
  });
}
