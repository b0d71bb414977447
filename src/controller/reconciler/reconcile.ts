import { getHeapStatistics } from "node:v8";
import type { ChangeEntry } from "../../objects/change-set.js";
import type { ReconcileContext } from "../../runtime/controller.js";
import { withFinalizer } from "../../runtime/finalizer.js";
import { keyOf } from "../../runtime/key.js";
import type { Requeue } from "../../runtime/work-queue.js";
import { reportOf, warningsOf } from "../status/report.js";
import { StatusWrites } from "../status/status-writes.js";
import { reconcileAtAnnotation, type Reconciled } from "../status/status.js";
import { summaryOfFailure } from "../status/summaries.js";
import { ClusterAccess, type ReconcilerDeps } from "./cluster-access.js";
import { rememberCluster } from "./cluster-identity.js";
import { afterFailure } from "./delete-set.js";
import { finalizerOf } from "./managed-by.js";
import { settingsOf, type ReconcileRequest, type ReconcileResult } from "./reconcile-scope.js";
import { RequeueSchedule } from "./requeue-schedule.js";
import { ClaimEnd } from "./suspend-and-finalize.js";
import { slowReconcile, syncSet } from "./sync-set.js";
import { holdForStaleOwner } from "./unintended-deletion.js";

/** Reconciles one resource, and remembers what is not worth storing between reconciles. */
export class ResourceReconciler<T extends Reconciled> {
  readonly uid: string | undefined;
  /** The resource with our last write, until the cache has caught up. */
  written: T | undefined;
  /** What the source led to. Replaced to have the source asked again. */
  source: { revision?: string } = {};
  readonly access: ClusterAccess<T>;
  readonly #claimEnd: ClaimEnd<T>;
  readonly #deps: ReconcilerDeps<T>;
  readonly #pace = new RequeueSchedule();
  /** What the last reconcile deleted. A finalizer may hold it, and it is not news twice. */
  #deleted: string[] = [];
  #warned: string[] = [];
  #appliedSecretDigest: string | undefined;

