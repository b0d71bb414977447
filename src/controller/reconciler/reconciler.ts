// The controller for one custom resource kind: its informer, work queue and event filter.
import type { Cluster } from "../../cluster/cluster.js";
import type { CheckedResult } from "../../objects/checked.js";
import { KeelsonError, messageOf } from "../../objects/errors.js";
import { isManifest } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { Controller, type ReconcileContext } from "../../runtime/controller.js";
import { Informer, type ObjectChange } from "../../runtime/informer.js";
import { keyOf, parseKey } from "../../runtime/key.js";
import type { EnqueueOptions, Requeue } from "../../runtime/work-queue.js";
import { inFlightPerWorker } from "../../runtime/workers.js";
import { EventRecorder } from "../../runtime/event-recorder.js";
import type { ObjectSource } from "../../sources/object-source.js";
import { Reporter } from "../status/reporter.js";
import { reconcileAtAnnotation, type Reconciled } from "../status/status.js";
import type { ReconcilerDeps } from "./cluster-access.js";
import { annotatedClusterUid } from "./cluster-identity.js";
import { DriftWatcher } from "./drift-watcher.js";
import { managerNameOf } from "./managed-by.js";
import { isMetadataEdited } from "./metadata-edits.js";
import {
  defaultWorkers,
  lastEventsTimeout,
  type ReconcilerOptions,
  type ResolvedSpec,
} from "./options.js";
import { isOrphaning } from "./orphan-marker.js";
import type { Reconcile } from "./reconcile-scope.js";
import { ResourceReconciler } from "./reconcile.js";
import { SourceBudget } from "./source-budget.js";
import { SourceReads } from "./source-reads.js";
import { Targets, type Target } from "./targets.js";

/**
 * Manages an object set for each instance of a custom resource: applied, healthy, free of drift,
 * and deleted with it. It owns the resource's finalizer, `status.state`, conditions and Events.
 */
export class Reconciler<T extends ObjectHead, const Result = unknown, const Later = ResolvedSpec> {
  readonly #deps: ReconcilerDeps;
  readonly #informer: Informer<T>;
  readonly #controller: Controller;
  readonly #events: EventRecorder;
  readonly #reconcilers = new Map<string, ResourceReconciler>();

