// Indexes an informer's objects by a key, so that listing one group does not scan the cache.
import { onInterruption } from "../../async/interruption.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Informer, ObjectChange } from "../../runtime/informer.js";
import { keyOf } from "../../runtime/key.js";

export class GroupedCache<T extends ObjectHead> {
  readonly #groups = new Map<string, Map<string, T>>();
  readonly #groupOf: (object: T) => string | undefined;

  constructor(
    informer: Informer<T>,
    groupOf: (object: T) => string | undefined,
    signal: AbortSignal,
  ) {
    this.#groupOf = groupOf;
    for (const after of informer.list()) this.#update({ after });
    const unsubscribe = informer.subscribe((change) => this.#update(change));
    onInterruption([signal], unsubscribe);
  }

  list(group = ""): T[] {
    return [...(this.#groups.get(group)?.values() ?? [])];
  }

  count(group = ""): number {
    return this.#groups.get(group)?.size ?? 0;
  }

  #update({ before, after }: ObjectChange<T>): void {
    const [from, to] = [before && this.#groupOf(before), after && this.#groupOf(after)];
    if (before && from) {
      this.#groups.get(from)?.delete(keyOf(before));
      if (this.count(from) === 0) this.#groups.delete(from);
    }
    if (after && to) {
      this.#groups.set(to, (this.#groups.get(to) ?? new Map<string, T>()).set(keyOf(after), after));
    }
  }
}
