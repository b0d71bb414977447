// Runs a deleted resource's hooks, and deletes its set, without reading the source.
import { conditionOf } from "../../health/conditions.js";
import { isManifest } from "../../objects/kinds.js";
import { deleteSet } from "../../sets/delete/delete-set.js";
import { isManagedBy, wasAppliedByOtherUid } from "../../sets/inventory/managed-by.js";
import type { Reconciled } from "../status/status.js";
import { firstHold } from "./hooks.js";
import { maskLiveSecrets } from "./live-secrets.js";
import type { OrphanMarker } from "./orphan-marker.js";
import { runOptionsOf, type ReconcileResult, type ReconcileScope } from "./reconcile-scope.js";
import type { WatchedKind } from "./shared-watches.js";

export function gone(abandoned?: string): ReconcileResult {
  return { summary: { state: "Gone", abandoned } };
}

export async function deleteResourceSet(
  scope: ReconcileScope,
  marker: OrphanMarker,
): Promise<ReconcileResult> {
  const { resource, options, settings, cluster, set, managedBy } = scope;
  const runOptions = runOptionsOf(scope, { hasInput: false });
  const inventory = await set.inventory(runOptions);
  // If the deletion had started, this controller deleted the inventory.
  if (!inventory && isDeletionStarted(resource)) return gone();
  // An operator's set is found by its labels, since its hooks may have more to clean up than that.
  const isLost = !inventory && !!resource.status?.revision;
  const lost = gone("the inventory was deleted first, as with its namespace");
  if (isLost && isManifest(resource)) return lost;
  // A set that this resource never managed is not its to delete, even through a hook.
  if (inventory && !isManagedBy(inventory, managedBy)) return gone();
  if (wasAppliedByOtherUid(managedBy, inventory))
    return gone(`another ${managedBy.name} was the last to apply the set`);

  const watched: WatchedKind[] = [];
  const soFar = { inventory, objects: inventory?.members.size, watched };
  try {
    // A stale cache may not show `deletion: Orphan` yet.
    await managedBy.confirm();
    const orphan = settings.deletion === "Orphan";
    if (options.preDelete) await maskLiveSecrets(scope, inventory);
    const context = { cluster, objects: [], isNewRevision: false, inventory };
    const withDraft = { ...scope.draft.context(scope, watched), ...context };
    // Without an inventory too: a `preRun` hook may have made something outside the cluster.
    const hold = !orphan && (await firstHold(options.preDelete, scope, withDraft));
    if (hold) return { ...soFar, summary: { state: "Deleting", ...hold } };
    if (!inventory && !isLost) return gone();

    const message = "is being deleted";
    // After a kill, this status without an inventory would say that the deletion had ended.
    if (inventory)
      await scope.announce({ state: "Deleting", reason: "Progressing", message }, soFar);
    // It would keep a Namespace of the set.
    await marker.delete(scope.signal);
    const deletion = { ...runOptions, orphan, deleteData: settings.deleteData };
    const result = await set.withRun(deletion, async (run) => ({
      ...(await deleteSet(run, set.identity, deletion)),
      redact: run.mask.text,
    }));
    const { entries: changes, error, redact, inventory: left = inventory } = result;
    // Nothing was found by its labels, or there is no namespace left to list it in.
    if (isLost && changes.length === 0 && resource.status?.objects && !error?.retryable)
      return lost;
    if (result.awaitedHook) watched.push(result.awaitedHook);
    const end = error ? ({ failure: { phase: "delete", error } } as const) : gone();
    return { ...soFar, inventory: left, objects: left?.members.size, changes, redact, ...end };
  } catch (error) {
    return { ...soFar, failure: { phase: "delete", error } };
  }
}

export function isDeletionStarted(resource: Reconciled): boolean {
  const { reason } = conditionOf(resource, "Ready") ?? {};
  return resource.status?.state === "Deleting" && reason === "Progressing";
}
