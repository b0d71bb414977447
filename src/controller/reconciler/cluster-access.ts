import { onInterruption } from "../../async/interruption.js";
import type { Cluster } from "../../cluster/cluster.js";
import { compileHealthChecks } from "../../health/checks.js";
import { abortError, hasCode, throwIfAborted } from "../../objects/errors.js";
import type { Reconciled } from "../status/status.js";
import {
  identifyCluster,
  rememberCluster,
  rememberedCluster,
  verdictOfChangedCluster,
  type ClusterIdentity,
  type ReachedCluster,
} from "./cluster-identity.js";
import type { Subscription } from "./drift-watcher.js";
import { managedByOf, type Whereabouts } from "./managed-by.js";
import type { ReconcilerOptions } from "./options.js";
import type { ClusterAnswer } from "./probe.js";
import type {
  Failure,
  ReconcileRequest,
  ReconcileResult,
  ReconcileScope,
} from "./reconcile-scope.js";
import { isOutage, type Target, type Targets } from "./targets.js";

/** How the resources of one reconciler find their clusters. */
export interface ClusterLookup<T extends Reconciled> {
  hub: Cluster;
  options: ReconcilerOptions<T>;
  targets: Targets;
  clusterKeyOf(resource: T): string;
}

/** One resource's use of its cluster: the connection, the watches, and the check that it is the same. */
export class ClusterAccess<T extends Reconciled> {
  /** The claimant that was last found to keep this resource's set. */
  rival: string | undefined;
  /** The cluster that the resource was last found to be on. */
  clusterUid: string | undefined;
  readonly #key: string;
  readonly #lookup: ClusterLookup<T>;
  readonly #onChange: () => void;
  #post: { target: Target; post: Subscription } | undefined;
  /** The probe's answer that `clusterUid` was checked against. */
  #checkedIdentity: ClusterAnswer | undefined;

  /** `onChange` hears that a watched object has changed. */
  constructor(key: string, lookup: ClusterLookup<T>, onChange: () => void) {
    this.#key = key;
    this.#lookup = lookup;
    this.#onChange = onChange;
  }

