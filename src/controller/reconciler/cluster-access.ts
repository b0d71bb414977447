// Connects a resource to its target cluster. On first use it adds the finalizer and records the
// cluster's UID; later it refuses a cluster that has been replaced.
import { onInterruption } from "../../async/interruption.js";
import type { Cluster } from "../../cluster/cluster.js";
import { compileHealthChecks } from "../../health/checks.js";
import { abortError, hasCode, throwIfAborted } from "../../objects/errors.js";
import { keyOf } from "../../runtime/key.js";
import type { EnqueueOptions } from "../../runtime/work-queue.js";
import type { ManagedByDetails } from "../../sets/inventory/inventory.js";
import type { Reporter } from "../status/reporter.js";
import type { Reconciled } from "../status/status.js";
import type { Failure } from "../status/summaries.js";
import {
  annotateClusterUid,
  annotatedClusterUid,
  identifyCluster,
  summaryOfChangedCluster,
  type ClusterIdentity,
  type Connected,
} from "./cluster-identity.js";
import type { DriftWatcher, Subscription } from "./drift-watcher.js";
import { call } from "./hooks.js";
import { managedByOf, SupersededError } from "./managed-by.js";
import type { ReconcilerOptions } from "./options.js";
import { isOutage } from "./outage.js";
import type { ProbeResult } from "./probe.js";
import type {
  Reconcile,
  ReconcileRequest,
  ReconcileResult,
  ReconcileScope,
} from "./reconcile-scope.js";
import { setNameOf } from "./set-name.js";
import { settingsOrDefaults } from "./settings.js";
import type { SourceBudget } from "./source-budget.js";
import type { SourceReads } from "./source-reads.js";
import type { Target, Targets } from "./targets.js";

/** What all the resources of one reconciler share. */
export interface ReconcilerDeps {
  hub: Cluster;
  options: ReconcilerOptions<Reconciled>;
  targets: Targets;
  /** For what resolvers watch. */
  hubWatcher: DriftWatcher;
  reporter: Reporter;
  reads: SourceReads;
  budget: SourceBudget;
  clusterKeyOf(resource: Reconciled): string;
  enqueue(key: string, when: EnqueueOptions): void;
  onReconciled?(reconcile: Reconcile): void;
}

export type Work = (scope: ReconcileScope) => Promise<ReconcileResult>;

export class ClusterAccess {
  /** The other resource that the inventory last named as the set's manager. */
  otherManager: string | undefined;
  /** The cluster that the resource was last seen on. */
  clusterUid: string | undefined;
  readonly #key: string;
  readonly #deps: ReconcilerDeps;
  readonly #onChange: () => void;
  readonly #onSourceChange: () => void;
  #target: Target | undefined;
  #subscription: Subscription | undefined;
  #hubSubscription: Subscription | undefined;
  /** The probe result that `clusterUid` was checked against. */
  #checkedIdentity: ProbeResult | undefined;

  constructor(key: string, deps: ReconcilerDeps, onChange: () => void, onSourceChange: () => void) {
    this.#key = key;
    this.#deps = deps;
    this.#onChange = onChange;
    this.#onSourceChange = onSourceChange;
  }

