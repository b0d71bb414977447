// Caches lists of Pods and Events during a wait, and keeps them current by watches, as an informer
// does.
import { Memo } from "../../async/memo.js";
import type { KubeClient } from "../../client/kube-client.js";
import type { SelectOptions } from "../../client/rest/request-options.js";
import type { KubeObject } from "../../objects/kube-object.js";

export type ListedKind = "Pod" | "Event";

interface Watched {
  objects: Map<string | undefined, KubeObject>;
  listed: Promise<void>;
  stop: AbortController;
}

export class ListCache {
  readonly #watches = new Memo<Watched>();
  readonly #used = new Set<string>();

  constructor(private readonly client: KubeClient) {}

  /** Empty if the list is forbidden. `signal` ends the watch. */
  async read(kind: ListedKind, scope: SelectOptions, signal: AbortSignal): Promise<KubeObject[]> {
    const key = JSON.stringify([kind, scope]);
    const watched = this.#watches.once(key, () => this.#start(kind, scope, signal));
    this.#used.add(key);
    await watched.listed;
    return [...watched.objects.values()];
  }

  /** Ends the watches that nothing has read since the last call. */
  dropUnused(): void {
    for (const [key, { stop }] of this.#watches) {
      if (this.#used.has(key)) continue;
      stop.abort();
      this.#watches.delete(key);
    }
    this.#used.clear();
  }

  #start(kind: ListedKind, scope: SelectOptions, lifetime: AbortSignal): Watched {
    const objects: Watched["objects"] = new Map();
    const stop = new AbortController();
    const signal = AbortSignal.any([lifetime, stop.signal]);
    const listed = new Promise<void>((resolve) => {
      const options = { ...scope, signal, onRetry: () => resolve() };
      const watch = async (): Promise<void> => {
        for await (const event of this.client.watch(kind, options)) {
          if (event.type === "Listed") objects.clear();
          for (const object of event.type === "Listed" ? event.objects : [event.object]) {
            if (event.type === "Deleted") objects.delete(object.metadata.uid);
            else objects.set(object.metadata.uid, object as KubeObject);
          }
          resolve();
        }
      };
      watch().then(resolve, () => resolve());
    });
    return { objects, listed, stop };
  }
}
