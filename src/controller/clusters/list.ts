// Reads the clusters of a hub, and the Fleets and Manifests that use them. It reads no credential.
import type { KubeClient } from "../../client/kube-client.js";
import { hasCode } from "../../objects/errors.js";
import { groupBy } from "../../objects/grouping.js";
import { clusterLabel, fleetLabel } from "../../objects/kinds.js";
import type { ObjectHead, TypeMeta } from "../../objects/kube-object.js";
import { fleetKind, type Fleet } from "../fleet/fleet-schema.js";
import { healthOfManifest, reasonOf } from "../fleet/manifests.js";
import {
  clusterKeyOf,
  manifestKind,
  setNameOf,
  targetNamespaceOf,
  type Manifest,
} from "../manifest/manifest-schema.js";
import { clusterVariablesOf } from "../fleet/selection.js";
import { labelsOf, clusterRecordOf, type ClusterRecord } from "./cluster-secret.js";

/** In all namespaces, unless one is named. */
interface Query {
  namespace: string | undefined;
  signal: AbortSignal;
}

export interface ManifestSummary {
  name: string;
  fleet: string | undefined;
  set: { namespace: string; name: string };
  health: ReturnType<typeof healthOfManifest>;
  reason: string | undefined;
  deleting: boolean;
}

/** The server, account and rights are known of a Secret that `cluster add` wrote. */
export interface ClusterSummary extends Partial<
  Pick<ClusterRecord, "server" | "account" | "rights">
> {
  namespace: string;
  name: string;
  labels: Record<string, string>;
  variables: Record<string, string>;
}

export function summaryOf(secret: ObjectHead): ClusterSummary {
  const { namespace = "", name } = secret.metadata;
  const { server, account, rights } = clusterRecordOf(secret) ?? {};
  const [labels, variables] = [labelsOf(secret), clusterVariablesOf(secret)];
  return { namespace, name, labels, variables, server, account, rights };
}

export async function clusterSecrets(client: KubeClient, query: Query): Promise<ObjectHead[]> {
  const selection = { ...query, labelSelector: clusterLabel, metadataOnly: true };
  return (await client.list("Secret", selection)).items;
}

/** Undefined if the user may not list them. */
export function readFleets(client: KubeClient, query: Query): Promise<Fleet[] | undefined> {
  return readAll<Fleet>(client, fleetKind, query);
}

/** By `namespace/secret`. Undefined if the user may not list them. */
export async function readManifestsByCluster(
  client: KubeClient,
  query: Query,
): Promise<((cluster: ClusterSummary) => ManifestSummary[]) | undefined> {
  const manifests = await readAll<Manifest>(client, manifestKind, query);
  if (!manifests) return undefined;
  const byCluster = groupBy(manifests, clusterKeyOf);
  return ({ namespace, name }) =>
    (byCluster.get(`${namespace}/${name}`) ?? []).map(manifestSummary);
}

function manifestSummary(manifest: Manifest): ManifestSummary {
  const { name, labels, deletionTimestamp } = manifest.metadata;
  return {
    name,
    fleet: labels?.[fleetLabel],
    set: { namespace: targetNamespaceOf(manifest), name: setNameOf(manifest) },
    health: healthOfManifest(manifest),
    reason: reasonOf(manifest),
    deleting: deletionTimestamp !== undefined,
  };
}

async function readAll<T extends ObjectHead>(
  client: KubeClient,
  kind: TypeMeta,
  query: Query,
): Promise<T[] | undefined> {
  try {
    const items: ObjectHead[] = (await client.list(kind, query)).items;
    return items as T[];
  } catch (error) {
    // Clusters can be added before the controller is installed.
    if (hasCode(error, "UnknownKind")) return [];
    if (hasCode(error, "Forbidden")) return undefined;
    throw error;
  }
}