  /**
   * Adds the finalizer and the cluster's UID to a new resource in one write. Returns undefined
   * while the probe is pending. After a failure, the reconcile writes each separately.
   */
  async initialize(
    resource: Reconciled,
    finalizer: string,
    signal: AbortSignal,
  ): Promise<Reconciled | undefined> {
    const { hub } = this.#deps;
    const { finalizers = [], deletionTimestamp, resourceVersion } = resource.metadata;
    const isNew = !deletionTimestamp && !finalizers.includes(finalizer);
    if (!isNew || !this.mayBeRemote(resource) || annotatedClusterUid(resource)) return resource;
    const target = await this.#acquire(resource, signal).catch(() => undefined);
    if (target?.probe.isImminent(this.#key)) return undefined;
    const uid = target?.probe.identity.kubeSystemUid;
    if (!uid || target.cluster.root === hub.root) return resource;
    this.clusterUid = uid;
    const metadata = { resourceVersion, finalizers: [...finalizers, finalizer] };
    return annotateClusterUid(hub.client, resource, { uid, metadata }, signal).catch(
      () => resource,
    );
  }

  mayBeRemote(resource: Reconciled): boolean {
    return !!this.#deps.options.resolveCluster && this.#deps.clusterKeyOf(resource) !== "";
  }

  async use(
    request: ReconcileRequest,
    work: Work,
    state?: ManagedByDetails["state"],
  ): Promise<ReconcileResult> {
    const { resource, signal } = request;
    const target = await this.#reach(request).catch((error: unknown) => ({ error }));
    if ("error" in target) return { failure: { phase: "cluster", ...target } };
    const { probe } = target;
    const takesBudget = !!request.memory?.isNeeded && target.cluster.root !== this.#deps.hub.root;
    const held = await probe.hold(this.#key, request, takesBudget);
    if (held) return held;
    if (probe.outage) return { failure: { phase: "cluster", error: probe.outage } };

    // Requests to a hung cluster would otherwise delay the status for minutes.
    const usable = probe.signal;
    const run = new AbortController();
    const stopListening = onInterruption([signal, usable], (error) => run.abort(error));
    const phase = resource.metadata.deletionTimestamp ? "delete" : "apply";
    const result = await this.#useTarget(target, { ...request, signal: run.signal }, work, state)
      .catch((error: unknown): ReconcileResult => ({ failure: { phase, error } }))
      .finally(stopListening);
    if (!result.failure || !usable.aborted) return result;
    return { ...result, failure: { phase: "cluster", error: abortError(usable) } };
  }

  async #useTarget(
    target: Target,
    request: ReconcileRequest,
    work: Work,
    state?: ManagedByDetails["state"],
  ): Promise<ReconcileResult> {
    const { hub } = this.#deps;
    const { resource, settings } = request;
    const { impersonate, healthChecks = [], targetNamespace } = settings;
    const rules = target.cluster.conventions.healthChecker;
    // An invalid health check must not block deletion or suspension.
    const checks = resource.metadata.deletionTimestamp || state ? [] : healthChecks;
    const healthChecker = await compileHealthChecks(checks, rules);
    const cluster = target.cluster.derive({ impersonate, healthChecker, optionSyntax: "field" });
    // An aborted run still releases its lock, which would hang in an outage.
    const stopListening = onInterruption([target.probe.signal], () => void cluster.close());
    const onOtherManager = (name: string): void => void (this.otherManager = name);
    try {
      const set = cluster.objectSet(await setNameOf(request, cluster), {
        namespace: targetNamespace,
      });
      this.#subscription ??= target.driftWatcher.subscribe(
        keyOf({ metadata: set }),
        this.#onChange,
      );
      // Until the reconcile's own writes are known.
      this.#subscription.pause();
      const remote = cluster.root !== hub.root || undefined;
      const connected = { ...request, cluster, set };
      const identify = (): Promise<ClusterIdentity> =>
        this.#identify(connected, target.probe.identity);
      const { uid: clusterUid, changed } = (remote && (await identify())) ?? {};
      if (changed) return { summary: summaryOfChangedCluster(resource, clusterUid) };

      const details = { remote, clusterUid, state };
      const managedBy = managedByOf(hub.client, request, details, onOtherManager);
      const result = await work({ ...connected, managedBy });
      // The watch will deliver the newer spec, so report nothing for this one.
      if (result.failure?.error instanceof SupersededError)
        return { ...result, failure: undefined };
      if (!remote || clusterUid || !result.wrote || result.failure) return result;
      // The new inventory may be the only object there that the credential can read.
      return await identify().then(
        () => result,
        (error: unknown) => ({ ...result, failure: { phase: "apply", error } }),
      );
    } finally {
      stopListening();
      await cluster.close();
    }
  }

  resumeWatches({ inventory, watched = [], watchedByResolver }: ReconcileResult): void {
    this.#subscription?.resume([...(inventory?.members.values() ?? [])], watched);
    if (watchedByResolver?.length)
      this.#hubSubscription ??= this.#deps.hubWatcher.subscribe(this.#key, this.#onSourceChange);
    if (watchedByResolver) this.#hubSubscription?.resume([], watchedByResolver);
  }

  /** Probes the cluster again if the error suggests an outage. */
  handleFailure({ error, phase }: Failure, { resource, signal }: ReconcileRequest): void {
    throwIfAborted(signal);
    if (phase === "source" || !isOutage(error)) return;
    this.#target?.probe.recheck();
    if (hasCode(error, "Unauthorized"))
      this.#deps.targets.forget(this.#deps.clusterKeyOf(resource));
  }

  close(): void {
    this.#subscription?.close();
    this.#hubSubscription?.close();
    this.#target = this.#subscription = this.#hubSubscription = undefined;
    this.#deps.targets.release(this.#key);
  }

  /** Compares the cluster with the resource's annotation, once per connection. */
  async #identify(scope: Connected, probed: ProbeResult): Promise<ClusterIdentity> {
    const remembered = annotatedClusterUid(scope.resource);
    if (remembered && remembered === this.clusterUid && probed === this.#checkedIdentity)
      return { uid: remembered, changed: false };
    const identity = await identifyCluster(scope, probed);
    if (identity.changed) {
      // Any later change of the annotation is a user's, and must cause a reconcile.
      this.clusterUid = remembered;
      this.#checkedIdentity = undefined;
      return identity;
    }
    this.clusterUid = identity.uid;
    if (identity.uid && identity.uid !== remembered) await scope.annotateClusterUid(identity.uid);
    this.#checkedIdentity = probed;
    return identity;
  }

  #acquire(resource: Reconciled, signal: AbortSignal): Promise<Target> {
    const { hub, options, targets } = this.#deps;
    const open = async (it: Reconciled, context: { signal: AbortSignal }): Promise<Cluster> => {
      const cluster = (await options.resolveCluster?.(it, context)) ?? hub;
      // Nothing waits for it any more.
      if (context.signal.aborted && cluster !== hub) await cluster.close();
      return cluster;
    };
    const resolve = (): Promise<Cluster> =>
      call(open, { resource, ...settingsOrDefaults(resource, options, hub) }, { signal });
    return targets.acquire(this.#key, this.#deps.clusterKeyOf(resource), resolve);
  }

  async #reach({ resource, signal }: ReconcileRequest): Promise<Target> {
    const target = await this.#acquire(resource, signal);
    if (this.#target !== target) {
      this.#subscription?.close();
      [this.#target, this.#subscription] = [target, undefined];
    }
    return target;
  }
}
