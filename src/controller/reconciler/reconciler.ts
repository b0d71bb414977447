import type { Cluster } from "../../cluster/cluster.js";
import { KeelsonError, messageOf } from "../../objects/errors.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { Controller, type ReconcileContext } from "../../runtime/controller.js";
import { Informer, type ObjectChange } from "../../runtime/informer.js";
import { keyOf, parseKey } from "../../runtime/key.js";
import type { Requeue } from "../../runtime/work-queue.js";
import { EventRecorder } from "../status/events.js";
import { Reporter } from "../status/reporter.js";
import { reconcileAtAnnotation, type Reconciled } from "../status/status.js";
import type { ReconcilerDeps } from "./cluster-access.js";
import { rememberedCluster } from "./cluster-identity.js";
import { managerNameOf } from "./managed-by.js";
import type { ReconcilerOptions } from "./options.js";
import { ResourceReconciler } from "./reconcile.js";
import { Targets, type Target } from "./targets.js";

/**
 * Keeps an object set for each instance of a custom resource: applied, healthy and free of drift,
 * and deleted with it. It owns the resource's finalizer, `status.state`, conditions and Events.
 */
export class Reconciler<T extends ObjectHead> {
  readonly #deps: ReconcilerDeps<T>;
  readonly #informer: Informer<T>;
  readonly #controller: Controller;
  readonly #keepers = new Map<string, ResourceReconciler<T>>();

  /** Makes a reconciler for the resources on `hub`. It does nothing until it is run. */
  constructor(hub: Cluster, options: ReconcilerOptions<T>) {
    const { kind, namespace, host, log, concurrency = 64 } = options;
    const onError = (error: unknown, key?: string): void => log?.warn({ key }, messageOf(error));
    const enqueue = (key: string, after = 0): void => this.#controller.enqueue(key, { after });
    const ownKey = options.resolveCluster ? keyOf : (): string => "";
    const clusterKeyOf = options.clusterKey ?? ownKey;
    const events =
      host?.events ?? new EventRecorder(hub.client, hub.conventions.owner.field, onError);

    this.#informer = host?.informer ?? new Informer<T>(hub.client, kind, { namespace, onError });
    this.#deps = {
      hub,
      options,
      clusterKeyOf,
      enqueue,
      targets: new Targets(hub, enqueue, onError),
      reporter: new Reporter(hub.client, events, log),
    };
    this.#controller = new Controller({
      reconcile: (key, context) => this.#reconcile(key, context),
      groupOf: (key) => {
        const resource = this.#informer.get(parseKey(key));
        // On a cluster that tenants share, one whose source is slow must not hold up the others.
        return resource ? `${clusterKeyOf(resource)} ${resource.metadata.namespace}` : "";
      },
      concurrency,
      concurrencyPerGroup: Math.ceil(concurrency / 2),
      backoff: { max: 60_000 },
      onError,
    });
  }

  /** Reconciles until the signal fires, and resolves once the last reconcile has ended. */
  async run(signal: AbortSignal): Promise<void> {
    this.#controller.watch(this.#informer, (change) => this.#keysOf(change));
    void this.#informer.start(signal);
    await this.#controller.run(signal);
    for (const keeper of this.#keepers.values()) keeper.access.close();
  }

  /** Has a resource, named `namespace/name`, resolved and reconciled now: its source has changed. */
  enqueue(key: string): void {
    const keeper = this.#keepers.get(key);
    if (keeper) keeper.source = {};
    this.#controller.enqueue(key);
  }

  /** @internal */
  get load(): { queued: number; targets: Target[] } {
    return { queued: this.#controller.depth, targets: this.#deps.targets.open };
  }

  async #reconcile(key: string, context: ReconcileContext): Promise<Requeue | void> {
    const cached = this.#informer.get(parseKey(key));
    let keeper = this.#keepers.get(key);
    if (keeper && keeper.uid !== cached?.metadata.uid) {
      keeper.access.close();
      this.#keepers.delete(key);
      keeper = undefined;
    }
    if (!cached || !this.#owns(cached)) return;
    keeper ??= new ResourceReconciler(cached, this.#deps);
    this.#keepers.set(key, keeper);
    const { written } = keeper;
    const resource = written && isAhead(written, cached) ? written : cached;
    return keeper.reconcile(resource, context).catch((cause: unknown) => {
      // It could not be put in the status, so nobody would know to ask again.
      throw new KeelsonError("Unavailable", messageOf(cause), { cause });
    });
  }

  #keysOf({ before, after }: ObjectChange<T>): string[] {
    if (!after) return before ? [keyOf(before), ...this.#rivalsOf(before)] : [];
    const keeper = this.#keepers.get(keyOf(after));
    if (keeper?.written && !isAhead(keeper.written, after)) keeper.written = undefined;
    const clusterUid = rememberedCluster(after);
    // Our own write of that annotation is no news.
    const isAccepted =
      before &&
      rememberedCluster(before) !== clusterUid &&
      keeper?.access.clusterUid !== clusterUid;
    const isDue = !before || isAccepted || callsForWork(before, after);
    return this.#owns(after) && isDue ? [keyOf(after)] : [];
  }

  /** Those that were refused a set because this resource kept it. */
  #rivalsOf(gone: T): string[] {
    const claimant = managerNameOf(gone);
    return [...this.#keepers].flatMap(([key, { access }]) =>
      access.rival === claimant ? key : [],
    );
  }

  #owns(resource: T): boolean {
    return this.#deps.options.host?.owns(resource) ?? true;
  }
}

function isAhead(written: ObjectHead, cached: ObjectHead): boolean {
  return Number(written.metadata.resourceVersion) > Number(cached.metadata.resourceVersion);
}

/** Our own writes, to the status and of the finalizer, do not. */
function callsForWork(earlier: Reconciled, later: Reconciled): boolean {
  const [before, after] = [earlier.metadata, later.metadata];
  return (
    // A shard on its way out has written a status that is out of date.
    (earlier.status?.observedGeneration ?? 0) > (later.status?.observedGeneration ?? 0) ||
    before.generation !== after.generation ||
    before.deletionTimestamp !== after.deletionTimestamp ||
    before.annotations?.[reconcileAtAnnotation] !== after.annotations?.[reconcileAtAnnotation] ||
    (before.finalizers?.length ?? 0) > (after.finalizers?.length ?? 0)
  );
}
