import { collectingWarnings } from "../../apply/run.js";
import type { KubeClient } from "../../client/kube-client.js";
import { conditionOf } from "../../health/conditions.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import { hasCode } from "../../objects/errors.js";
import { deleteSet } from "../../sets/delete/delete-set.js";
import { isOfNamesake } from "../../sets/inventory/managed-by.js";
import type { Reconciled, StatusSummary } from "../status/status.js";
import { summaryOfFailure } from "../status/summaries.js";
import type { WatchedRef } from "./options.js";
import {
  firstHold,
  runOptionsOf,
  type Failure,
  type FinalizeResult,
  type ReconcileResult,
  type ReconcileScope,
  type ResourceRequest,
} from "./reconcile-scope.js";

export function gone(abandoned?: string): ReconcileResult {
  return { summary: { state: "Gone", abandoned } };
}

/** Deletes the set by its inventory alone, without reading the source. */
export async function deleteResourceSet<T extends Reconciled>(
  scope: ReconcileScope<T>,
): Promise<ReconcileResult> {
  const { resource, options, settings, cluster, set, managedBy, signal } = scope;
  const runOptions = runOptionsOf(scope);
  const inventory = await set.inventory(runOptions);
  // If the deletion had started, this controller deleted the inventory.
  if (!inventory && resource.status?.revision && !isDeletionStarted(resource))
    return gone("the inventory was deleted first, as with its namespace");
  // A set that this resource never managed is not its to delete, even through a hook.
  if (inventory?.claimant !== managedBy.name) return gone();
  if (isOfNamesake(managedBy, inventory))
    return gone(`another ${managedBy.name} was the last to apply the set`);

  const watched: WatchedRef[] = [];
  const warnings: string[] = [];
  const soFar = { inventory, objects: inventory.members.size, watched, warnings };
  try {
    // A stale cache may not show `deletion: Orphan` yet.
    await managedBy.confirm();
    const orphan = settings.deletion === "Orphan";
    const watch = (ref: WatchedRef): void => void watched.push(ref);
    const context = { cluster, objects: [], isNewRevision: false, signal, watch, inventory };
    const hold = !orphan && (await firstHold(options.preDelete, resource, context));
    if (hold) return { ...soFar, summary: { state: "Deleting", ...hold } };

    const message = "is being deleted";
    await scope.announce({ state: "Deleting", reason: "Progressing", message }, soFar);
    const deletion = { ...runOptions, orphan, deleteData: settings.deleteData };
    const result = await set.withRun(deletion, (run) =>
      deleteSet(collectingWarnings(run, warnings), set.identity, deletion),
    );
    const { entries: changes, error, inventory: left = inventory } = result;
    const end = error ? ({ failure: { phase: "delete", error } } as const) : gone();
    return { ...soFar, inventory: left, objects: left.members.size, changes, ...end };
  } catch (error) {
    return { ...soFar, failure: { phase: "delete", error } };
  }
}

export function isDeletionStarted(resource: Reconciled): boolean {
  const { reason } = conditionOf(resource, "Ready") ?? {};
  return resource.status?.state === "Deleting" && reason === "Progressing";
}

/** A failed deletion keeps the finalizer, except in the two cases here. */
export async function afterFailure(
  hub: KubeClient,
  { resource, settings, signal }: ResourceRequest,
  failure: Failure,
  changes: readonly ChangeEntry[] = [],
): Promise<StatusSummary | FinalizeResult> {
  const summary = summaryOfFailure(failure);
  const abandon = (why: string): FinalizeResult => ({
    state: "Gone",
    abandoned: `${why}: ${summary.message}`,
  });
  if (settings.deletion === "Orphan") return abandon("deletion is Orphan");

  const denial = failure.phase === "cluster" ? "NotFound" : "Forbidden";
  const lockedOut =
    hasCode(failure.error, "Unauthorized", denial) ||
    changes.some(({ reason }) => reason === "Forbidden");
  const { namespace: name } = resource.metadata;
  const namespace =
    name && lockedOut && (await hub.find("Namespace", { name, metadataOnly: true, signal }));
  if (namespace && namespace.metadata.deletionTimestamp)
    return abandon("its namespace is being deleted");
  return summary.reason === "Progressing" ? summary : withOrphanAdvice(summary);
}

export function withOrphanAdvice(summary: StatusSummary): StatusSummary {
  const advice = "To let it go and leave any objects in place, set deletion: Orphan";
  return { ...summary, message: `${summary.message}\n${advice}` };
}
