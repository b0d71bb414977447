// Ends a resource's management of its set, when the resource is suspended or deleted.
import { unlessOutage } from "../../apply/refusals.js";
import { within } from "../../async/timers.js";
import type { KubeClient } from "../../client/kube-client.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import { hasCode, messageOf } from "../../objects/errors.js";
import { isDnsLabel } from "../../objects/identity.js";
import type { ManagedByDetails } from "../../sets/inventory/inventory.js";
import { recordManagedBy } from "../../sets/inventory/managed-by.js";
import type { FinalizeResult, Reconciled, StatusSummary } from "../status/status.js";
import { summaryOfFailure, type Failure } from "../status/summaries.js";
import type { ClusterAccess, Work } from "./cluster-access.js";
import { deleteResourceSet, gone, isDeletionStarted } from "./delete-resource-set.js";
import type { OrphanMarker } from "./orphan-marker.js";
import { disownMembers, mayOwnMembers } from "./owned-members.js";
import type { ReconcileRequest, ReconcileResult } from "./reconcile-scope.js";
import { unintendedDeletionCause } from "./unintended-deletion.js";

/** How long to wait for the inventory to record that the set is unmanaged. */
const recordTimeout = 10_000;
const suspended = { state: "Processing", reason: "Suspended", message: "is suspended" } as const;

export class SuspendAndFinalize {
  readonly #access: ClusterAccess;
  readonly #marker: OrphanMarker;
  #suspensionIsRecorded = false;
  #deletionIsIntended = false;

  constructor(access: ClusterAccess, marker: OrphanMarker) {
    this.#access = access;
    this.#marker = marker;
  }

  resume(): void {
    this.#suspensionIsRecorded = false;
  }

  async suspend(request: ReconcileRequest): Promise<ReconcileResult> {
    const summary = this.#suspensionIsRecorded
      ? suspended
      : await this.#recordState(request, "Suspended");
    if (!summary) return {};
    // On the hub, `keelson apply` reads `spec.suspend` itself, so the record is optional.
    if (summary !== suspended && this.#access.mayBeRemote(request.resource)) {
      const message = `is suspended, but that is not yet recorded in the inventory: ${summary.message}`;
      return { summary: { ...suspended, message, retrying: true } };
    }
    this.#suspensionIsRecorded = true;
    this.#access.close();
    return { summary: suspended };
  }

  async finalize(hub: KubeClient, request: ReconcileRequest): Promise<ReconcileResult> {
    const { resource, settings, signal } = request;
    const names = [settings.setName ?? [], settings.targetNamespace].flat();
    if (!names.every(isDnsLabel) && !wasPlanned(resource)) return gone();
    const but = settings.ownerReferences ? ", unless --cascade=foreground took those it owned" : "";
    let abandoned = settings.suspend ? `it was deleted while suspended${but}` : undefined;
    // Released objects would be in the way of the Manifest that the Fleet makes next.
    if (settings.fromFleet && settings.deletion === "Orphan")
      abandoned ??= "its Fleet keeps the set";
    if (await this.#marker.wasOrphaned(request))
      abandoned ??= "it was deleted with --cascade=orphan";
    if (!abandoned && !this.#deletionIsIntended && !isDeletionStarted(resource))
      abandoned = await unintendedDeletionCause(hub, resource, signal);
    if (abandoned) {
      const disown: Work = (scope) => disownMembers(scope).then(() => gone());
      const result = mayOwnMembers(request) ? await this.#access.use(request, disown) : gone();
      if (result.summary?.state !== "Gone") return result;
      const state = settings.suspend ? "Suspended" : "Gone";
      const isDone =
        !this.#access.mayBeRemote(resource) || (await this.#recordState(request, state));
      return isDone ? gone(abandoned) : {};
    }
    if (request.settingsError) {
      if (wasPlanned(resource)) throw request.settingsError;
      return gone(`no hook can run while its settings fail: ${messageOf(request.settingsError)}`);
    }
    this.#deletionIsIntended = true;
    const result = await this.#access.use(request, (it) => deleteResourceSet(it, this.#marker));
    const { summary } = result;
    if (summary?.state === "Gone" || summary?.reason !== "ClusterChanged") return result;
    if (settings.deletion !== "Orphan") return { summary: withOrphanAdvice(summary) };
    return gone("deletion is Orphan, and the kubeconfig leads to another cluster");
  }

  /** Records in the inventory that the set is no longer managed. Returns `suspended`, or why not. */
  async #recordState(
    request: ReconcileRequest,
    state: ManagedByDetails["state"],
  ): Promise<StatusSummary | undefined> {
    const { summary, failure } = await within(recordTimeout, request.signal, (signal) => {
      const record: Work = async ({ set, managedBy }) => {
        await set.withRun({ signal }, (run) => recordManagedBy(run, set.identity, managedBy));
        return { summary: suspended };
      };
      return this.#access.use({ ...request, signal }, record, state);
    });
    if (!failure) return summary as StatusSummary | undefined;
    this.#access.handleFailure(failure, request);
    return summaryOfFailure(failure);
  }
}

function wasPlanned({ status }: Reconciled): boolean {
  return status?.revision !== undefined || status?.objects !== undefined;
}

/** A failed deletion keeps the finalizer, except in the cases here. */
export async function afterFailure(
  hub: KubeClient,
  request: ReconcileRequest,
  failure: Failure,
  changes: readonly ChangeEntry[],
): Promise<StatusSummary | FinalizeResult> {
  const { resource, settings, signal } = request;
  const summary = summaryOfFailure(failure);
  const abandon = (why: string): FinalizeResult => ({
    state: "Gone",
    abandoned: `${why}: ${summary.message}`,
  });
  // The garbage collector would delete the members that still name the resource.
  if (settings.deletion === "Orphan" && !mayOwnMembers(request))
    return abandon("deletion is Orphan");

  const denial = failure.phase === "cluster" ? "NotFound" : "Forbidden";
  const lockedOut =
    hasCode(failure.error, "Unauthorized", denial) ||
    changes.some(({ reason }) => reason === "Forbidden");
  const { namespace: name } = resource.metadata;
  if (name && lockedOut) {
    const query = { name, metadataOnly: true, signal };
    const namespace = await hub.find("Namespace", query).catch(unlessOutage);
    if (namespace?.metadata.deletionTimestamp) return abandon("its namespace is being deleted");
  }
  const needsAdvice =
    !request.settingsError && summary.reason !== "Progressing" && settings.deletion !== "Orphan";
  return needsAdvice ? withOrphanAdvice(summary) : summary;
}

function withOrphanAdvice(summary: StatusSummary): StatusSummary {
  const advice = "To remove the finalizer and leave any objects in place, set deletion: Orphan";
  return { ...summary, message: `${summary.message}\n${advice}` };
}
