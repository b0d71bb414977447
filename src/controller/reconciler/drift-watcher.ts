// Watches one cluster, and enqueues a resource when its objects change.
import { ownerNameOf, type Owner } from "../../apply/owner.js";
import type { WatchEvent } from "../../client/rest/request-options.js";
import type { Cluster } from "../../cluster/cluster.js";
import { groupBy } from "../../objects/grouping.js";
import { groupKindOf, idOf, refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Member } from "../../sets/inventory/inventory.js";
import {
  SharedWatches,
  type SharedWatch,
  type WatchedKind,
  type WatchScope,
} from "./shared-watches.js";

type Watch = SharedWatch<Subscription>;

export class DriftWatcher {
  readonly watches: SharedWatches<Subscription>;
  readonly #owner: Owner;
  /** By the set's `namespace/name`. Two resources may name the same set. */
  readonly #subscriptions = new Map<string, Set<Subscription>>();

  constructor(cluster: Cluster, onError: (error: unknown) => void) {
    this.#owner = cluster.conventions.owner;
    this.watches = new SharedWatches(cluster, this.#dispatch.bind(this), onError);
  }

  subscribe(set: string, enqueue: () => void): Subscription {
    const subscriptions = this.#subscriptions.get(set) ?? new Set();
    const subscription: Subscription = new Subscription(this.watches, enqueue, () => {
      subscriptions.delete(subscription);
      if (subscriptions.size === 0) this.#subscriptions.delete(set);
    });
    this.#subscriptions.set(set, subscriptions.add(subscription));
    return subscription;
  }

  #dispatch(watch: Watch, event: WatchEvent<KubeObject>): void {
    const setOf = (object: KubeObject): string => {
      const owner = ownerNameOf(this.#owner, object);
      return `${owner?.namespace}/${owner?.name}`;
    };
    if (!watch.scope.membersOnly) {
      const object = event.type === "Listed" ? undefined : event.object;
      for (const it of watch.subscribers) it.onOther(watch, object);
    } else if (event.type === "Listed") {
      const bySet = groupBy(event.objects, setOf);
      for (const [set, subscriptions] of this.#subscriptions) {
        for (const it of subscriptions) it.onList(watch, bySet.get(set) ?? []);
      }
    } else {
      for (const it of this.#subscriptions.get(setOf(event.object)) ?? [])
        it.onMember(event.object);
    }
  }
}

/** One set's use of the watches. It tracks resourceVersions, to ignore the controller's own writes. */
export class Subscription {
  readonly #watches: SharedWatches<Subscription>;
  readonly #enqueue: () => void;
  readonly #onClose: () => void;
  #acquired = new Set<Watch>();
  #scopes: WatchScope[] = [];
  #versions = new Map<string, string | undefined>();
  #others: readonly WatchedKind[] = [];
  /** The events that arrive during a reconcile, held until its own writes are known. */
  #buffered: { versions: Map<string, string | undefined>; lists: Set<Watch> } | undefined;

  constructor(watches: SharedWatches<Subscription>, enqueue: () => void, onClose: () => void) {
    this.#watches = watches;
    this.#enqueue = enqueue;
    this.#onClose = onClose;
  }

  pause(): void {
    this.#buffered = { versions: new Map(), lists: new Set() };
  }

  /** Ends the pause. `others` are the objects that hooks asked to watch. */
  resume(members: readonly Member[], others: readonly WatchedKind[]): void {
    const { versions = [], lists = [] } = this.#buffered ?? {};
    const keyOf = (ref: WatchedKind): string => idOf({ name: "", ...ref });
    const known = new Set(this.#others.map(keyOf));
    // A newly watched object may have changed since the hook read it.
    const watchesMore = others.some((ref) => !known.has(keyOf(ref)));
    this.#buffered = undefined;
    this.#others = others;
    this.#versions = new Map(members.map(({ id, resourceVersion }) => [id, resourceVersion]));

    const kinds = new Map(members.map(({ ref }) => [`${groupKindOf(ref)}/${ref.namespace}`, ref]));
    this.#scopes = [
      ...[...kinds.values()].map((ref) => ({ ...ref, membersOnly: true })),
      ...others.map((ref) => ({ ...ref, membersOnly: false })),
    ];
    this.resubscribe();
    const relisted = [...lists].some((watch) => this.#acquired.has(watch));
    if (watchesMore || relisted || [...versions].some((it) => this.#isChanged(...it)))
      this.#enqueue();
  }

  resubscribe(): void {
    const before = this.#acquired;
    this.#acquired = new Set(this.#scopes.map((scope) => this.#watches.acquire(scope, this)));
    for (const watch of before) if (!this.#acquired.has(watch)) this.#watches.release(watch, this);
  }

  onMember(member: KubeObject): void {
    const [id, version] = [idOf(refOf(member)), member.metadata.resourceVersion];
    if (this.#buffered) this.#buffered.versions.set(id, version);
    else if (this.#isChanged(id, version)) this.#enqueue();
  }

  /** A relist also reveals deletions that the watch missed. */
  onList(watch: Watch, members: readonly KubeObject[]): void {
    if (this.#buffered) return void this.#buffered.lists.add(watch);
    if (!this.#acquired.has(watch)) return;
    const { namespace } = watch.scope;
    const prefix = `${groupKindOf(watch.scope)}/${namespace ? `${namespace}/` : ""}`;
    const live = new Map(members.map((it) => [idOf(refOf(it)), it.metadata.resourceVersion]));
    const known = [...this.#versions].filter(([id]) => id.startsWith(prefix));
    if (known.some(([id, version]) => live.get(id) !== version)) this.#enqueue();
  }

  /** Undefined means any object of the kind. */
  onOther({ scope }: Watch, object: KubeObject | undefined): void {
    const { name, namespace } = object?.metadata ?? {};
    const isMeant = (ref: WatchedKind): boolean =>
      groupKindOf(ref) === groupKindOf(scope) &&
      (ref.name ?? name) === name &&
      (!namespace || (ref.namespace ?? namespace) === namespace);
    if (!object || this.#others.some(isMeant)) this.#enqueue();
  }

  close(): void {
    this.#scopes = [];
    this.resubscribe();
    this.#onClose();
  }

  /** A kind's resourceVersions rise. A non-numeric one, as from an aggregated API, counts as newer. */
  #isChanged(id: string, version: string | undefined): boolean {
    const known = this.#versions.get(id);
    return this.#versions.has(id) && version !== known && !(Number(version) < Number(known));
  }
}
