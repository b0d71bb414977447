import { sleep } from "../../async/timers.js";
import type { WatchEvent } from "../../client/rest/request-options.js";
import type { Cluster } from "../../cluster/cluster.js";
import { hasCode } from "../../objects/errors.js";
import { groupKindOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { delayAfter } from "../../runtime/backoff.js";
import type { WatchedRef } from "./options.js";

/** Objects of one kind that someone wants to hear of: members of sets, or any. */
export interface Interest extends Omit<WatchedRef, "name"> {
  membersOnly: boolean;
}

export interface SharedWatch {
  key: string;
  interest: Interest;
  holders: Set<Holder>;
  stop: AbortController;
}

export interface Holder {
  /** Asks it to take up its interests again, since a stream has been split by namespace. */
  rejoin(): void;
}

type OnEvent = (stream: SharedWatch, event: WatchEvent<KubeObject>) => void;

/**
 * The metadata-only watches on one cluster: one per kind, for as long as anyone holds it, or one
 * per namespace where RBAC allows no more. Nothing is cached.
 */
export class SharedWatches {
  readonly #cluster: Cluster;
  readonly #onEvent: OnEvent;
  readonly #onError: (error: unknown) => void;
  readonly #streams = new Map<string, SharedWatch>();
  /** The kinds that may not be watched across namespaces. */
  readonly #narrow = new Set<string>();

  constructor(cluster: Cluster, onEvent: OnEvent, onError: (error: unknown) => void) {
    this.#cluster = cluster;
    this.#onEvent = onEvent;
    this.#onError = onError;
  }

  get size(): number {
    return this.#streams.size;
  }

  hold(wanted: Interest, holder: Holder): SharedWatch {
    const { apiVersion, kind, membersOnly } = wanted;
    const namespace = this.#narrow.has(groupKindOf(wanted)) ? wanted.namespace : undefined;
    const key = `${groupKindOf(wanted)}/${namespace ?? ""}/${membersOnly}`;
    let stream = this.#streams.get(key);
    if (!stream) {
      const interest = { apiVersion, kind, namespace, membersOnly };
      stream = { key, interest, holders: new Set(), stop: new AbortController() };
      this.#streams.set(key, stream);
      void this.#follow(stream);
    }
    stream.holders.add(holder);
    return stream;
  }

  release(stream: SharedWatch, holder: Holder): void {
    stream.holders.delete(holder);
    if (stream.holders.size > 0) return;
    stream.stop.abort();
    this.#streams.delete(stream.key);
  }

  async #follow(stream: SharedWatch): Promise<void> {
    const { interest, stop } = stream;
    const { client, conventions } = this.#cluster;
    const options = {
      namespace: interest.namespace,
      labelSelector: interest.membersOnly ? `${conventions.owner.group}/name` : undefined,
      metadataOnly: true,
      signal: stop.signal,
      onRetry: this.#onError,
    };
    for (let failures = 1; !stop.signal.aborted; failures++) {
      try {
        const served = await client.discovery.findAnyVersion(interest, options);
        if (served) {
          for await (const event of client.watch(served, options)) {
            if (event.type !== "Listed") failures = 1;
            this.#onEvent(stream, event);
          }
        }
      } catch (error) {
        if (stop.signal.aborted) return;
        if (hasCode(error, "Forbidden") && !this.#narrow.has(groupKindOf(interest))) {
          this.#narrow.add(groupKindOf(interest));
          for (const holder of [...stream.holders]) holder.rejoin();
        } else if (failures === 1) this.#onError(error);
      }
      await sleep(delayAfter(failures), stop.signal).catch(() => undefined);
    }
  }
}
