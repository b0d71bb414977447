import { within } from "../../async/timers.js";
import type { KubeClient } from "../../client/kube-client.js";
import type { Reconciled, StatusSummary } from "../status/status.js";
import { verdictOfError } from "../status/summaries.js";
import type { ClusterAccess } from "./cluster-access.js";
import { tearDown, wasUnderWay, withWayOut, type FinalizeResult } from "./delete-set.js";
import type { Whereabouts } from "./managed-by.js";
import type { ReconcileRequest } from "./reconcile-scope.js";
import { whyUnintended } from "./unintended-deletion.js";

/** Undefined while it is not known whether the cluster answers. */
export type Finding = StatusSummary | FinalizeResult | undefined;

/** The most that a suspension, or a deletion that leaves the set, waits for the inventory. */
const recordTime = 10_000;
const suspended: StatusSummary = {
  state: "Processing",
  reason: "Suspended",
  message: "is suspended",
};

/** The two ways in which a resource stops keeping its set: it is suspended, or it is deleted. */
export class ClaimEnd<T extends Reconciled> {
  readonly #hub: KubeClient;
  readonly #access: ClusterAccess<T>;
  #suspensionIsRecorded = false;
  #deletionIsIntended = false;

  constructor(hub: KubeClient, access: ClusterAccess<T>) {
    this.#hub = hub;
    this.#access = access;
  }

  /** Notes that the resource keeps its set again, so that its next suspension is recorded anew. */
  resume(): void {
    this.#suspensionIsRecorded = false;
  }

  async suspend(request: ReconcileRequest<T>): Promise<Finding> {
    const finding = this.#suspensionIsRecorded
      ? suspended
      : await this.#recordState(request, "Suspended", suspended);
    if (!finding) return undefined;
    // On the hub a run reads the resource itself, and does not depend on the record.
    if (finding !== suspended && this.#access.mayBeRemote(request.resource)) {
      const message = `is suspended, but its cluster has not been told: ${finding.message}`;
      return { ...suspended, message, retrying: true };
    }
    this.#suspensionIsRecorded = true;
    this.#access.close();
    return suspended;
  }

  async finalize(request: ReconcileRequest<T>): Promise<Finding> {
    const { resource, settings, signal, found } = request;
    found.phase = "delete";
    let abandoned = settings.suspend ? "it was deleted while suspended" : undefined;
    if (!abandoned && !this.#deletionIsIntended && !wasUnderWay(resource))
      abandoned = await whyUnintended(this.#hub, resource, signal);
    if (abandoned) {
      const farewell: FinalizeResult = { state: "Gone", abandoned };
      if (!this.#access.mayBeRemote(resource)) return farewell;
      const state = settings.suspend ? "Suspended" : "Gone";
      return (await this.#recordState(request, state, farewell)) && farewell;
    }
    this.#deletionIsIntended = true;
    const finding = await this.#access.use(request, undefined, tearDown);
    if (finding?.state === "Gone" || finding?.reason !== "ClusterChanged") return finding;
    if (settings.deletion !== "Orphan") return withWayOut(finding);
    return { state: "Gone", abandoned: "deletion is Orphan, and the cluster is another" };
  }

  /** Tells the inventory that the resource has stopped keeping it. Gives `done`, or else why not. */
  #recordState<R>(
    request: ReconcileRequest<T>,
    state: Whereabouts["state"],
    done: R,
  ): Promise<R | StatusSummary | undefined> {
    const { signal, found } = request;
    return within(recordTime, signal, (limit) =>
      this.#access.use({ ...request, signal: limit }, state, async ({ set, managedBy }) => {
        await set.recordManagedBy(managedBy, { signal: limit });
        return done;
      }),
    ).catch((error: unknown) => {
      this.#access.noteFailure(error, request);
      return verdictOfError(error, found.phase);
    });
  }
}