  /**
   * Gives a new resource its cluster's identity in one write with the finalizer. Undefined until the
   * cluster's probe has ended. After a failure the reconcile stores each by itself, or says why not.
   */
  async admit(resource: T, finalizer: string, signal: AbortSignal): Promise<T | undefined> {
    const { finalizers = [], deletionTimestamp, resourceVersion } = resource.metadata;
    const isNew = !deletionTimestamp && !finalizers.includes(finalizer);
    if (!isNew || !this.mayBeRemote(resource) || rememberedCluster(resource)) return resource;
    const target = await this.#acquire(resource, signal).catch(() => undefined);
    if (target && !target.probe.isKnown(this.#key)) return undefined;
    const uid = target?.probe.identity.kubeSystemUid;
    if (!uid || target.cluster.root === this.#lookup.hub.root) return resource;
    this.clusterUid = uid;
    const metadata = { resourceVersion, finalizers: [...finalizers, finalizer] };
    return rememberCluster(this.#lookup.hub.client, resource, { uid, metadata }, signal).catch(
      () => resource,
    );
  }

  mayBeRemote(resource: T): boolean {
    return !!this.#lookup.options.resolveCluster && this.#lookup.clusterKeyOf(resource) !== "";
  }

  /** Does `work` on the resource's cluster, unless that has become another. */
  async use(
    request: ReconcileRequest<T>,
    state: Whereabouts["state"],
    work: (scope: ReconcileScope<T>) => Promise<ReconcileResult>,
  ): Promise<ReconcileResult> {
    const { resource, signal } = request;
    const target = await this.#reach(request).catch((error: unknown) => ({ error }));
    if ("error" in target) return { failure: { phase: "cluster", ...target } };
    const { probe } = target;
    if (!probe.isKnown(this.#key)) return {};
    if (probe.outage) return { failure: { phase: "cluster", error: probe.outage } };

    // Left to their own deadlines, requests to a silent cluster would delay the status for minutes.
    const usable = probe.signal;
    const run = new AbortController();
    const stopListening = onInterruption([signal, usable], (error) => run.abort(error));
    const phase = resource.metadata.deletionTimestamp ? "delete" : "apply";
    const result = await this.#useTarget(target, { ...request, signal: run.signal }, state, work)
      .catch((error: unknown): ReconcileResult => ({ failure: { phase, error } }))
      .finally(stopListening);
    if (!result.failure || !usable.aborted) return result;
    return { ...result, failure: { phase: "cluster", error: abortError(usable) } };
  }

  async #useTarget(
    target: Target,
    request: ReconcileRequest<T>,
    state: Whereabouts["state"],
    work: (scope: ReconcileScope<T>) => Promise<ReconcileResult>,
  ): Promise<ReconcileResult> {
    const { hub } = this.#lookup;
    const { resource, settings, signal } = request;
    const deleting = resource.metadata.deletionTimestamp !== undefined;
    const { impersonate, healthChecks = [], setName, targetNamespace, adopt } = settings;
    const rules = target.cluster.conventions.healthChecker;
    // A check that does not compile must not stand in the way of deletion or suspension.
    const healthChecker = await compileHealthChecks(deleting || state ? [] : healthChecks, rules);
    const cluster = target.cluster.derive({ impersonate, healthChecker, optionSyntax: "field" });
    // An interrupted run goes on to release its lock, and in an outage that would hang too.
    const stopListening = onInterruption([target.probe.signal], () => void cluster.close());
    const onRival = (rival: string): void => void (this.rival = rival);
    let superseded = false;
    const onSuperseded = (): void => void (superseded = true);
    try {
      const set = cluster.objectSet(setName, { namespace: targetNamespace });
      const remote = cluster.root !== hub.root || undefined;
      const identify = (): Promise<ClusterIdentity> =>
        this.#identify(request, { cluster, set }, target.probe.identity);
      const { uid: clusterUid, changed } = (remote && (await identify())) ?? {};
      if (changed) return { summary: verdictOfChangedCluster(resource, clusterUid) };

      const details = { remote, clusterUid, state };
      const managedBy = managedByOf(hub.client, resource, {
        adopt,
        details,
        onRival,
        onSuperseded,
        signal,
      });
      const result = await work({ ...request, cluster, set, managedBy });
      // The watch is about to bring the newer spec, so there is nothing to report of this one.
      if (superseded) return { ...result, summary: undefined, failure: undefined };
      if (!remote || clusterUid || !result.wrote || result.failure) return result;
      // The inventory may be the first thing on that cluster that the credential can read.
      return await identify().then(
        () => result,
        (error: unknown) => ({ ...result, failure: { phase: "apply", error } }),
      );
    } finally {
      stopListening();
      await cluster.close();
    }
  }

  /** Lets the watches go on, now that the reconcile's own writes are known. */
  resumeWatches({ inventory, watched = [] }: ReconcileResult): void {
    this.#post?.post.resume([...(inventory?.members.values() ?? [])], watched);
  }

  /** Has the cluster probed, if the error says that it may be out of reach. */
  noteFailure({ error, phase }: Failure, { resource, signal }: ReconcileRequest<T>): void {
    throwIfAborted(signal);
    if (phase === "source" || !isOutage(error)) return;
    this.#post?.target.probe.doubt();
    if (hasCode(error, "Unauthorized"))
      this.#lookup.targets.forget(this.#lookup.clusterKeyOf(resource));
  }

  close(): void {
    this.#post?.post.close();
    this.#post = undefined;
    this.#lookup.targets.release(this.#key);
  }

  /** Checks the cluster against the one that the resource remembers, once for each connection. */
  async #identify(
    request: ReconcileRequest<T>,
    reached: Pick<ReachedCluster, "cluster" | "set">,
    probed: ClusterAnswer,
  ): Promise<ClusterIdentity> {
    const { resource, signal } = request;
    const remembered = rememberedCluster(resource);
    if (remembered && remembered === this.clusterUid && probed === this.#checkedIdentity)
      return { uid: remembered, changed: false };
    const { kubeSystemUid } = probed;
    const identity = await identifyCluster(resource, { ...reached, kubeSystemUid }, signal);
    if (identity.changed) {
      // Whatever the annotation becomes now, it is a person's answer.
      this.clusterUid = remembered;
      this.#checkedIdentity = undefined;
      return identity;
    }
    this.clusterUid = identity.uid;
    if (identity.uid && identity.uid !== remembered) await request.rememberCluster(identity.uid);
    this.#checkedIdentity = probed;
    return identity;
  }

  #acquire(resource: T, signal: AbortSignal): Promise<Target> {
    const { hub, options, targets } = this.#lookup;
    const resolve = async (): Promise<Cluster> =>
      options.resolveCluster?.(resource, { signal }) ?? hub;
    return targets.acquire(this.#key, this.#lookup.clusterKeyOf(resource), resolve);
  }

  /** Takes up the target and its watches, which pause until the reconcile's own writes are known. */
  async #reach({ resource, settings, signal }: ReconcileRequest<T>): Promise<Target> {
    const target = await this.#acquire(resource, signal);
    if (this.#post?.target !== target) {
      this.#post?.post.close();
      const set = `${settings.targetNamespace}/${settings.setName}`;
      this.#post = { target, post: target.driftWatcher.post(set, this.#onChange) };
    }
    this.#post.post.pause();
    return target;
  }
}