  /** Makes a reconciler for the resources on `hub`. It does nothing until it is run. */
  constructor(
    hub: Cluster,
    options: ReconcilerOptions<
      T,
      CheckedResult<Result, Later, ResolvedSpec<readonly object[] | ObjectSource>>
    >,
  ) {
    const { kind, namespace, host, log, concurrency = defaultWorkers } = options;
    const onError = (error: unknown, key?: string): void => log?.warn({ key }, messageOf(error));
    const enqueue = (key: string, when?: EnqueueOptions): void =>
      this.#controller.enqueue(key, when);
    const clusterKeyOf = options.clusterKey ?? (options.resolveCluster ? keyOf : () => "");
    const component = hub.conventions.owner.field;
    this.#events = host?.events ?? new EventRecorder(hub.client, { component, onError });

    this.#informer = host?.informer ?? new Informer<T>(hub.client, kind, { namespace, onError });
    this.#deps = {
      hub,
      // The callbacks only get the informer's resources, of type T.
      options: options as unknown as ReconcilerOptions<Reconciled>,
      clusterKeyOf,
      enqueue,
      targets: new Targets(hub, enqueue, onError),
      hubWatcher: new DriftWatcher(hub, onError),
      reporter: new Reporter(hub.client, this.#events, log),
      reads: new SourceReads(),
      // What it holds for the resource is of use to nobody while that is queued.
      budget: new SourceBudget((key) => enqueue(key, { urgent: true })),
    };
    this.#controller = new Controller({
      reconcile: (key, context) => this.#reconcile(key, context),
      groupOf: (key) => {
        const resource = this.#informer.isStarted && this.#informer.get(parseKey(key));
        // On a shared cluster, one tenant's slow source must not block the others.
        return resource ? `${clusterKeyOf(resource)} ${resource.metadata.namespace}` : "";
      },
      concurrency,
      concurrencyPerGroup: Math.ceil(concurrency / 2),
      tenants: {
        of: (key) => parseKey(key).namespace,
        concurrency: (concurrency * inFlightPerWorker) / 2,
      },
      backoff: { max: 60_000 },
      onError,
    });
  }

  /** Reconciles until the signal fires, and resolves once the last reconcile has ended. */
  async run(signal: AbortSignal): Promise<void> {
    this.#controller.watch(this.#informer, (change) => this.#keysOf(change));
    await this.#controller.run(signal);
    for (const reconciler of this.#reconcilers.values()) reconciler.access.close();
    // A host flushes its recorder itself, once all its controllers have stopped.
    if (!this.#deps.options.host)
      await this.#events.flush({ signal: AbortSignal.timeout(lastEventsTimeout) });
  }

  /** Enqueues the resource `namespace/name` because its source has changed. */
  enqueue(key: string): void {
    const reconciler = this.#reconcilers.get(key);
    if (reconciler) reconciler.source = {};
    this.#controller.enqueue(key);
  }

  /** @internal */
  onReconciled(listener: (reconcile: Reconcile<T>) => void): void {
    this.#deps.onReconciled = listener;
  }

  /** @internal */
  get load(): { queued: number; inFlight: number; targets: Target[] } {
    const { depth, inFlight } = this.#controller;
    return {
      queued: depth + this.#deps.budget.waiting,
      inFlight,
      targets: this.#deps.targets.open,
    };
  }

  async #reconcile(key: string, context: ReconcileContext): Promise<Requeue | void> {
    const cached = this.#informer.get(parseKey(key));
    let reconciler = this.#reconcilers.get(key);
    if (reconciler && reconciler.uid !== cached?.metadata.uid) {
      reconciler.access.close();
      this.#reconcilers.delete(key);
      reconciler = undefined;
    }
    if (!cached || !this.#owns(cached)) return this.#deps.budget.release(key);
    reconciler ??= new ResourceReconciler(cached, this.#deps);
    this.#reconcilers.set(key, reconciler);
    try {
      return await reconciler.reconcile(reconciler.written ?? cached, context);
    } catch (cause) {
      // The error is not in the status, so make it retryable.
      throw new KeelsonError("Unavailable", messageOf(cause), { cause });
    } finally {
      // The watch may have delivered a write before its response came.
      this.#dropWrittenIfCached(key);
    }
  }

  #dropWrittenIfCached(key: string): void {
    const [reconciler, cached] = [this.#reconcilers.get(key), this.#informer.get(parseKey(key))];
    if (reconciler?.written && cached && !isAhead(reconciler.written, cached))
      reconciler.written = undefined;
  }

  #keysOf({ before, after }: ObjectChange<T>): string[] {
    if (!after) return before ? [keyOf(before), ...this.#blockedBy(before)] : [];
    const reconciler = this.#reconcilers.get(keyOf(after));
    this.#dropWrittenIfCached(keyOf(after));
    if (reconciler && reconciler.uid === after.metadata.uid && isOrphaning(after))
      reconciler.marker.isSeen = true;
    const clusterUid = annotatedClusterUid(after);
    // Ignore the controller's own write of the annotation.
    const isAccepted =
      before &&
      annotatedClusterUid(before) !== clusterUid &&
      reconciler?.access.clusterUid !== clusterUid;
    // An operator's resolver may read any label or annotation.
    const { owner } = this.#deps.hub.conventions;
    const isRelabelled = before && !isManifest(after) && isMetadataEdited(before, after, owner);
    if (isRelabelled && reconciler) reconciler.source = {};
    const isDue = !before || isAccepted || isRelabelled || needsReconcile(before, after);
    return this.#owns(after) && isDue ? [keyOf(after)] : [];
  }

  /** The keys of the resources that were refused a set because `gone` managed it. */
  #blockedBy(gone: T): string[] {
    const manager = managerNameOf(gone);
    return [...this.#reconcilers].flatMap(([key, { access }]) =>
      access.otherManager === manager ? key : [],
    );
  }

  #owns(resource: T): boolean {
    return this.#deps.options.host?.owns(resource) ?? true;
  }
}

function isAhead(written: ObjectHead, cached: ObjectHead): boolean {
  return Number(written.metadata.resourceVersion) > Number(cached.metadata.resourceVersion);
}

/** False for the controller's own writes of the status and the finalizer. */
function needsReconcile(earlier: Reconciled, later: Reconciled): boolean {
  const [before, after] = [earlier.metadata, later.metadata];
  return (
    // A terminating shard has written a stale status.
    (earlier.status?.observedGeneration ?? 0) > (later.status?.observedGeneration ?? 0) ||
    before.generation !== after.generation ||
    before.deletionTimestamp !== after.deletionTimestamp ||
    before.annotations?.[reconcileAtAnnotation] !== after.annotations?.[reconcileAtAnnotation] ||
    (before.finalizers?.length ?? 0) > (after.finalizers?.length ?? 0)
  );
}
