import { getHeapStatistics } from "node:v8";
import type { Cluster } from "../../cluster/cluster.js";
import { compileHealthChecks } from "../../health/checks.js";
import { hasCode, throwIfAborted } from "../../objects/errors.js";
import type { ReconcileContext } from "../../runtime/controller.js";
import { withFinalizer } from "../../runtime/finalizer.js";
import { keyOf } from "../../runtime/key.js";
import type { Requeue } from "../../runtime/work-queue.js";
import { claimOf } from "./claim.js";
import { converge } from "./converge.js";
import type { Post } from "./lookout.js";
import type { ReconcilerOptions } from "./options.js";
import { Pace } from "./pace.js";
import { settingsOf, type Findings, type Pass, type Visit } from "./pass.js";
import { reportOf } from "./report.js";
import type { Reporter } from "./reporter.js";
import { reconcileAtAnnotation, type Reconciled, type Verdict } from "./status.js";
import { StatusWrites } from "./status-writes.js";
import { isOutage, type Target, type Targets } from "./targets.js";
import { afterFailure, tearDown, type Farewell } from "./tear-down.js";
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
  readonly #key: string;
  readonly #house: Household<T>;
  readonly #pace = new Pace();
  #post: { target: Target; post: Post } | undefined;
  /** What the last reconcile deleted. A finalizer may hold it, and it is not news twice. */
  #deleted: string[] = [];

  constructor(resource: T, house: Household<T>) {
    this.uid = resource.metadata.uid;
    this.#key = keyOf(resource);
    this.#house = house;
  }

  reconcile(resource: T, context: ReconcileContext): Promise<Requeue | void> {
    const { client, conventions } = this.#house.hub;
    return withFinalizer(client, resource, `${conventions.owner.group}/finalizer`, {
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

    const found: Findings = { phase: "cluster", changes: [], watched: [] };
    const writes = new StatusWrites(given, (written) => (this.written = written));
    const announce = (verdict: Verdict): Promise<void> =>
      writes.inTurn(async (resource) => {
        const { status } = reportOf(resource, found, verdict, settings, Date.now());
        status.lastHandledReconcileAt = before?.lastHandledReconcileAt;
        if (before?.state === status.state) return resource;
        return reporter.store(resource, status, signal).catch(() => resource);
      });
    const sayAtWork = (): void => {
      if (found.spec && found.spec.digest !== before?.appliedDigest && !before?.attempt)
        void announce(atWork);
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
      signal,
      found,
      announce,
      forgetApplied: () =>
        writes.inTurn((it) => reporter.store(it, { appliedDigest: undefined }, signal)),
    };
    const finding = await this.#act(visit)
      .catch((error: unknown) => this.#explain(error, visit))
      .finally(() => timers.forEach(clearTimeout));

    const ended = Date.now();
    source.revision = found.spec?.revision;
    const fight = this.#pace.noteWork({ began, ended }, found.spec?.digest, found.changes);
    this.#post?.post.resume([...(found.inventory?.members.values() ?? [])], found.watched);
    const resource = await writes.settled();
    if (!finding) return { requeueAfter: settings.interval };
    this.#sayChanges(given, found);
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
    const { resource, settings, signal, found } = visit;
    const deleting = resource.metadata.deletionTimestamp !== undefined;
    if (settings.suspend && !deleting) {
      this.close();
      return suspended;
    }
    const target = await this.#reach(visit);
    if (!target.isKnown(this.#key)) return undefined;
    if (target.outage) throw target.outage;

    found.phase = deleting ? "delete" : "apply";
    const { impersonate, healthChecks = [], setName, targetNamespace, adopt } = settings;
    const rules = target.cluster.conventions.judge;
    // A check that does not compile must not stand in the way of deletion.
    const judge = await compileHealthChecks(deleting ? [] : healthChecks, rules);
    const cluster = target.cluster.derive({ impersonate, judge });
    const onRival = (rival: string): void => void (this.rival = rival);
    let superseded = false;
    const onSuperseded = (): void => void (superseded = true);
    const pass: Pass<T> = {
      ...visit,
      cluster,
      set: cluster.objectSet(setName, { namespace: targetNamespace }),
      claim: claimOf(this.#house.hub.client, resource, {
        adopt,
        remote: cluster.root !== this.#house.hub.root,
        onRival,
        onSuperseded,
        signal,
      }),
    };
    try {
      return await (deleting ? tearDown(pass) : converge(pass));
    } catch (error) {
      // The watch is about to bring the newer spec, and there is nothing to say of this one.
      if (superseded) return undefined;
      throw error;
    } finally {
      await cluster.close();
    }
  }

  /** Takes up the target and its watches, which pause until the reconcile's own writes are known. */
  async #reach({ resource, settings, signal }: Visit<T>): Promise<Target> {
    const { hub, options, targets } = this.#house;
    const resolve = async (): Promise<Cluster> =>
      options.resolveCluster?.(resource, { signal }) ?? hub;
    const target = await targets.acquire(this.#key, this.#house.clusterKeyOf(resource), resolve);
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
    const { hub, targets } = this.#house;
    const { resource, found, signal } = visit;
    throwIfAborted(signal);
    if (found.phase !== "source" && isOutage(error)) {
      this.#post?.target.doubt(error);
      if (hasCode(error, "Unauthorized")) targets.forget(this.#house.clusterKeyOf(resource));
    }
    const verdict = verdictOfError(error, found.phase);
    if (!resource.metadata.deletionTimestamp) return verdict;
    return afterFailure(hub.client, { error, verdict }, visit);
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
