// Detects that a resource is deleted only as a side effect, so that its set is left in place.
import { nameSelector } from "../../apply/live/live-state.js";
import { sleep } from "../../async/timers.js";
import type { ApiResource } from "../../client/discovery/api-catalog.js";
import type { KubeClient } from "../../client/kube-client.js";
import type { OwnerReference } from "../../kubernetes/index.js";
import { hasCode } from "../../objects/errors.js";
import { groupOf } from "../../objects/identity.js";
import { crdKind, isCustom, isFleet } from "../../objects/kinds.js";
import type { ObjectHead, TypeMeta } from "../../objects/kube-object.js";
import type { Reconciled, StatusSummary } from "../status/status.js";

interface Lookup {
  client: KubeClient;
  signal: AbortSignal;
  /** UIDs, since owner references may form a cycle. */
  visited: Set<string | undefined>;
}

/** How long discovery may take to show that a CRD is being deleted. */
const discoveryLag = 1000;

/**
 * Returns why the deletion was unintended, or undefined. Reads bypass the cache. A forbidden read
 * is no evidence, and any other failure rejects.
 */
export function unintendedDeletionCause(
  client: KubeClient,
  resource: ObjectHead,
  signal: AbortSignal,
): Promise<string | undefined> {
  return firstCause(resource, { client, signal, visited: new Set() });
}

/**
 * Holds a never-applied resource that the garbage collector will delete for a stale owner. Once it
 * is applied, that deletion would look like a deliberate cascade.
 */
export async function holdForStaleOwner(
  client: KubeClient,
  resource: ObjectHead & { status?: { revision?: string } },
  signal: AbortSignal,
): Promise<StatusSummary | undefined> {
  // A Fleet's Manifests need no check, and there may be thousands.
  if (resource.status?.revision || resource.metadata.ownerReferences?.some(isFleet))
    return undefined;
  const why = await ownerIsStale(resource, { client, signal, visited: new Set() });
  if (!why) return undefined;
  const message = `${why}, so nothing is applied. If it was restored without its owner, remove the ownerReference`;
  return { state: "Processing", reason: "OwnerMissing", message };
}

async function firstCause(object: ObjectHead, lookup: Lookup): Promise<string | undefined> {
  if (lookup.visited.has(object.metadata.uid)) return undefined;
  lookup.visited.add(object.metadata.uid);
  const causes = [namespaceIsDeleted, crdIsDeleted, ownerIsStale];
  const reasons = await Promise.all(causes.map((cause) => cause(object, lookup)));
  return reasons.find((reason) => reason !== undefined);
}

/** Deleting a namespace is no request to delete members elsewhere. */
async function namespaceIsDeleted(object: ObjectHead, lookup: Lookup): Promise<string | undefined> {
  const { namespace: name } = object.metadata;
  if (!name) return undefined;
  const namespace = await read({ apiVersion: "v1", kind: "Namespace" }, { name }, lookup);
  const isCause = namespace !== "Forbidden" && (!namespace || cascadedTo(namespace, object));
  return isCause ? "its namespace is being deleted" : undefined;
}

async function crdIsDeleted(object: ObjectHead, lookup: Lookup): Promise<string | undefined> {
  const served = await servedAs(object, lookup);
  const group = groupOf(object.apiVersion);
  if (!served || !group.includes(".")) return undefined;
  const name = `${served.plural}.${group}`;
  const crd = await read(crdKind, { name }, lookup);
  const isCause =
    crd === "Forbidden" ? await refusesCreation(object, lookup) : crd && cascadedTo(crd, object);
  return isCause ? `the CRD ${name} was deleted` : undefined;
}

/** Discovery needs no permission, and drops the verb `create` of a terminating CRD. */
async function refusesCreation(object: ObjectHead, lookup: Lookup): Promise<boolean> {
  await sleep(discoveryLag, lookup.signal);
  lookup.client.discovery.invalidate();
  return !(await servedAs(object, lookup))?.verbs.includes("create");
}

/** The garbage collector deletes an object once none of its owners is left under the same UID. */
async function ownerIsStale(object: ObjectHead, lookup: Lookup): Promise<string | undefined> {
  const owners = await Promise.all(
    (object.metadata.ownerReferences ?? []).map((owner) => checkOwner(object, owner, lookup)),
  );
  return owners.some(({ isAlive }) => isAlive) ? undefined : owners.find(({ why }) => why)?.why;
}

async function checkOwner(
  object: ObjectHead,
  reference: OwnerReference,
  lookup: Lookup,
): Promise<{ isAlive?: boolean; why?: string }> {
  const owner = `its owner, the ${reference.kind} ${reference.name},`;
  const served = await servedAs(reference, lookup);
  if (!served) return { why: `${owner} is of a kind that the cluster does not serve` };
  const namespace = served.namespaced ? object.metadata.namespace : undefined;
  const kind = { apiVersion: served.apiVersion, kind: served.kind };
  const live = await read(kind, { name: reference.name, namespace }, lookup);
  if (live === "Forbidden") return {};
  // A Fleet outlives the Manifests that it deletes. With another owner this is a normal cascade,
  // unless the object was never applied: then it was restored before its owner.
  const wasApplied = (object as Reconciled).status?.revision !== undefined;
  if (!live) return isFleet(reference) || !wasApplied ? { why: `${owner} does not exist` } : {};
  if (live.metadata.uid !== reference.uid || isNewerThanDeletion(live, object))
    return { why: `${owner} has been replaced, as by a restore` };
  if (!cascadedTo(live, object)) return { isAlive: true };
  const why = await firstCause(live, lookup);
  return { why: why && `${owner} is being deleted only because ${why}` };
}

/** An object whose deletion began first was deleted on purpose. A tie, in seconds, keeps the set. */
function cascadedTo(container: ObjectHead, object: ObjectHead): boolean {
  const { deletionTimestamp } = container.metadata;
  if (deletionTimestamp && deletionTimestamp <= (object.metadata.deletionTimestamp ?? ""))
    return true;
  return isNewerThanDeletion(container, object);
}

/** If so, the object was deleted with a predecessor, such as a CRD that has been recreated. */
function isNewerThanDeletion(container: ObjectHead, object: ObjectHead): boolean {
  const { deletionTimestamp } = object.metadata;
  return !!deletionTimestamp && (container.metadata.creationTimestamp ?? "") > deletionTimestamp;
}

function servedAs(kind: TypeMeta, { client, signal }: Lookup): Promise<ApiResource | undefined> {
  return client.discovery.findAnyVersion(kind, { signal });
}

/** Tries list and then get, since RBAC may allow only one. */
async function read(
  kind: TypeMeta,
  { name, namespace }: { name: string; namespace?: string },
  { client, signal }: Lookup,
): Promise<ObjectHead | undefined | "Forbidden"> {
  // The status of a custom resource says whether it was ever applied.
  const query = { namespace, metadataOnly: !isCustom(kind), signal };
  const attempts = [
    async () => (await client.list(kind, { ...query, fieldSelector: nameSelector(name) })).items[0],
    () => client.find(kind, { ...query, name }),
  ];
  for (const attempt of attempts) {
    try {
      return await attempt();
    } catch (error) {
      // Discovery may still list a kind whose CRD is gone.
      if (hasCode(error, "NotFound")) client.discovery.invalidate();
      if (!hasCode(error, "Forbidden")) throw error;
    }
  }
  return "Forbidden";
}
