// Reconciles one resource: adds its finalizer, acts on its set, writes its status, and requeues it.
import type { ChangeEntry } from "../../objects/change-set.js";
import { hasCode } from "../../objects/errors.js";
import type { ReconcileContext } from "../../runtime/controller.js";
import { withFinalizer } from "../../runtime/finalizer.js";
import { keyOf } from "../../runtime/key.js";
import type { Requeue } from "../../runtime/work-queue.js";
import { Draft } from "../status/draft.js";
import { reportOf, warningsOf } from "../status/report.js";
import {
  isConnecting,
  isObserved,
  reconcileAtAnnotation,
  type Reconciled,
} from "../status/status.js";
import { summaryOfFailure, summaryOfRefusedStatus } from "../status/summaries.js";
import { BudgetShare } from "./budget-share.js";
import { ClusterAccess, type ReconcilerDeps } from "./cluster-access.js";
import { annotateClusterUid } from "./cluster-identity.js";
import { finalizerOf } from "./managed-by.js";
import { OrphanMarker } from "./orphan-marker.js";
import type {
  LastRead,
  ReconcileRequest,
  ReconcileResult,
  ReconcileScope,
  SourceFailure,
} from "./reconcile-scope.js";
import { annotateRevisions, RecordedRevisions, recordOf } from "./recorded-revisions.js";
import { RequeueSchedule } from "./requeue-schedule.js";
import { settingsOrDefaults } from "./settings.js";
import { StatusWrites } from "./status-writes.js";
import { asText } from "./stored-repair.js";
import { afterFailure, SuspendAndFinalize } from "./suspend-and-finalize.js";
import { beingApplied, slowReconcile, syncSet } from "./sync-set.js";
import { holdForStaleOwner } from "./unintended-deletion.js";

/** One resource's in-memory state between reconciles. */
export class ResourceReconciler {
  readonly uid: string | undefined;
  /** The resource after the last write, until the cache has caught up. */
  written: Reconciled | undefined;
  /** The last resolved revision, or failure. Replace the object to have the source read again. */
  source: { revision?: string; failure?: SourceFailure; retryAt?: number } & LastRead = {};
  readonly access: ClusterAccess;
  readonly marker: OrphanMarker;
  readonly #lifecycle: SuspendAndFinalize;
  readonly #deps: ReconcilerDeps;
  readonly #share: BudgetShare;
  readonly #schedule = new RequeueSchedule();
  /** The deletions and hooks of the last reconcile. One that is under way gets no second Event. */
  #begun: string[] = [];
  /** The record of stored revisions, until the status has it. */
  #unreported: string | undefined;
  #warned: string[] = [];
  #appliedSecretDigest: string | undefined;
  /** Whether a member has drifted since the last reconcile that did any work. */
  #hasDrifted = false;

