import type { KubeClient } from "../../client/kube-client.js";
import { conditionOf } from "../../health/conditions.js";
import { hasCode } from "../../objects/errors.js";
import { isOfNamesake } from "../../sets/inventory/managed-by.js";
import type { Reconciled, StatusSummary } from "../status/status.js";
import { firstHold, hookContextOf, runOptionsOf, type ReconcileScope } from "./reconcile-scope.js";

/** A deleted resource may go. With `abandoned`, that is why its objects may still be there. */
export interface FinalizeResult {
  state: "Gone";
  abandoned?: string;
}

/** Removes a deleted resource's set, by its inventory alone. */
export async function tearDown<T extends Reconciled>(
  scope: ReconcileScope<T>,
): Promise<StatusSummary | FinalizeResult> {
  const { resource, options, settings, set, managedBy, found } = scope;
  const run = runOptionsOf(scope);
  const inventory = await set.inventory(run);
  // If the deletion was under way, it was we who deleted the inventory.
  if (!inventory && resource.status?.revision && !wasUnderWay(resource)) {
    return { state: "Gone", abandoned: "the inventory was deleted first, as with its namespace" };
  }
  // A set that this resource never got to keep is someone else's, and so is all that a hook would find.
  if (inventory?.claimant !== managedBy.name) return { state: "Gone" };
  if (isOfNamesake(managedBy, inventory))
    return { state: "Gone", abandoned: `another ${managedBy.name} was the last to apply the set` };
  found.inventory = inventory;

  // A cache that lags may not know yet that the objects are to be orphaned.
  await managedBy.confirm();
  const orphan = settings.deletion === "Orphan";
  const hold = !orphan && (await firstHold(options.preDelete, resource, hookContextOf(scope, [])));
  if (hold) return { state: "Deleting", ...hold };
  await scope.announce({ state: "Deleting", reason: "Progressing", message: "is being deleted" });
  await set.delete({ ...run, orphan, deleteData: settings.deleteData });
  return { state: "Gone" };
}

/** Whether a reconcile has begun to delete the set. */
export function wasUnderWay(resource: Reconciled): boolean {
  const { reason } = conditionOf(resource, "Ready") ?? {};
  return resource.status?.state === "Deleting" && reason === "Progressing";
}

/** A failure to delete is never taken for success. Only these two let the resource go regardless. */
export async function afterFailure(
  hub: KubeClient,
  { error, verdict }: { error: unknown; verdict: StatusSummary },
  scope: Pick<ReconcileScope<Reconciled>, "resource" | "settings" | "found" | "signal">,
): Promise<StatusSummary | FinalizeResult> {
  const { resource, settings, found, signal } = scope;
  const leave = (why: string): FinalizeResult => ({
    state: "Gone",
    abandoned: `${why}: ${verdict.message}`,
  });
  if (settings.deletion === "Orphan") return leave("deletion is Orphan");

  const lockedOut =
    hasCode(error, "Unauthorized", found.phase === "cluster" ? "NotFound" : "Forbidden") ||
    found.changes.some(({ reason }) => reason === "Forbidden");
  const { namespace: name } = resource.metadata;
  const home =
    name && lockedOut && (await hub.find("Namespace", { name, metadataOnly: true, signal }));
  if (home && home.metadata.deletionTimestamp) return leave("its namespace is being deleted");
  return verdict.reason === "Progressing" ? verdict : withWayOut(verdict);
}

export function withWayOut(verdict: StatusSummary): StatusSummary {
  const wayOut = "To let it go and leave any objects in place, set deletion: Orphan";
  return { ...verdict, message: `${verdict.message}\n${wayOut}` };
}
