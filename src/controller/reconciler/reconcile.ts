import { getHeapStatistics } from "node:v8";
import type { ReconcileContext } from "../../runtime/controller.js";
import { withFinalizer } from "../../runtime/finalizer.js";
import { keyOf } from "../../runtime/key.js";
import type { Requeue } from "../../runtime/work-queue.js";
import { reportOf, warningsOf } from "../status/report.js";
import type { Reporter } from "../status/reporter.js";
import { StatusWrites } from "../status/status-writes.js";
import { reconcileAtAnnotation, type Reconciled, type StatusSummary } from "../status/status.js";
import { verdictOfError } from "../status/summaries.js";
import { ClusterAccess, type ClusterLookup } from "./cluster-access.js";
import { rememberCluster } from "./cluster-identity.js";
import { afterFailure } from "./delete-set.js";
import { settingsOf, type ReconcileRequest, type ReconcileResult } from "./reconcile-scope.js";
import { RequeueSchedule } from "./requeue-schedule.js";
import { ClaimEnd, type Finding } from "./suspend-and-finalize.js";
import { converge } from "./sync-set.js";
import { holdForStaleOwner } from "./unintended-deletion.js";

/** What the keepers of one reconciler share. */
export interface ReconcilerDeps<T extends Reconciled> extends ClusterLookup<T> {
  reporter: Reporter;
  enqueue(key: string, after: number): void;
}

/** A reconcile that takes longer lets others have its worker. */
const slow = 2000;
/** On a busy server every reconcile is slow, and a second status for each would slow it further. */
const verySlow = 10_000;
const atWork: StatusSummary = {
  state: "Processing",
  reason: "Progressing",
  message: "is being applied",
};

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
    const finalizer = `${conventions.owner.group}/finalizer`;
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
    const seemsCurrent = metadata.generation === before?.observedGeneration;
    if (full || !seemsCurrent) this.source = {};
    const { source } = this;

    const found: ReconcileResult = {
      phase: "cluster",
      changes: [],
      watched: [],
      warnings: new Set(),
    };
    const writes = new StatusWrites(given, (written) => (this.written = written));
    const announce = (verdict: StatusSummary): Promise<void> =>
      writes.inTurn(async (resource) => {
        this.#sayWarnings(resource, found);
        const { status } = reportOf(resource, found, verdict, settings, Date.now());
        status.lastHandledReconcileAt = before?.lastHandledReconcileAt;
        if (before?.state === status.state) return resource;
        return reporter.store(resource, status, signal).catch(() => resource);
      });
    const sayAtWork = (): void => {
      if (found.isNewRevision && !before?.attempt) void announce(atWork);
    };
    const timers = [
      setTimeout(() => hasMemoryToSpare() && yieldWorker(), slow),
      // A status about an older generation shows by itself that there is work to do.
      setTimeout(sayAtWork, seemsCurrent ? slow : verySlow),
    ];
    const knownRevision = source.revision;
    const request = {
      resource: given,
      options,
      settings,
      full,
      asked,
      knownRevision,
      appliedSecretDigest: this.#appliedSecretDigest,
      signal,
      found,
      announce,
      forgetApplied: () =>
        writes.inTurn((it) => reporter.store(it, { appliedDigest: undefined }, signal)),
      rememberCluster: (uid: string) =>
        writes.inTurn((it) => rememberCluster(hub.client, it, { uid }, signal)),
    };
    const finding = await this.#act(request)
      .catch((error: unknown) => this.#explain(error, request))
      .finally(() => timers.forEach(clearTimeout));

    const ended = Date.now();
    source.revision = found.spec?.revision;
    const { digest, secretDigest } = found.spec ?? {};
    if (found.complete || found.isNewRevision === false) this.#appliedSecretDigest = secretDigest;
    const fight = this.#pace.noteWork({ began, ended }, secretDigest ?? digest, found.changes);
    this.access.resumeWatches(found);
    const resource = await writes.settled();
    if (!finding) return { requeueAfter: settings.interval };
    this.#sayChanges(given, found);
    this.#sayWarnings(resource, found);
    if (finding.state === "Gone") return reporter.sayFarewell(resource, finding);

    const report = reportOf(
      resource,
      found,
      (finding.state === "Ready" && fight) || finding,
      settings,
      ended,
    );
    await writes.inTurn((it) => reporter.report(it, report, found.changes, signal));
    options.host?.observe(report.verdict.state, (Date.now() - began) / 1000);
    const next = this.#pace.next(report.verdict, full, settings.interval, ended);
    return { requeueAfter: Math.max(1, Math.min(next, report.deadline ?? Infinity) - ended) };
  }

  async #act(request: ReconcileRequest<T>): Promise<Finding> {
    const { resource, settings, signal } = request;
    if (resource.metadata.deletionTimestamp) return this.#claimEnd.finalize(request);
    if (settings.suspend) return this.#claimEnd.suspend(request);
    this.#claimEnd.resume();
    const hold = await holdForStaleOwner(this.#deps.hub.client, resource, signal);
    return hold ?? this.access.use(request, undefined, converge);
  }

  async #explain(error: unknown, request: ReconcileRequest<T>): Promise<Finding> {
    this.access.noteFailure(error, request);
    const verdict = verdictOfError(error, request.found.phase);
    if (!request.resource.metadata.deletionTimestamp) return verdict;
    return afterFailure(this.#deps.hub.client, { error, verdict }, request);
  }

  /** The status may be too short to show all that has been said. */
  #sayWarnings(resource: T, found: ReconcileResult): void {
    if (!found.spec) return;
    const known = new Set(this.#warned);
    this.#warned = warningsOf(found);
    this.#deps.reporter.sayWarnings(
      resource,
      this.#warned.filter((it) => !known.has(it)),
    );
  }

  #sayChanges(resource: T, found: ReconcileResult): void {
    const known = new Set(this.#deleted);
    this.#deleted = found.changes.flatMap((it) => (it.action === "deleted" ? it.subject : []));
    found.changes = found.changes.filter((it) => it.action !== "deleted" || !known.has(it.subject));
    this.#deps.reporter.sayChanges(resource, found);
  }
}

/** Large sets are slow too, and each reconcile that goes on without a worker holds its objects. */
function hasMemoryToSpare(): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  return used < limit / 2;
}
