// Detects a workload that was stopped by hand, through a field that the input does not declare. An
// apply leaves such a field alone, and the status shows nothing wrong.
import { numberAt } from "../../health/conditions.js";
import type { FieldPath } from "../../objects/field-path.js";
import { groupKindOf, refOf, subjectOf } from "../../objects/identity.js";
import { isDaemonSet, isStatefulSet } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isByHand } from "../managed-fields/classify-managers.js";
import { applyEntryOf, managedFieldsOf, owns } from "../managed-fields/field-owners.js";
import { fieldSetOf, leafPathsOf, nestedIn, subsetAt } from "../managed-fields/field-sets.js";
import { replicasPath, scales } from "../managed-fields/left-to-others.js";

const partitionPath = ["spec", "updateStrategy", "rollingUpdate", "partition"];

export async function whyStoppedByHand(
  live: KubeObject,
  us: string,
  listAutoscalers: () => Promise<KubeObject[] | undefined>,
): Promise<string | undefined> {
  const ours = applyEntryOf(live, us);
  if (!ours) return undefined;
  const isSetByHand = (path: FieldPath): boolean => {
    const keys = path.map((key) => `f:${key}`);
    return managedFieldsOf(live)
      .filter((entry) => isByHand(entry) && subsetAt(fieldSetOf(entry), keys))
      .flatMap((entry) => leafPathsOf(nestedIn(keys, subsetAt(fieldSetOf(entry), keys) ?? {})))
      .some((leaf) => !subsetAt(fieldSetOf(ours), leaf));
  };

  if (isDaemonSet(live) && numberAt(live, "status", "desiredNumberScheduled") === 0) {
    const field = ["nodeSelector", "affinity"].find((it) =>
      isSetByHand(["spec", "template", "spec", it]),
    );
    return (
      field && `it matches no node, and its ${field} was set by hand; remove that, or declare it`
    );
  }
  const replicas = numberAt(live, ...replicasPath);
  const old = (replicas ?? 0) - (numberAt(live, "status", "updatedReplicas") ?? 0);
  if (
    isStatefulSet(live) &&
    numberAt(live, ...partitionPath) &&
    old > 0 &&
    isSetByHand(partitionPath)
  ) {
    return `a partition that was set by hand keeps ${old} of ${replicas} replicas on an earlier revision; set it to 0, or declare it`;
  }
  if (replicas !== 0) return undefined;
  // `kubectl scale` records no manager for a count that nobody owned.
  const isOwned = managedFieldsOf(live).some(({ manager = "" }) =>
    owns(live, manager, replicasPath),
  );
  if (isOwned && !isSetByHand(replicasPath)) return undefined;
  // An autoscaler's owner, such as a KEDA ScaledObject, scales up from zero itself.
  const autoscaler = (await listAutoscalers())?.find(
    (it) =>
      !it.metadata.ownerReferences?.length &&
      scales(it, refOf(live)) &&
      numberAt(it, "spec", "minReplicas") !== 0,
  );
  const { name, namespace } = live.metadata;
  const command = `kubectl scale ${groupKindOf(live).toLowerCase()}/${name} -n ${namespace} --replicas 1`;
  return (
    autoscaler &&
    `it was scaled to zero by hand, and ${subjectOf(refOf(autoscaler))} does not scale up from there; run \`${command}\``
  );
}
