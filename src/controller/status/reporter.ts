// Reports a reconcile in the resource's status, in Events and in the log, without repeats.
import type { KubeClient } from "../../client/kube-client.js";
import { conditionOf } from "../../health/conditions.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import { hasCode } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { refOf } from "../../objects/identity.js";
import type { Condition } from "../../objects/kube-object.js";
import { mapFields, mergePatch, partialMergePatch } from "../../objects/merge-patch.js";
import { setCondition } from "../../runtime/conditions.js";
import type { EventContent, EventRecorder } from "../../runtime/event-recorder.js";
import { keyOf } from "../../runtime/key.js";
import type { ReconcilerLog } from "../reconciler/options.js";
import type { ReconcileResult } from "../reconciler/reconcile-scope.js";
import type { Draft } from "./draft.js";
import type { Report } from "./report.js";
import { withForeignConditions, type Reconciled, type Status } from "./status.js";
import { describeChanges, isChange } from "./summaries.js";

/** A conflict means that another write succeeded. */
const maxAttempts = 16;

export class Reporter {
  readonly #client: KubeClient;
  readonly #events: EventRecorder;
  readonly #log: ReconcilerLog | undefined;

  constructor(client: KubeClient, events: EventRecorder, log: ReconcilerLog | undefined) {
    this.#client = client;
    this.#events = events;
    this.#log = log;
  }

  async report(
    resource: Reconciled,
    { summary, status, conditions }: Report,
    entries: readonly ChangeEntry[],
    signal: AbortSignal,
  ): Promise<Reconciled> {
    const { state, reason, message, stalled } = summary;
    const isTransition =
      conditionOf(resource, "Ready")?.reason !== reason || resource.status?.state !== status.state;
    const type = stalled || state === "Error" || state === "Warning" ? "Warning" : "Normal";
    const stored = await this.store(resource, status, signal, conditions);
    // A successful change already has its `Changed` Event.
    if (isTransition && (type === "Warning" || !entries.some(isChange)))
      this.#record(resource, { type, reason, message });
    return stored;
  }

  recordDraft(resource: Reconciled, { events }: Draft, { redact }: ReconcileResult): void {
    for (const { message, ...rest } of events)
      this.#record(resource, { ...rest, message: redact?.(message) ?? message });
  }

  recordChanges(
    resource: Reconciled,
    changes: ChangeEntry[],
    redact?: (text: string) => string,
  ): void {
    // The status lists kept objects, but a deleted resource will have no status.
    const listed = changes.filter(
      (it) => isChange(it) || (resource.metadata.deletionTimestamp && it.action === "kept"),
    );
    if (!listed.some(isChange)) return;
    const text = describeChanges(listed);
    this.#record(resource, { type: "Normal", reason: "Changed", message: redact?.(text) ?? text });
  }

  /** A warning in the status has had its Event, perhaps from an earlier process. */
  recordWarnings(resource: Reconciled, warnings: readonly string[]): void {
    const shown = conditionOf(resource, "Ready")?.message ?? "";
    for (const message of warnings.filter((it) => !shown.includes(it)))
      this.#record(resource, { type: "Warning", reason: "InputWarning", message });
  }

  recordAbandoned(resource: Reconciled, abandoned: string | undefined): void {
    if (!abandoned) return;
    const message = `its objects are left as they are, since ${abandoned}`;
    this.#record(resource, { type: "Warning", reason: "Abandoned", message });
  }

  #record(resource: Reconciled, { type, reason, message }: EventContent): void {
    const fields = { kind: resource.kind, key: keyOf(resource), reason };
    this.#log?.[type === "Warning" ? "warn" : "info"](fields, message);
    this.#events.record(resource, { type, reason, message });
  }

  /**
   * Patches the given status fields. A merge patch replaces all conditions, so it is sent with a
   * resourceVersion, and retried on a conflict.
   */
  async store<T extends Reconciled>(
    resource: T,
    status: Status,
    signal: AbortSignal,
    more: Report["conditions"] = [],
  ): Promise<T> {
    const ref = refOf(resource);
    for (let live = resource, attempt = 1; ; attempt++) {
      try {
        const all =
          status.conditions && withForeignConditions(status.conditions, live.status?.conditions);
        const conditions = all && more.reduce<Condition[]>(setCondition, all);
        return await this.#patch(live, { ...status, ...(conditions && { conditions }) }, signal);
      } catch (error) {
        if (!hasCode(error, "Conflict", "NotFound", "Rejected")) throw error;
        const latest: Reconciled | undefined = await this.#client.find(ref, { ...ref, signal });
        if (!latest || latest.metadata.uid !== resource.metadata.uid) return resource;
        if (error.code !== "Conflict" || attempt === maxAttempts) throw error;
        live = latest as T;
      }
    }
  }

  async #patch<T extends Reconciled>(resource: T, status: Status, signal: AbortSignal): Promise<T> {
    const before = resource.status ?? {};
    const differing = partialMergePatch(before, { ...status }, { shallow: true });
    if (!differing) return resource;
    // A map is replaced whole, so the keys that it has lost must be named.
    const changed = mapFields(differing, (key) =>
      mergePatch(fieldAt(before, key), fieldAt(status, key)),
    );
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