  constructor(resource: T, deps: ReconcilerDeps<T>) {
    this.uid = resource.metadata.uid;
    this.#deps = deps;
    const key = keyOf(resource);
    this.access = new ClusterAccess(key, deps, () =>
      deps.enqueue(key, Math.max(10, this.#pace.earliestWake - Date.now())),
    );
    this.#claimEnd = new ClaimEnd(deps.hub.client, this.access);
  }

  async reconcile(given: T, context: ReconcileContext): Promise<Requeue | void> {
    const { client, conventions } = this.#deps.hub;
    const finalizer = finalizerOf(conventions.owner);
    const resource = await this.access.admit(given, finalizer, context.signal);
    if (!resource) return;
    if (resource !== given) this.written = resource;
    return withFinalizer(client, resource, finalizer, {
      apply: (held) => this.#reconcile(held, context),
      cleanup: (held) => this.#reconcile(held, context),
      signal: context.signal,
    });
  }

  /** Undefined only when a deleted resource may go. */
  async #reconcile(given: T, { signal, yieldWorker }: ReconcileContext): Promise<Requeue | void> {
    const { hub, reporter, options } = this.#deps;
    const began = Date.now();
    const { metadata, status: before } = given;
    const settings = settingsOf(given, options, hub);
    const asked = metadata.annotations?.[reconcileAtAnnotation] !== before?.lastHandledReconcileAt;
    const full = asked || began >= this.#pace.nextFullCheck(settings.interval);
    if (full || metadata.generation !== before?.observedGeneration) this.source = {};
    const { source } = this;

    const writes = new StatusWrites(given, (written) => (this.written = written));
    const request: ReconcileRequest<T> = {
      resource: given,
      options,
      settings,
      began,
      full,
      asked,
      knownRevision: source.revision,
      appliedSecretDigest: this.#appliedSecretDigest,
      signal,
      announce: (summary, soFar) =>
        writes.inTurn(async (resource) => {
          this.#sayWarnings(resource, soFar);
          const { status } = reportOf(resource, soFar, summary, settings, Date.now());
          status.lastHandledReconcileAt = before?.lastHandledReconcileAt;
          if (before?.state === status.state) return resource;
          return reporter.store(resource, status, signal).catch(() => resource);
        }),
      forgetApplied: () =>
        writes.inTurn((it) => reporter.store(it, { appliedDigest: undefined }, signal)),
      rememberCluster: (uid) =>
        writes.inTurn((it) => rememberCluster(hub.client, it, { uid }, signal)),
    };
    const timer = setTimeout(() => hasMemoryToSpare() && yieldWorker(), slowReconcile);
    const phase = metadata.deletionTimestamp ? "delete" : "cluster";
    const result = await this.#act(request)
      .catch((error: unknown): ReconcileResult => ({ failure: { phase, error } }))
      .finally(() => clearTimeout(timer));
    const summary = await this.#summaryOf(result, request);

    const ended = Date.now();
    const { spec, changes = [] } = result;
    source.revision = spec?.revision;
    if (result.complete || result.isNewRevision === false)
      this.#appliedSecretDigest = spec?.secretDigest;
    const digest = spec?.secretDigest ?? spec?.digest;
    const contested = this.#pace.noteWork({ began, ended }, digest, changes);
    this.access.resumeWatches(result);
    const resource = await writes.settled();
    if (!summary) return { requeueAfter: settings.interval };
    const news = this.#withoutKnownDeletions(changes);
    reporter.sayChanges(given, news, spec?.redact);
    this.#sayWarnings(resource, result);
    if (summary.state === "Gone") return reporter.sayFarewell(resource, summary.abandoned);

    const shown = (summary.state === "Ready" && contested) || summary;
    const report = reportOf(resource, result, shown, settings, ended);
    await writes.inTurn((it) => reporter.report(it, report, news, signal));
    options.host?.observe(report.verdict.state, (Date.now() - began) / 1000);
    const next = this.#pace.next(report.verdict, full, settings.interval, ended);
    return { requeueAfter: Math.max(1, Math.min(next, report.deadline ?? Infinity) - ended) };
  }

  async #act(request: ReconcileRequest<T>): Promise<ReconcileResult> {
    const { resource, settings, signal } = request;
    if (resource.metadata.deletionTimestamp) return this.#claimEnd.finalize(request);
    if (settings.suspend) return this.#claimEnd.suspend(request);
    this.#claimEnd.resume();
    const summary = await holdForStaleOwner(this.#deps.hub.client, resource, signal);
    return summary ? { summary } : this.access.use(request, syncSet);
  }

  async #summaryOf(
    { summary, failure, changes }: ReconcileResult,
    request: ReconcileRequest<T>,
  ): Promise<ReconcileResult["summary"]> {
    if (!failure) return summary;
    this.access.noteFailure(failure, request);
    if (!request.resource.metadata.deletionTimestamp) return summaryOfFailure(failure);
    return afterFailure(this.#deps.hub.client, request, failure, changes);
  }

  /** The status may be too short to show all that has been said. */
  #sayWarnings(resource: T, found: ReconcileResult): void {
    if (!found.spec) return;
    const known = new Set(this.#warned);
    this.#warned = warningsOf(found);
    const added = this.#warned.filter((it) => !known.has(it));
    this.#deps.reporter.sayWarnings(resource, added);
  }

  #withoutKnownDeletions(changes: readonly ChangeEntry[]): ChangeEntry[] {
    const known = new Set(this.#deleted);
    this.#deleted = changes.flatMap((it) => (it.action === "deleted" ? it.subject : []));
    return changes.filter((it) => it.action !== "deleted" || !known.has(it.subject));
  }
}

/** Large sets are slow too, and each reconcile that goes on without a worker holds its objects. */
function hasMemoryToSpare(): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  return used < limit / 2;
}
