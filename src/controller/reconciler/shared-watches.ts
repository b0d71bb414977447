// Shares metadata-only watches on one cluster: one per kind, or per namespace if RBAC requires it.
import { sleep } from "../../async/timers.js";
import type { WatchEvent } from "../../client/rest/request-options.js";
import type { Cluster } from "../../cluster/cluster.js";
import { hasCode } from "../../objects/errors.js";
import { groupKindOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { delayAfter } from "../../runtime/backoff.js";
import type { WatchedRef } from "./options.js";

export interface WatchScope extends Omit<WatchedRef, "name"> {
  membersOnly: boolean;
}

export interface SharedWatch {
  key: string;
  scope: WatchScope;
  subscribers: Set<Subscriber>;
  stop: AbortController;
}

export interface Subscriber {
  /** Called when a watch has been split by namespace. */
  resubscribe(): void;
}

type OnEvent = (watch: SharedWatch, event: WatchEvent<KubeObject>) => void;

/** A watch runs while it has subscribers. Nothing is cached. */
export class SharedWatches {
  readonly #cluster: Cluster;
  readonly #onEvent: OnEvent;
  readonly #onError: (error: unknown) => void;
  readonly #watches = new Map<string, SharedWatch>();
  /** The kinds that RBAC forbids watching across namespaces. */
  readonly #perNamespace = new Set<string>();

  constructor(cluster: Cluster, onEvent: OnEvent, onError: (error: unknown) => void) {
    this.#cluster = cluster;
    this.#onEvent = onEvent;
    this.#onError = onError;
  }

  get size(): number {
    return this.#watches.size;
  }

  acquire(wanted: WatchScope, subscriber: Subscriber): SharedWatch {
    const { apiVersion, kind, membersOnly } = wanted;
    const namespace = this.#perNamespace.has(groupKindOf(wanted)) ? wanted.namespace : undefined;
    const key = `${groupKindOf(wanted)}/${namespace ?? ""}/${membersOnly}`;
    let watch = this.#watches.get(key);
    if (!watch) {
      const scope = { apiVersion, kind, namespace, membersOnly };
      watch = { key, scope, subscribers: new Set(), stop: new AbortController() };
      this.#watches.set(key, watch);
      void this.#run(watch);
    }
    watch.subscribers.add(subscriber);
    return watch;
  }

  release(watch: SharedWatch, subscriber: Subscriber): void {
    watch.subscribers.delete(subscriber);
    if (watch.subscribers.size > 0) return;
    watch.stop.abort();
    this.#watches.delete(watch.key);
  }

  async #run(watch: SharedWatch): Promise<void> {
    const { scope, stop } = watch;
    const { client, conventions } = this.#cluster;
    const options = {
      namespace: scope.namespace,
      labelSelector: scope.membersOnly ? `${conventions.owner.group}/name` : undefined,
      metadataOnly: true,
      signal: stop.signal,
      onRetry: this.#onError,
    };
    for (let failures = 1; !stop.signal.aborted; failures++) {
      try {
        const served = await client.discovery.findAnyVersion(scope, options);
        if (served) {
          for await (const event of client.watch(served, options)) {
            if (event.type !== "Listed") failures = 1;
            this.#onEvent(watch, event);
          }
        }
      } catch (error) {
        if (stop.signal.aborted) return;
        if (hasCode(error, "Forbidden") && !this.#perNamespace.has(groupKindOf(scope))) {
          this.#perNamespace.add(groupKindOf(scope));
          for (const subscriber of [...watch.subscribers]) subscriber.resubscribe();
        } else if (failures === 1) this.#onError(error);
      }
      await sleep(delayAfter(failures), stop.signal).catch(() => undefined);
    }
  }
}