  constructor(resource: Reconciled, deps: ReconcilerDeps) {
    this.uid = resource.metadata.uid;
    this.#deps = deps;
    const key = keyOf(resource);
    const enqueue = (urgent: boolean): void => {
      const after = Math.max(10, this.#schedule.earliestEnqueue - Date.now());
      deps.enqueue(key, { after, urgent });
    };
    // While a set becomes healthy its members change all the time, which is no drift.
    const onMemberChange = (): void => enqueue((this.#hasDrifted = !this.#schedule.isProgressing));
    this.access = new ClusterAccess(key, deps, onMemberChange, () => {
      this.source = {};
      enqueue(false);
    });
    this.marker = new OrphanMarker(deps.hub.client);
    this.#lifecycle = new SuspendAndFinalize(this.access, this.marker);
    this.#share = new BudgetShare(
      deps,
      key,
      () => this.#hasDrifted && !this.#schedule.isProgressing,
    );
  }

  async reconcile(given: Reconciled, context: ReconcileContext): Promise<Requeue | void> {
    this.#share.begin(given);
    const timer = setTimeout(context.yieldWorker, slowReconcile);
    try {
      return await this.#withFinalizer(given, context.signal);
    } finally {
      clearTimeout(timer);
      this.#share.end();
    }
  }

  async #withFinalizer(given: Reconciled, signal: AbortSignal): Promise<Requeue | void> {
    const { client, conventions } = this.#deps.hub;
    const finalizer = finalizerOf(conventions.owner);
    const resource = await this.access.initialize(given, finalizer, signal);
    if (!resource) return;
    if (resource !== given) this.written = resource;
    const step = (it: Reconciled): Promise<Requeue | void> => this.#reconcile(it, signal);
    const steps = { apply: step, cleanup: step, signal };
    const requeue = await withFinalizer(client, resource, finalizer, steps);
    // Once it is orphaned, no owner takes it along. Until now it was the evidence.
    if (!requeue && resource.metadata.deletionTimestamp) await this.marker.delete(signal);
    return requeue;
  }

  /** Returns undefined only when the finalizer may be removed. */
  async #reconcile(given: Reconciled, signal: AbortSignal): Promise<Requeue | void> {
    const { hub, reporter, options } = this.#deps;
    const startedAt = Date.now();
    const { metadata, status: before } = given;
    const { settings, settingsError } = settingsOrDefaults(given, options, hub);
    const draft = new Draft(hub.client.scheme);
    const masked = (result: ReconcileResult): ReconcileResult => ({
      ...result,
      redact: (text) => draft.mask(result.redact?.(text) ?? text, settings.targetNamespace),
    });
    const isRequested =
      metadata.annotations?.[reconcileAtAnnotation] !== before?.lastHandledReconcileAt;
    const isFullCheck = isRequested || startedAt >= this.#schedule.nextFullCheck(settings.interval);
    if (isFullCheck || !isObserved(given)) this.source = {};
    const { source } = this;

    const writes = new StatusWrites(given, (written) => (this.written = written));
    const recorded = this.#unreported ?? recordOf(given);
    const revisions = new RecordedRevisions(given, recorded, (from, to) =>
      writes.inTurn((it) => annotateRevisions(hub.client, it, { from, to }, signal)),
    );
    const request: ReconcileRequest = {
      resource: given,
      options,
      settings,
      settingsError,
      startedAt,
      isFullCheck,
      isRequested,
      knownRevision: source.revision,
      knownFailure: startedAt < (source.retryAt ?? 0) ? source.failure : undefined,
      lastRead: source,
      revisions,
      draft,
      appliedSecretDigest: this.#appliedSecretDigest,
      signal,
      announce: (summary, soFar) =>
        writes.inTurn(async (resource) => {
          this.#recordWarnings(resource, masked(soFar));
          const { status } = reportOf(resource, masked(soFar), summary, settings, Date.now());
          status.lastHandledReconcileAt = before?.lastHandledReconcileAt;
          if (before?.state === status.state && !isConnecting(resource)) return resource;
          return reporter.store(resource, status, signal).catch(() => resource);
        }),
      forgetApplied: () =>
        writes.inTurn((it) => reporter.store(it, { appliedDigest: undefined }, signal)),
      annotateClusterUid: (uid) =>
        writes.inTurn((it) => annotateClusterUid(hub.client, it, { uid }, signal)),
      memory: this.#share.memoryFor(given),
    };
    const phase = metadata.deletionTimestamp ? "delete" : settingsError ? "source" : "cluster";
    const result = await this.#dispatch(request, writes)
      .catch((error: unknown): ReconcileResult => ({ failure: { phase, error } }))
      .then(masked);
    if (result.isDeferred) return { requeueAfter: settings.interval };
    this.#hasDrifted = false;
    const { failure, spec, sourceFailure, changes = [] } = result;
    if (revisions.text !== recorded) this.#unreported = revisions.text;
    if (failure) this.access.handleFailure(failure, request);
    let summary = failure ? summaryOfFailure(failure) : result.summary;
    if (failure && metadata.deletionTimestamp)
      summary = await afterFailure(hub.client, request, failure, changes);

    const endedAt = Date.now();
    source.revision = sourceFailure ? undefined : spec?.revision;
    if (result.complete || result.isNewRevision === false)
      this.#appliedSecretDigest = spec?.secretDigest;
    const digest = spec?.secretDigest ?? spec?.digest;
    const contested = this.#schedule.recordWork({ startedAt, endedAt }, digest, changes);
    this.access.resumeWatches(result);
    const resource = await writes.settled();
    if (!summary) return { requeueAfter: settings.interval };
    const newChanges = this.#withoutKnown(changes);
    reporter.recordChanges(given, newChanges, result.redact);
    this.#recordWarnings(resource, result);
    reporter.recordDraft(resource, draft, result);
    if (summary.state === "Gone") return reporter.recordAbandoned(resource, summary.abandoned);

    const shown = (summary.state === "Ready" && contested) || summary;
    let report = reportOf(resource, result, shown, settings, endedAt, draft);
    report.status.storedRevisions = revisions.text;
    const write = (): Promise<void> =>
      writes.inTurn((it) => reporter.report(it, report, newChanges, signal));
    await write().catch((error: unknown) => {
      if (!hasCode(error, "Rejected")) throw error;
      // A field that the CRD refuses must not leave the last verdict standing.
      report = reportOf(resource, result, summaryOfRefusedStatus(error), settings, endedAt);
      const { state, observedGeneration, conditions } = report.status;
      report.status = { state, observedGeneration, conditions };
      return write();
    });
    this.#unreported = undefined;
    this.#deps.onReconciled?.({ before: given, after: await writes.settled(), result });
    options.host?.observe(report.summary.state, (Date.now() - startedAt) / 1000);
    const next =
      (request.knownFailure && sourceFailure && source.retryAt) ??
      this.#schedule.next(report.summary, isFullCheck, settings.interval, endedAt);
    Object.assign(source, { failure: sourceFailure && asText(sourceFailure), retryAt: next });
    const due = Math.min(next, report.deadline ?? Infinity, draft.requeueAt);
    return { requeueAfter: Math.max(1, due - endedAt) };
  }

