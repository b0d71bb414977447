import { getHeapStatistics } from "node:v8";
import type { Cluster } from "../../cluster/cluster.js";
import { compileHealthChecks } from "../../health/checks.js";
import { within } from "../../objects/duration.js";
import { hasCode, throwIfAborted } from "../../objects/errors.js";
import type { ReconcileContext } from "../../runtime/controller.js";
import { withFinalizer } from "../../runtime/finalizer.js";
import { keyOf } from "../../runtime/key.js";
import type { Requeue } from "../../runtime/work-queue.js";
import { claimOf, type Whereabouts } from "./claim.js";
import {
  identifyCluster,
  identifyHub,
  rememberCluster,
  rememberedCluster,
  verdictOfChangedCluster,
  type ClusterIdentity,
  type ReachedCluster,
} from "./cluster-identity.js";
import { converge } from "./converge.js";
import type { Post } from "./lookout.js";
import type { ReconcilerOptions } from "./options.js";
import { Pace } from "./pace.js";
import { settingsOf, type Findings, type Pass, type Visit } from "./pass.js";
import { reportOf, warningsOf } from "./report.js";
import type { Reporter } from "./reporter.js";
import { reconcileAtAnnotation, type Reconciled, type Verdict } from "./status.js";
import { StatusWrites } from "./status-writes.js";
import { isOutage, type Target, type Targets } from "./targets.js";
import { afterFailure, tearDown, wasUnderWay, withWayOut, type Farewell } from "./tear-down.js";
import { whyUnintended } from "./unintended-deletion.js";
import { verdictOfError } from "./verdicts.js";

/** What the keepers of one reconciler share. */
export interface Household<T extends Reconciled> {
  hub: Cluster;
  options: ReconcilerOptions<T>;
  targets: Targets;
  reporter: Reporter;
  clusterKeyOf(resource: T): string;
  enqueue(key: string, after: number): void;
}

/** Undefined while it is not known whether the cluster answers. */
type Finding = Verdict | Farewell | undefined;

/** A reconcile that takes longer lets others have its worker. */
const slow = 2000;
/** On a busy server every reconcile is slow, and a second status for each would slow it further. */
const verySlow = 10_000;
/** The most that a suspension, or a deletion that leaves the set, waits for the inventory. */
const recordTime = 10_000;
const suspended: Verdict = { state: "Processing", reason: "Suspended", message: "is suspended" };
const atWork: Verdict = { state: "Processing", reason: "Progressing", message: "is being applied" };

/** Reconciles one resource, and remembers what is not worth storing between reconciles. */
export class Keeper<T extends Reconciled> {
  readonly uid: string | undefined;
  /** The resource with our last write, until the cache has caught up. */
  written: T | undefined;
  /** What the source led to. Replaced to have the source asked again. */
  source: { revision?: string } = {};
  /** The claimant that was last found to keep this resource's set. */
  rival: string | undefined;
  /** The cluster that the resource was last found to be on. */
  clusterUid: string | undefined;
  readonly #key: string;
  readonly #house: Household<T>;
  readonly #pace = new Pace();
  #post: { target: Target; post: Post } | undefined;
  /** What the last reconcile deleted. A finalizer may hold it, and it is not news twice. */
  #deleted: string[] = [];
  #warned: string[] = [];
  #appliedSecretDigest: string | undefined;
  /** The probe's answer that `clusterUid` was checked against. */
  #checkedIdentity: Target["identity"] | undefined;
  #suspensionIsRecorded = false;
  #deletionIsIntended = false;

  constructor(resource: T, house: Household<T>) {
    this.uid = resource.metadata.uid;
    this.#key = keyOf(resource);
    this.#house = house;
  }

  async reconcile(given: T, context: ReconcileContext): Promise<Requeue | void> {
    const { client, conventions } = this.#house.hub;
    const finalizer = `${conventions.owner.group}/finalizer`;
    const resource = await this.#admit(given, finalizer, context.signal);
    if (!resource) return;
    return withFinalizer(client, resource, finalizer, {
      apply: (held) => this.#reconcile(held, context),
      cleanup: (held) => this.#reconcile(held, context),
      signal: context.signal,
    });
  }

  close(): void {
    this.#post?.post.close();
    this.#post = undefined;
    this.#house.targets.release(this.#key);
  }

