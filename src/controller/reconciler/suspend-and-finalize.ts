// Ends a resource's management of its set, when the resource is suspended or deleted.
import { within } from "../../async/timers.js";
import type { KubeClient } from "../../client/kube-client.js";
import type { ManagerDetails } from "../../sets/inventory/inventory.js";
import { recordManagedBy } from "../../sets/inventory/managed-by.js";
import type { Reconciled, StatusSummary } from "../status/status.js";
import { summaryOfFailure } from "../status/summaries.js";
import type { ClusterAccess, Work } from "./cluster-access.js";
import { deleteResourceSet, gone, isDeletionStarted, withOrphanAdvice } from "./delete-set.js";
import type { ReconcileRequest, ReconcileResult } from "./reconcile-scope.js";
import { whyUnintended } from "./unintended-deletion.js";

/** How long to wait for the inventory to record that the set is unmanaged. */
const recordTimeout = 10_000;
const suspended = { state: "Processing", reason: "Suspended", message: "is suspended" } as const;

export class SuspendAndFinalize<T extends Reconciled> {
  readonly #hub: KubeClient;
  readonly #access: ClusterAccess<T>;
  #suspensionIsRecorded = false;
  #deletionIsIntended = false;

  constructor(hub: KubeClient, access: ClusterAccess<T>) {
    this.#hub = hub;
    this.#access = access;
  }

  /** Makes the next suspension be recorded again. */
  resume(): void {
    this.#suspensionIsRecorded = false;
  }

  async suspend(request: ReconcileRequest<T>): Promise<ReconcileResult> {
    const summary = this.#suspensionIsRecorded
      ? suspended
      : await this.#recordState(request, "Suspended");
    if (!summary) return {};
    // On the hub, a run reads the resource itself and needs no record.
    if (summary !== suspended && this.#access.mayBeRemote(request.resource)) {
      const message = `is suspended, but its cluster has not been told: ${summary.message}`;
      return { summary: { ...suspended, message, retrying: true } };
    }
    this.#suspensionIsRecorded = true;
    this.#access.close();
    return { summary: suspended };
  }

  async finalize(request: ReconcileRequest<T>): Promise<ReconcileResult> {
    const { resource, settings, signal } = request;
    let abandoned = settings.suspend ? "it was deleted while suspended" : undefined;
    if (!abandoned && !this.#deletionIsIntended && !isDeletionStarted(resource))
      abandoned = await whyUnintended(this.#hub, resource, signal);
    if (abandoned) {
      const state = settings.suspend ? "Suspended" : "Gone";
      const isDone =
        !this.#access.mayBeRemote(resource) || (await this.#recordState(request, state));
      return isDone ? gone(abandoned) : {};
    }
    this.#deletionIsIntended = true;
    const result = await this.#access.use(request, deleteResourceSet);
    const { summary } = result;
    if (summary?.state === "Gone" || summary?.reason !== "ClusterChanged") return result;
    if (settings.deletion !== "Orphan") return { summary: withOrphanAdvice(summary) };
    return gone("deletion is Orphan, and the cluster is another");
  }

  /** Records in the inventory that the set is no longer managed. Returns `suspended`, or why not. */
  async #recordState(
    request: ReconcileRequest<T>,
    state: ManagerDetails["state"],
  ): Promise<StatusSummary | undefined> {
    const { summary, failure } = await within(recordTimeout, request.signal, (signal) => {
      const record: Work<T> = async ({ set, managedBy }) => {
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
