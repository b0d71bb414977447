// Names the set of a resource whose settings name none.
import { hash } from "node:crypto";
import { identify } from "../../apply/input/desired.js";
import type { Cluster } from "../../cluster/cluster.js";
import { invalidInput } from "../../objects/errors.js";
import { idOf, isDnsLabel, refOf } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { readInventory } from "../../sets/inventory/inventory-secret.js";
import { isManagedBy } from "../../sets/inventory/managed-by.js";
import { OtherOwnerError } from "../../sets/inventory/other-owner.js";
import type { ObjectSet } from "../../sets/object-set.js";
import { isObjectSource } from "../../sources/object-source.js";
import { resolve } from "./load-spec.js";
import { managedByRecordOf } from "./managed-by.js";
import type { ReconcileRequest } from "./reconcile-scope.js";

/** A chart adds to its release's name, and a StatefulSet's name may have only 52 characters. */
const readableLength = 27;

/** As `site-hello-1a2b3c4d`. It has no UID in it, so that a restored resource finds its set. */
export function defaultSetNameOf(resource: ObjectHead): string {
  const readable = `${resource.kind}-${resource.metadata.name}`
    .toLowerCase()
    .slice(0, readableLength);
  const digest = hash("sha256", idOf(refOf(resource))).slice(0, 8);
  return `${readable}-${digest}`.replace(/[^a-z0-9]+/g, "-");
}

/** Throws if the set has been applied under another name or namespace, since it would be left behind. */
export async function setNameOf(request: ReconcileRequest, cluster: Cluster): Promise<string> {
  const { resource, settings } = request;
  const name = settings.setName ?? (await unnamedSetOf(request, cluster));
  const { setName = name, setNamespace = settings.targetNamespace } = resource.status ?? {};
  if (setName === name && setNamespace === settings.targetNamespace) return name;
  throw invalidInput(
    `the set is ${setNamespace}/${setName}, and cannot become ${settings.targetNamespace}/${name}; put back its setName and targetNamespace`,
  );
}

/** A set that has the resource's bare name, as earlier releases gave it, keeps that name. */
async function unnamedSetOf(request: ReconcileRequest, cluster: Cluster): Promise<string> {
  const { metadata, status } = request.resource;
  const isBare = status?.setName
    ? status.setName === metadata.name
    : isDnsLabel(metadata.name) && (await hasBareName(request, cluster));
  return isBare ? metadata.name : defaultSetNameOf(request.resource);
}

async function hasBareName(request: ReconcileRequest, cluster: Cluster): Promise<boolean> {
  const { resource, settings, signal } = request;
  const set = cluster.objectSet(resource.metadata.name, { namespace: settings.targetNamespace });
  const stored = await set.withRun({ signal }, (run) =>
    readInventory(run, set.identity).catch((error: unknown) => {
      if (error instanceof OtherOwnerError) return error;
      throw error;
    }),
  );
  if (stored instanceof OtherOwnerError) return false;
  const inventory = stored?.inventory;
  // A status with a revision and no `setName` is an earlier release's.
  const wasApplied = resource.status?.revision !== undefined;
  if (!inventory) return wasApplied;
  if (inventory.claimant) {
    if (!isManagedBy(inventory, managedByRecordOf(resource, {}))) return false;
    if (inventory.claimantDetails || wasApplied) return true;
  } else if (resource.metadata.deletionTimestamp) return false;

  // Only the members tell whose the set is: it is what a deleted resource left, or was applied by
  // hand, or records its resource's kind without the group.
  const declared = await declaredBy(request, set).catch((error: unknown) => {
    if (!resource.metadata.deletionTimestamp) throw error;
    return [];
  });
  return declared.some(({ id }) => inventory.members.has(id));
}

/** Under the default name, so that objects which are named after their set match nothing. */
async function declaredBy(request: ReconcileRequest, set: ObjectSet): Promise<{ id: string }[]> {
  const { resource, signal } = request;
  const { objects } = await resolve(request, { name: defaultSetNameOf(resource) });
  if (isObjectSource(objects)) return [];
  return set.withRun({ signal }, (run) => identify(run, objects, set.namespace));
}