  /**
   * Gives a new resource its cluster's identity in one write with the finalizer. Undefined until the
   * cluster's probe has ended. After a failure the reconcile stores each by itself, or says why not.
   */
  async #admit(resource: T, finalizer: string, signal: AbortSignal): Promise<T | undefined> {
    const { finalizers = [], deletionTimestamp, resourceVersion } = resource.metadata;
    const isNew = !deletionTimestamp && !finalizers.includes(finalizer);
    if (!isNew || !this.#mayBeRemote(resource) || rememberedCluster(resource)) return resource;
    const target = await this.#acquire(resource, signal).catch(() => undefined);
    if (target && !target.isKnown(this.#key)) return undefined;
    const uid = target?.identity.kubeSystemUid;
    if (!uid || target.cluster.root === this.#house.hub.root) return resource;
    this.clusterUid = uid;
    const metadata = { resourceVersion, finalizers: [...finalizers, finalizer] };
    return rememberCluster(this.#house.hub.client, resource, { uid, metadata }, signal).then(
      (written) => (this.written = written),
      () => resource,
    );
  }

  #mayBeRemote(resource: T): boolean {
    return !!this.#house.options.resolveCluster && this.#house.clusterKeyOf(resource) !== "";
  }

  /** Undefined only when a deleted resource may go. */
  async #reconcile(given: T, { signal, yieldWorker }: ReconcileContext): Promise<Requeue | void> {
    const { hub, reporter, options } = this.#house;
    const began = Date.now();
    const { metadata, status: before } = given;
    const settings = settingsOf(given, options, hub);
    const asked = metadata.annotations?.[reconcileAtAnnotation] !== before?.lastHandledReconcileAt;
    const full = asked || began >= this.#pace.nextFullCheck(settings.interval);
    const seemsCurrent = metadata.generation === before?.observedGeneration;
    if (full || !seemsCurrent) this.source = {};
    const { source } = this;

    const found: Findings = { phase: "cluster", changes: [], watched: [], warnings: new Set() };
    const writes = new StatusWrites(given, (written) => (this.written = written));
    const announce = (verdict: Verdict): Promise<void> =>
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
    const visit = {
      resource: given,
      options,
      settings,
      full,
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
    const finding = await this.#act(visit)
      .catch((error: unknown) => this.#explain(error, visit))
      .finally(() => timers.forEach(clearTimeout));

    const ended = Date.now();
    source.revision = found.spec?.revision;
    const { digest, secretDigest } = found.spec ?? {};
    if (found.complete || found.isNewRevision === false) this.#appliedSecretDigest = secretDigest;
    const fight = this.#pace.noteWork({ began, ended }, secretDigest ?? digest, found.changes);
    this.#post?.post.resume([...(found.inventory?.members.values() ?? [])], found.watched);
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

  async #act(visit: Visit<T>): Promise<Finding> {
    const { resource, settings } = visit;
    if (resource.metadata.deletionTimestamp) return this.#finalize(visit);
    if (settings.suspend) return this.#suspend(visit);
    this.#suspensionIsRecorded = false;
    return this.#onCluster(visit, undefined, converge);
  }

  async #suspend(visit: Visit<T>): Promise<Finding> {
    const finding = this.#suspensionIsRecorded
      ? suspended
      : await this.#recordState(visit, "Suspended", suspended);
    if (!finding) return undefined;
    // On the hub a run reads the resource itself, and does not depend on the record.
    if (finding !== suspended && this.#mayBeRemote(visit.resource)) {
      const message = `is suspended, but its cluster has not been told: ${finding.message}`;
      return { ...suspended, message, retrying: true };
    }
    this.#suspensionIsRecorded = true;
    this.close();
    return suspended;
  }

  async #finalize(visit: Visit<T>): Promise<Finding> {
    const { resource, settings, signal, found } = visit;
    found.phase = "delete";
    let abandoned = settings.suspend ? "it was deleted while suspended" : undefined;
    if (!abandoned && !this.#deletionIsIntended && !wasUnderWay(resource))
      abandoned = await whyUnintended(this.#house.hub.client, resource, signal);
    if (abandoned) {
      const farewell: Farewell = { state: "Gone", abandoned };
      if (!this.#mayBeRemote(resource)) return farewell;
      const state = settings.suspend ? "Suspended" : "Gone";
      return (await this.#recordState(visit, state, farewell)) && farewell;
    }
    this.#deletionIsIntended = true;
    const finding = await this.#onCluster(visit, undefined, tearDown);
    if (finding?.state === "Gone" || finding?.reason !== "ClusterChanged") return finding;
    if (settings.deletion !== "Orphan") return withWayOut(finding);
    return { state: "Gone", abandoned: "deletion is Orphan, and the cluster is another" };
  }

  /** Tells the inventory that the resource has stopped keeping it. Gives `done`, or else why not. */
  #recordState<R>(
    visit: Visit<T>,
    state: Whereabouts["state"],
    done: R,
  ): Promise<R | Verdict | undefined> {
    const { signal, found } = visit;
    return within(recordTime, signal, (limit) =>
      this.#onCluster({ ...visit, signal: limit }, state, async ({ set, claim }) => {
        await set.recordClaim(claim, { signal: limit });
        return done;
      }),
    ).catch((error: unknown) => {
      this.#noteFailure(error, visit);
      return verdictOfError(error, found.phase);
    });
  }

  /** Does `work` on the resource's cluster, unless that has become another. */
  async #onCluster<R>(
    visit: Visit<T>,
    state: Whereabouts["state"],
    work: (pass: Pass<T>) => Promise<R>,
  ): Promise<R | Verdict | undefined> {
    const { hub } = this.#house;
    const { resource, settings, signal, found } = visit;
    found.phase = "cluster";
    const target = await this.#reach(visit);
    if (!target.isKnown(this.#key)) return undefined;
    if (target.outage) throw target.outage;

    const deleting = resource.metadata.deletionTimestamp !== undefined;
    found.phase = deleting ? "delete" : "apply";
    const { impersonate, healthChecks = [], setName, targetNamespace, adopt } = settings;
    const rules = target.cluster.conventions.judge;
    // A check that does not compile must not stand in the way of deletion or suspension.
    const judge = await compileHealthChecks(deleting || state ? [] : healthChecks, rules);
    const cluster = target.cluster.derive({ impersonate, judge });
    const onRival = (rival: string): void => void (this.rival = rival);
    let superseded = false;
    const onSuperseded = (): void => void (superseded = true);
    try {
      const set = cluster.objectSet(setName, { namespace: targetNamespace });
      const remote = cluster.root !== hub.root || undefined;
      const identify = (): Promise<ClusterIdentity> =>
        this.#identify(visit, { cluster, set }, target.identity);
      const { uid: clusterUid, changed } = (remote && (await identify())) ?? {};
      if (changed) return verdictOfChangedCluster(resource, clusterUid);

      const hubUid = remote && (await identifyHub(hub, signal));
      const details = { remote, clusterUid, hubUid, state };
      const claim = claimOf(hub.client, resource, {
        adopt,
        details,
        onRival,
        onSuperseded,
        signal,
      });
      const result = await work({ ...visit, cluster, set, claim });
      // The inventory may be the first thing there that the credential can read.
      if (remote && !clusterUid && found.writing) await identify();
      return result;
    } catch (error) {
      // The watch is about to bring the newer spec, and there is nothing to say of this one.
      if (superseded) return undefined;
      throw error;
    } finally {
      await cluster.close();
    }
  }

  /** Checks the cluster against the one that the resource remembers, once for each connection. */
  async #identify(
    visit: Visit<T>,
    reached: Pick<ReachedCluster, "cluster" | "set">,
    probed: Target["identity"],
  ): Promise<ClusterIdentity> {
    const { resource, signal } = visit;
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
    if (identity.uid && identity.uid !== remembered) await visit.rememberCluster(identity.uid);
    this.#checkedIdentity = probed;
    return identity;
  }

  #acquire(resource: T, signal: AbortSignal): Promise<Target> {
    const { hub, options, targets } = this.#house;
    const resolve = async (): Promise<Cluster> =>
      options.resolveCluster?.(resource, { signal }) ?? hub;
    return targets.acquire(this.#key, this.#house.clusterKeyOf(resource), resolve);
  }

  /** Takes up the target and its watches, which pause until the reconcile's own writes are known. */
  async #reach({ resource, settings, signal }: Visit<T>): Promise<Target> {
    const target = await this.#acquire(resource, signal);
    if (this.#post?.target !== target) {
      this.#post?.post.close();
      const wake = (): void =>
        this.#house.enqueue(this.#key, Math.max(10, this.#pace.earliestWake - Date.now()));
      const set = `${settings.targetNamespace}/${settings.setName}`;
      this.#post = { target, post: target.lookout.post(set, wake) };
    }
    this.#post.post.pause();
    return target;
  }

  async #explain(error: unknown, visit: Visit<T>): Promise<Finding> {
    this.#noteFailure(error, visit);
    const verdict = verdictOfError(error, visit.found.phase);
    if (!visit.resource.metadata.deletionTimestamp) return verdict;
    return afterFailure(this.#house.hub.client, { error, verdict }, visit);
  }

  #noteFailure(error: unknown, { resource, found, signal }: Visit<T>): void {
    throwIfAborted(signal);
    if (found.phase === "source" || !isOutage(error)) return;
    this.#post?.target.doubt(error);
    if (hasCode(error, "Unauthorized"))
      this.#house.targets.forget(this.#house.clusterKeyOf(resource));
  }

  /** The status may be too short to show all that has been said. */
  #sayWarnings(resource: T, found: Findings): void {
    if (!found.spec) return;
    const known = new Set(this.#warned);
    this.#warned = warningsOf(found);
    this.#house.reporter.sayWarnings(
      resource,
      this.#warned.filter((it) => !known.has(it)),
    );
  }

  #sayChanges(resource: T, found: Findings): void {
    const known = new Set(this.#deleted);
    this.#deleted = found.changes.flatMap((it) => (it.action === "deleted" ? it.subject : []));
    found.changes = found.changes.filter((it) => it.action !== "deleted" || !known.has(it.subject));
    this.#house.reporter.sayChanges(resource, found);
  }
}

/** Large sets are slow too, and each reconcile that goes on without a worker holds its objects. */
function hasMemoryToSpare(): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  return used < limit / 2;
}
