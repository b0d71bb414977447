// Names the set of a resource whose settings name none.
import { hash } from "node:crypto";
import { identify } from "../../apply/input/desired.js";
import type { Cluster } from "../../cluster/cluster.js";
import { idOf, isDnsLabel, refOf } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { isManagedBy } from "../../sets/inventory/managed-by.js";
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

/** A set that has the resource's bare name, as earlier releases gave it, keeps that name. */
export async function setNameOf(request: ReconcileRequest, cluster: Cluster): Promise<string> {
  const { resource, settings } = request;
  if (settings.setName !== undefined) return settings.setName;
  const [bare, byDefault] = [resource.metadata.name, defaultSetNameOf(resource)];
  const recorded = resource.status?.setName;
  if (recorded === bare || recorded === byDefault) return recorded;
  return isDnsLabel(bare) && (await hasBareName(request, cluster)) ? bare : byDefault;
}

async function hasBareName(request: ReconcileRequest, cluster: Cluster): Promise<boolean> {
  const { resource, settings, signal } = request;
  const set = cluster.objectSet(resource.metadata.name, { namespace: settings.targetNamespace });
  const inventory = await set.inventory({ signal });
  // A status with a revision and no `setName` is an earlier release's, and the inventory is lost.
  if (!inventory) return resource.status?.revision !== undefined;
  if (inventory.claimant) return isManagedBy(inventory, managedByRecordOf(resource, {}));
  if (resource.metadata.deletionTimestamp || inventory.group !== cluster.conventions.owner.group)
    return false;

  // The set holds what a deleted resource left, or was applied by hand. Only its members tell whose.
  const { objects } = await request.options.resolveSpec(
    resource,
    request.draft.context({ set, signal }),
  );
  if (!Array.isArray(objects)) return false;
  const declared = await set.withRun({ signal }, (run) => identify(run, objects, set.namespace));
  return declared.some(({ id }) => inventory.members.has(id));
}
