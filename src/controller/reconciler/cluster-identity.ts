// Detects that a resource's kubeconfig points to a different cluster.
import type { KubeClient } from "../../client/kube-client.js";
import { conditionOf } from "../../health/conditions.js";
import { ignoring } from "../../objects/errors.js";
import { refOf } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { StatusSummary } from "../status/status.js";
import { managerNameOf } from "./managed-by.js";
import type { ProbeResult } from "./probe.js";
import type { ReconcileScope } from "./reconcile-scope.js";

/** An annotation, because a restore from backup drops the status. */
export const clusterUidAnnotation = "keelson.dev/cluster-uid";

export type Connected = Omit<ReconcileScope, "managedBy">;

export interface ClusterIdentity {
  /** The value for the annotation. Absent while nothing on the cluster can be read. */
  uid: string | undefined;
  changed: boolean;
}

export function annotatedClusterUid({ metadata }: ObjectHead): string | undefined {
  return metadata.annotations?.[clusterUidAnnotation] || undefined;
}

/**
 * Identifies a cluster by the UID of `kube-system` or, if that is forbidden, of the set's Namespace
 * or inventory. An inventory that records the annotated UID shows the same cluster, or its restore.
 */
export async function identifyCluster(
  { resource, cluster, set, signal }: Connected,
  { kubeSystemUid }: ProbeResult,
): Promise<ClusterIdentity> {
  const { client } = cluster;
  const remembered = annotatedClusterUid(resource);
  const { inventory } = set.identity;
  // Without `kube-system`, an unreadable inventory leaves the identity unknown.
  const onInventoryError = kubeSystemUid ? ignoring("Forbidden") : undefined;
  const query = { metadataOnly: true, signal };
  const readers = [
    () => client.find("Namespace", { ...query, name: set.namespace }).catch(ignoring("Forbidden")),
    () => client.find(inventory, { ...inventory, ...query }).catch(onInventoryError),
  ];

  const uids = kubeSystemUid ? [kubeSystemUid] : [];
  const isKnown = (): boolean => (remembered ? uids.includes(remembered) : uids.length > 0);
  for (const read of readers) {
    const uid = isKnown() ? undefined : (await read())?.metadata.uid;
    if (uid) uids.push(uid);
  }
  // `kubectl replace` drops the annotation, which must not count as accepting the new cluster.
  const isHeld = uids.length > 0 && conditionOf(resource, "Ready")?.reason === "ClusterChanged";
  if (remembered ? isKnown() : !isHeld) return { uid: uids[0], changed: false };

  const stored = await set.inventory({ signal }).catch(onInventoryError);
  const { clusterUid, resource: applier } = stored?.claimantDetails ?? {};
  const isOurs =
    stored?.claimant === managerNameOf(resource) &&
    (remembered ? clusterUid === remembered : applier?.uid === resource.metadata.uid);
  return isOurs
    ? { uid: kubeSystemUid ?? remembered ?? uids[0], changed: false }
    : { uid: uids[0], changed: true };
}

/** Annotates the resource, patching any other `metadata` too, and returns the updated resource. */
export async function annotateClusterUid(
  hub: KubeClient,
  resource: ObjectHead,
  { uid, metadata: others }: { uid: string; metadata?: Partial<ObjectHead["metadata"]> },
  signal: AbortSignal,
): Promise<ObjectHead> {
  const ref = refOf(resource);
  const annotations = { [clusterUidAnnotation]: uid };
  const patch = { metadata: { uid: resource.metadata.uid, ...others, annotations } };
  // Without a resourceVersion precondition, the spec or status may have changed.
  const metadataOnly = others?.resourceVersion !== undefined;
  const answer: ObjectHead = await hub.patch(ref, { ...ref, patch, metadataOnly, signal });
  if (!metadataOnly) return answer;
  // An admission webhook may have changed the spec.
  if (answer.metadata.generation !== resource.metadata.generation) return resource;
  return { ...resource, metadata: answer.metadata };
}

/** The state is not `Error`, for which a Fleet would roll the revision back. */
export function summaryOfChangedCluster(
  resource: ObjectHead,
  uid: string | undefined,
): StatusSummary {
  const { name, namespace } = resource.metadata;
  const subject = `${resource.kind.toLowerCase()} ${name}${namespace ? ` -n ${namespace}` : ""}`;
  const edit = uid ? `--overwrite ${clusterUidAnnotation}=${uid}` : `${clusterUidAnnotation}-`;
  const message = `the kubeconfig leads to another cluster than before, so nothing is changed there. Put the right one back, or accept this cluster, with any set of the same name on it:\n  kubectl annotate ${subject} ${edit}`;
  return { state: "Processing", reason: "ClusterChanged", message, stalled: true };
}
