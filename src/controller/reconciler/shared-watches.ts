// Shares a cluster's metadata-only watches: one per kind, or per namespace if RBAC requires it.
import { sleep } from "../../async/timers.js";
import type { WatchEvent } from "../../client/rest/request-options.js";
import type { Cluster } from "../../cluster/cluster.js";
import { hasCode } from "../../objects/errors.js";
import { groupKindOf } from "../../objects/identity.js";
import { isCustom } from "../../objects/kinds.js";
import type { KubeObject, TypeMeta } from "../../objects/kube-object.js";
import { delayAfter } from "../../runtime/backoff.js";
import type { WatchedRef } from "./options.js";

export type WatchedKind = WatchedRef & TypeMeta;

export interface WatchScope extends Omit<WatchedKind, "name"> {
  membersOnly: boolean;
}

export interface SharedWatch<S> {
  key: string;
  scope: WatchScope;
  subscribers: Set<S>;
  stop: AbortController;
}

type OnEvent<S> = (watch: SharedWatch<S>, event: WatchEvent<KubeObject>) => void;

export class SharedWatches<S extends { resubscribe(): void }> {
  readonly #cluster: Cluster;
  readonly #onEvent: OnEvent<S>;
  readonly #onError: (error: unknown) => void;
  readonly #watches = new Map<string, SharedWatch<S>>();
  /** The kinds that RBAC forbids watching across namespaces. */
  readonly #perNamespace = new Set<string>();

  constructor(cluster: Cluster, onEvent: OnEvent<S>, onError: (error: unknown) => void) {
    this.#cluster = cluster;
    this.#onEvent = onEvent;
    this.#onError = onError;
  }

  get size(): number {
    return this.#watches.size;
  }

  acquire(wanted: WatchScope, subscriber: S): SharedWatch<S> {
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

  release(watch: SharedWatch<S>, subscriber: S): void {
    watch.subscribers.delete(subscriber);
    if (watch.subscribers.size > 0) return;
    watch.stop.abort();
    this.#watches.delete(watch.key);
  }

  async #run(watch: SharedWatch<S>): Promise<void> {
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
        // A CRD may yet come, so only a built-in group shows a misspelt kind.
        if (served ?? !isCustom(scope)) {
          for await (const event of client.watch(served ?? scope, options)) {
            if (event.type !== "Listed") failures = 1;
            this.#onEvent(watch, event);
            // A suspended loop keeps its variables, and so would keep each member's managedFields.
            if (event.type === "Listed") event.objects.length = 0;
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