  async #dispatch(request: ReconcileRequest, writes: StatusWrites): Promise<ReconcileResult> {
    const { resource, settings, signal } = request;
    const { client } = this.#deps.hub;
    if (resource.metadata.deletionTimestamp) return this.#lifecycle.finalize(client, request);
    if (request.settingsError) throw request.settingsError;
    if (settings.suspend) return this.#lifecycle.suspend(request);
    this.#lifecycle.resume();
    const summary = await holdForStaleOwner(client, resource, signal);
    if (summary) return { summary };
    const result = await this.access.use(request, (scope) => this.#sync(scope, writes));
    if (result.isDeferred) return result;
    // After the set, which may make its namespace, and has the first claim to a quota.
    await this.marker.write(request);
    return result;
  }

  /** Runs once the cluster has answered. */
  async #sync(scope: ReconcileScope, writes: StatusWrites): Promise<ReconcileResult> {
    const { resource } = scope;
    if (!this.#share.ask(resource)) return { isDeferred: true };
    // Waves pass a cluster that is Connecting, so nothing is written to it while the status says so.
    if (isConnecting(resource)) await scope.announce(beingApplied, {});
    if (!isConnecting(await writes.settled())) return syncSet(scope, this.#deps.reads);
    this.#deps.enqueue(keyOf(resource), { after: 1000 });
    return {};
  }

  /** Remembers the warnings, since the status message may be too short for all of them. */
  #recordWarnings(resource: Reconciled, result: ReconcileResult): void {
    if (!result.spec) return;
    const known = new Set(this.#warned);
    this.#warned = warningsOf(result);
    const added = this.#warned.filter((it) => !known.has(it));
    this.#deps.reporter.recordWarnings(resource, added);
  }

  #withoutKnown(changes: readonly ChangeEntry[]): ChangeEntry[] {
    const known = new Set(this.#begun);
    const nameOf = ({ action, subject, hook }: ChangeEntry): string =>
      `${action} ${subject} ${hook}`;
    this.#begun = changes.filter((it) => it.action === "deleted" || it.hook).map(nameOf);
    return changes.filter((it) => !known.has(nameOf(it)));
  }
}
