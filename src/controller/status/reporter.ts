import type { KubeClient } from "../../client/kube-client.js";
import { conditionOf } from "../../health/conditions.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import { hasCode } from "../../objects/errors.js";
import { refOf } from "../../objects/identity.js";
import { partialMergePatch } from "../../objects/merge-patch.js";
import { keyOf } from "../../runtime/key.js";
import type { FinalizeResult } from "../reconciler/delete-set.js";
import type { ReconcilerLog } from "../reconciler/options.js";
import type { ReconcileResult } from "../reconciler/reconcile-scope.js";
import type { EventRecorder, Occurrence } from "./events.js";
import type { Report } from "./report.js";
import { withForeignConditions, type Reconciled, type Status } from "./status.js";
import { isChange, summaryOf } from "./summaries.js";

/** An attempt fails only when another write has succeeded since it read the resource. */
const mostAttempts = 16;

/** Says what happened to a resource: in its status, in Events and in the log. It repeats nothing. */
export class Reporter {
  readonly #client: KubeClient;
  readonly #events: EventRecorder;
  readonly #log: ReconcilerLog | undefined;

  constructor(client: KubeClient, events: EventRecorder, log: ReconcilerLog | undefined) {
    this.#client = client;
    this.#events = events;
    this.#log = log;
  }

  /** Returns the resource as it is afterwards. */
  async report<T extends Reconciled>(
    resource: T,
    { verdict, status }: Report,
    entries: readonly ChangeEntry[],
    signal: AbortSignal,
  ): Promise<T> {
    const { state, reason, message, stalled } = verdict;
    const isNews =
      conditionOf(resource, "Ready")?.reason !== reason || resource.status?.state !== status.state;
    const type = stalled || state === "Error" || state === "Warning" ? "Warning" : "Normal";
    // That a change went well needs no Event of its own.
    if (isNews && (type === "Warning" || !entries.some(isChange)))
      this.#say(resource, { type, reason, message });
    return this.store(resource, status, signal);
  }

  sayChanges(resource: Reconciled, { changes, spec, phase }: ReconcileResult): void {
    // What a living resource keeps stands in its status; a deleted one will have none.
    const told = changes.filter(
      (it) => isChange(it) || (phase === "delete" && it.action === "kept"),
    );
    if (!told.some(isChange)) return;
    const summary = summaryOf(told);
    const message = spec?.redact?.(summary) ?? summary;
    this.#say(resource, { type: "Normal", reason: "Changed", message });
  }

  /** A warning that the status shows already has had its Event, also from an earlier process. */
  sayWarnings(resource: Reconciled, warnings: readonly string[]): void {
    const shown = conditionOf(resource, "Ready")?.message ?? "";
    for (const message of warnings.filter((it) => !shown.includes(it)))
      this.#say(resource, { type: "Warning", reason: "InputWarning", message });
  }

  sayFarewell(resource: Reconciled, { abandoned }: FinalizeResult): void {
    if (!abandoned) return;
    const message = `its objects are left as they are, since ${abandoned}`;
    this.#say(resource, { type: "Warning", reason: "Abandoned", message });
  }

  #say(resource: Reconciled, occurrence: Occurrence): void {
    const { type, reason, message } = occurrence;
    const fields = { kind: resource.kind, key: keyOf(resource), reason };
    this.#log?.[type === "Warning" ? "warn" : "info"](fields, message);
    this.#events.record(resource, occurrence);
  }

  /**
   * Changes the given fields of the status. A merge patch replaces the conditions whole, so it holds
   * only at the version that was read, and is made again over what others have written since.
   */
  async store<T extends Reconciled>(resource: T, status: Status, signal: AbortSignal): Promise<T> {
    const ref = refOf(resource);
    for (let live = resource, attempt = 1; ; attempt++) {
      try {
        return await this.#patch(live, status, signal);
      } catch (error) {
        if (!hasCode(error, "Conflict", "NotFound", "Rejected")) throw error;
        const found: Reconciled | undefined = await this.#client.find(ref, { ...ref, signal });
        if (!found || found.metadata.uid !== resource.metadata.uid) return resource;
        if (error.code !== "Conflict" || attempt === mostAttempts) throw error;
        live = found as T;
      }
    }
  }

  async #patch<T extends Reconciled>(resource: T, given: Status, signal: AbortSignal): Promise<T> {
    const before = resource.status ?? {};
    const status = { ...given };
    status.conditions &&= withForeignConditions(status.conditions, before.conditions);
    const changed = partialMergePatch(before, status, { shallow: true });
    if (!changed) return resource;
    const ref = refOf(resource);
    const { uid, resourceVersion, generation } = resource.metadata;
    const patch = { metadata: { uid, resourceVersion }, status: changed };
    const options = { ...ref, subresource: "status", patch, metadataOnly: true, signal };
    const { metadata } = await this.#client.patch(ref, options);
    if (metadata.generation === generation)
      return { ...resource, metadata, status: { ...before, ...status } };
    // The spec has moved on, and the cache may show the new one without this status.
    const live: Reconciled = await this.#client.get(ref, { ...ref, signal });
    return live.metadata.uid === uid ? (live as T) : resource;
  }
}
