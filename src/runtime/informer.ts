// Caches the objects of one kind by list and watch, and notifies listeners of changes.
import { sleep } from "../async/timers.js";
import type { KubeClient } from "../client/kube-client.js";
import type { SelectOptions, WatchEvent } from "../client/rest/request-options.js";
import { abortError, invalidInput } from "../objects/errors.js";
import type { KubeObject, ObjectHead } from "../objects/kube-object.js";
import type { Kind, KindRef } from "../objects/scheme.js";
import { delayAfter } from "./backoff.js";
import { keyOf, type ObjectName } from "./key.js";

/** An object that was added (`after` alone), updated (both) or deleted (`before` alone). */
export interface ObjectChange<T> {
  /** The object as it was last known. */
  before?: T;
  /** The object as it is now. */
  after?: T;
}

/** What an {@link Informer} watches. */
export interface InformerOptions<T> extends Omit<SelectOptions, "signal"> {
  /** Trims an object before it is cached. While it throws for any object, the cache is not updated. */
  transform?(this: void, object: T): T;
  /** Called with each error of the watch or of a listener, neither of which stops. Must not throw. */
  onError?(this: void, error: unknown): void;
}

/** The versions are kept apart from the object, since `transform` may drop them. */
interface Cached<T> {
  object: T;
  uid: string | undefined;
  resourceVersion: string | undefined;
}

/**
 * A cache of the objects of one kind, kept current by a watch. Listeners miss no difference: what
 * happened while the watch was broken reaches them as ordinary changes. Cached objects are shared,
 * so do not modify them.
 */
export class Informer<T extends ObjectHead = KubeObject> {
  readonly #client: KubeClient;
  readonly #kind: KindRef;
  readonly #options: InformerOptions<T>;
  readonly #cache = new Map<string, Cached<T>>();
  readonly #listeners = new Set<(change: ObjectChange<T>) => void>();
  #started: Promise<void> | undefined;

  /** Makes an informer, typed by a registered kind. It sends nothing until it is started. */
  constructor(client: KubeClient, kind: Kind<T> | KindRef, options: InformerOptions<T> = {}) {
    this.#client = client;
    this.#kind = kind;
    this.#options = { ...options };
  }

  /**
   * Watches until the signal fires or the client closes, and retries after every error.
   * Resolves once the cache is filled, and rejects with `Aborted` if it is stopped before that.
   * An informer runs once: a second call returns the first one's promise.
   */
  start(signal: AbortSignal): Promise<void> {
    if (this.#started) return this.#started;
    this.#started = new Promise((resolve, reject) => {
      void this.#watch(signal, resolve).then(() => reject(abortError(signal)));
    });
    // Being stopped is no failure for a caller that does not wait.
    this.#started.catch(() => undefined);
    return this.#started;
  }

  /** @internal */
  get isStarted(): boolean {
    return this.#started !== undefined;
  }

  /** @internal */
  get kind(): Kind {
    return this.#client.scheme.kindOf(this.#kind);
  }

  /** @internal */
  reportErrorsByDefault(onError: (error: unknown) => void): void {
    this.#options.onError ??= onError;
  }

  /** The cached object of that name. Throws `InvalidInput` if the informer was never started. */
  get(name: ObjectName): T | undefined {
    this.#requireStarted();
    return this.#cache.get(keyOf({ metadata: name }))?.object;
  }

  /** Every cached object. Throws `InvalidInput` if the informer was never started. */
  list(): T[] {
    this.#requireStarted();
    return Array.from(this.#cache.values(), ({ object }) => object);
  }

  /** Calls `listener` after each later change to the cache. Returns a function that unsubscribes. */
  subscribe(listener: (change: ObjectChange<T>) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** An empty cache would pass for a cluster without such objects. */
  #requireStarted(): void {
    if (this.isStarted) return;
    const advice = "call its start(), or run a controller that watches it";
    throw invalidInput(
      `the informer of ${this.kind.kind} was read before it was started; ${advice}`,
    );
  }

  async #watch(signal: AbortSignal, onSynced: () => void): Promise<void> {
    const { transform, onError, ...selection } = this.#options;
    for (let failures = 0; !signal.aborted;) {
      try {
        const events = this.#client.watch(this.#kind, { ...selection, signal, onRetry: onError });
        for await (const event of events as AsyncIterable<WatchEvent<T>>) {
          this.#notify(this.#update(event));
          // A list alone proves little: an account may be allowed to list, but not to watch.
          if (event.type !== "Listed") failures = 0;
          else {
            // This loop and the watch's generator would keep the untrimmed list while they wait.
            event.objects.length = 0;
            onSynced();
          }
        }
        return;
      } catch (error) {
        onError?.(error);
        await sleep(delayAfter(++failures, { max: 30_000 }), signal).catch(() => undefined);
      }
    }
  }

  #update(event: WatchEvent<T>): ObjectChange<T>[] {
    if (event.type !== "Listed") {
      const { retain = (it: KubeObject): KubeObject => it } = this.#options;
      const kept = retain(event.object as ObjectHead as KubeObject) as T | undefined;
      // The end of an object that was not retained may still matter to one that is.
      if (event.type === "Deleted" && !kept && !this.#cache.has(keyOf(event.object)))
        return [{ before: event.object }];
      return kept && event.type !== "Deleted" ? this.#store(kept) : this.#drop(keyOf(event.object));
    }
    const listed = new Set(event.objects.map(keyOf));
    const gone = [...this.#cache.keys()].filter((key) => !listed.has(key));
    // Trimmed first, so that a `transform` that throws makes listeners miss no change.
    const trimmed = event.objects.map((object) => this.#trim(object));
    return [
      ...gone.flatMap((key) => this.#drop(key)),
      ...event.objects.flatMap((object, index) => this.#store(object, trimmed[index])),
    ];
  }

  #trim(object: T): Cached<T> {
    const { uid, resourceVersion } = object.metadata;
    return { uid, resourceVersion, object: this.#options.transform?.(object) ?? object };
  }

  #store(object: T, next = this.#trim(object)): ObjectChange<T>[] {
    const key = keyOf(object);
    const known = this.#cache.get(key);
    const replaced = known && known.uid !== next.uid;
    if (known && !replaced && known.resourceVersion === next.resourceVersion) return [];
    this.#cache.set(key, next);
    if (replaced) return [{ before: known.object }, { after: next.object }];
    return [known ? { before: known.object, after: next.object } : { after: next.object }];
  }

  #drop(key: string): ObjectChange<T>[] {
    const known = this.#cache.get(key);
    this.#cache.delete(key);
    return known ? [{ before: known.object }] : [];
  }

  #notify(changes: ObjectChange<T>[]): void {
    for (const change of changes) {
      for (const listener of this.#listeners) {
        try {
          listener(change);
        } catch (error) {
          this.#options.onError?.(error);
        }
      }
    }
  }
}
