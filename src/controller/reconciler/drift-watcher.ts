import { ownerNameOf, type Owner } from "../../apply/owner.js";
import type { WatchEvent } from "../../client/rest/request-options.js";
import type { Cluster } from "../../cluster/cluster.js";
import { groupBy } from "../../objects/grouping.js";
import { groupKindOf, idOf, refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Member } from "../../sets/inventory/inventory.js";
import type { WatchedRef } from "./options.js";
import { SharedWatches, type Interest, type SharedWatch } from "./shared-watches.js";

/** Tells the keepers of sets on one cluster when something of theirs changes. */
export class DriftWatcher {
  readonly watches: SharedWatches;
  readonly #owner: Owner;
  /** By the set's `namespace/name`. Two resources may claim one set. */
  readonly #posts = new Map<string, Set<Subscription>>();

  constructor(cluster: Cluster, onError: (error: unknown) => void) {
    this.#owner = cluster.conventions.owner;
    this.watches = new SharedWatches(cluster, this.#dispatch.bind(this), onError);
  }

  subscribe(set: string, wake: () => void): Subscription {
    const posts = this.#posts.get(set) ?? new Set();
    const post: Subscription = new Subscription(this.watches, wake, () => {
      posts.delete(post);
      if (posts.size === 0) this.#posts.delete(set);
    });
    this.#posts.set(set, posts.add(post));
    return post;
  }

  #dispatch(stream: SharedWatch, event: WatchEvent<KubeObject>): void {
    const setOf = (object: KubeObject): string => {
      const owner = ownerNameOf(this.#owner, object);
      return `${owner?.namespace}/${owner?.name}`;
    };
    if (!stream.interest.membersOnly) {
      const object = event.type === "Listed" ? undefined : event.object;
      for (const post of stream.holders as Set<Subscription>) post.seeOther(object);
    } else if (event.type === "Listed") {
      const bySet = groupBy(event.objects, setOf);
      for (const [set, posts] of this.#posts) {
        for (const post of posts) post.seeList(stream, bySet.get(set) ?? []);
      }
    } else {
      for (const post of this.#posts.get(setOf(event.object)) ?? []) post.see(event.object);
    }
  }
}

/**
 * One set's share of the watches. It knows each member's version as the last reconcile left it, so
 * that our own writes wake nobody.
 */
export class Subscription {
  readonly #streams: SharedWatches;
  readonly #wake: () => void;
  readonly #onClose: () => void;
  #held = new Set<SharedWatch>();
  #interests: Interest[] = [];
  #versions = new Map<string, string | undefined>();
  #others: readonly WatchedRef[] = [];
  /** The events that arrive during a reconcile, held until its own writes are known. */
  #meanwhile: { versions: Map<string, string | undefined>; lists: Set<SharedWatch> } | undefined;

  constructor(watches: SharedWatches, wake: () => void, onClose: () => void) {
    this.#streams = watches;
    this.#wake = wake;
    this.#onClose = onClose;
  }

  /** A reconcile begins. */
  pause(): void {
    this.#meanwhile = { versions: new Map(), lists: new Set() };
  }

  /** The reconcile has ended, having seen `members` and asked after `others`. */
  resume(members: readonly Member[], others: readonly WatchedRef[]): void {
    const { versions = [], lists = [] } = this.#meanwhile ?? {};
    const keyOf = (ref: WatchedRef): string => idOf({ name: "", ...ref });
    const known = new Set(this.#others.map(keyOf));
    // Nobody listened for a new object between the look at it and now.
    const unheard = others.some((ref) => !known.has(keyOf(ref)));
    this.#meanwhile = undefined;
    this.#others = others;
    this.#versions = new Map(members.map(({ id, resourceVersion }) => [id, resourceVersion]));

    const scopes = new Map(members.map(({ ref }) => [`${groupKindOf(ref)}/${ref.namespace}`, ref]));
    this.#interests = [
      ...[...scopes.values()].map((ref) => ({ ...ref, membersOnly: true })),
      ...others.map((ref) => ({ ...ref, membersOnly: false })),
    ];
    this.rejoin();
    const relisted = [...lists].some((stream) => this.#held.has(stream));
    if (unheard || relisted || [...versions].some((it) => this.#isNews(...it))) this.#wake();
  }

  rejoin(): void {
    const before = this.#held;
    this.#held = new Set(this.#interests.map((interest) => this.#streams.hold(interest, this)));
    for (const stream of before) if (!this.#held.has(stream)) this.#streams.release(stream, this);
  }

  see(member: KubeObject): void {
    const [id, version] = [idOf(refOf(member)), member.metadata.resourceVersion];
    if (this.#meanwhile) this.#meanwhile.versions.set(id, version);
    else if (this.#isNews(id, version)) this.#wake();
  }

  /** A list also shows what went while nobody watched. */
  seeList(stream: SharedWatch, members: readonly KubeObject[]): void {
    if (this.#meanwhile) return void this.#meanwhile.lists.add(stream);
    if (!this.#held.has(stream)) return;
    const { namespace } = stream.interest;
    const prefix = `${groupKindOf(stream.interest)}/${namespace ? `${namespace}/` : ""}`;
    const live = new Map(members.map((it) => [idOf(refOf(it)), it.metadata.resourceVersion]));
    const known = [...this.#versions].filter(([id]) => id.startsWith(prefix));
    if (known.some(([id, version]) => live.get(id) !== version)) this.#wake();
  }

  /** Undefined stands for any object of the kind. */
  seeOther(object: KubeObject | undefined): void {
    const named = ({ name, namespace }: WatchedRef): boolean =>
      !name || (name === object?.metadata.name && namespace === object.metadata.namespace);
    if (!object || this.#others.some(named)) this.#wake();
  }

  close(): void {
    this.#interests = [];
    this.rejoin();
    this.#onClose();
  }

  /** Versions of one kind rise. One that is no number, as from an aggregated API, is always news. */
  #isNews(id: string, version: string | undefined): boolean {
    const known = this.#versions.get(id);
    return this.#versions.has(id) && version !== known && !(Number(version) < Number(known));
  }
}
