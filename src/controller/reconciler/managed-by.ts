// Names a resource as its set's manager in the inventory, and checks for other managers.
import { getLive } from "../../apply/live/live-state.js";
import type { Owner } from "../../apply/owner.js";
import type { KubeClient } from "../../client/kube-client.js";
import { ignoring, KeelsonError } from "../../objects/errors.js";
import type { ObjectRef } from "../../objects/identity.js";
import { isFleet } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { keyOf } from "../../runtime/key.js";
import { controllerReference } from "../../runtime/owner-reference.js";
import type { ManagedByDetails } from "../../sets/inventory/inventory.js";
import { managingRefOf, type ManagedByRecord } from "../../sets/inventory/managed-by.js";
import type { ManagedBy, ReconcileHooks } from "../../sets/reconcile-hooks.js";
import type { ReconcileRequest, ReconcileScope } from "./reconcile-scope.js";

type ExtraDetails = Pick<ManagedByDetails, "remote" | "clusterUid" | "state">;

/** The resource on the server has a newer spec than the one being reconciled. */
export class SupersededError extends KeelsonError {}

export function finalizerOf({ group }: Owner): string {
  return `${group}/finalizer`;
}

export function managerNameOf(resource: ObjectHead): string {
  return `${resource.kind} ${keyOf(resource)}`;
}

export function managedByRecordOf(resource: ObjectHead, details: ExtraDetails): ManagedByRecord {
  const { apiVersion, metadata } = resource;
  const { uid = "", creationTimestamp: createdAt = "" } = metadata;
  const { name: fleet, uid: fleetUid } = metadata.ownerReferences?.find(isFleet) ?? {};
  return {
    name: managerNameOf(resource),
    details: { apiVersion, resource: { uid, createdAt, fleetUid }, fleet, ...details },
  };
}

/** An owner must be on its dependents' cluster, and is of no use to those that outlive it. */
export function ownerOf({
  resource,
  settings,
  managedBy,
}: ReconcileScope): ReconcileHooks["owner"] {
  if (!settings.ownerReferences || settings.deletion === "Orphan" || managedBy.details.remote)
    return undefined;
  return { reference: controllerReference(resource), namespace: resource.metadata.namespace };
}

/**
 * A recorded manager that is not on this hub may be on another, and the two would prune each
 * other's members. So taking over needs `adopt`.
 */
export function managedByOf(
  hub: KubeClient,
  { resource, settings, signal }: ReconcileRequest,
  details: ExtraDetails,
  onOtherManager: (manager: string) => void,
): ManagedBy {
  const { apiVersion, kind } = resource;
  return {
    ...managedByRecordOf(resource, details),
    async hasLapsed(recorded) {
      const { claimant = "", claimantDetails } = recorded;
      onOtherManager(claimant);
      const other = managingRefOf(recorded);
      if (other.kind === kind) other.apiVersion ||= apiVersion;
      // One that cannot be read must have recorded that it stopped.
      if ((await exists(hub, other, signal)) ?? !claimantDetails?.state) return false;
      if (settings.adopt) return true;
      const message = `the set was last managed by ${claimant}, which may be on another hub; if it is gone, set adopt`;
      throw new KeelsonError("Conflict", message);
    },
    async isMadeBy(fleetUid) {
      const { namespace, ownerReferences } = resource.metadata;
      const owner = ownerReferences?.find(({ uid }) => uid === fleetUid);
      if (!owner) return false;
      const query = { name: owner.name, namespace, metadataOnly: true, signal };
      const live = await hub.find({ apiVersion: owner.apiVersion, kind: owner.kind }, query);
      return live?.metadata.uid === fleetUid;
    },
    // During resharding two controllers manage a set. The one with a stale cache would revert the
    // other's newer revision as drift.
    async confirm() {
      const { name, namespace, uid, generation } = resource.metadata;
      const query = { name, namespace, metadataOnly: true, signal };
      const live = await hub.find({ apiVersion, kind }, query);
      if (live?.metadata.uid === uid && live?.metadata.generation === generation) return;
      throw new SupersededError("Conflict", `${managerNameOf(resource)} has changed meanwhile`);
    },
  };
}

/** Undefined if that cannot be told. */
async function exists(
  hub: KubeClient,
  ref: ObjectRef,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  if (!ref.apiVersion) return undefined;
  return getLive({ client: hub, signal }, ref, true).then(Boolean, ignoring("Forbidden"));
}
