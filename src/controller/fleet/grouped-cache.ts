import { onInterruption } from "../../async/interruption.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Informer, ObjectChange } from "../../runtime/informer.js";
import { keyOf } from "../../runtime/key.js";

/** An informer's objects by group, so that reading one group does not cost the whole cache. */
export class GroupedCache<T extends ObjectHead> {
  readonly #groups = new Map<string, Map<string, T>>();
  readonly #groupOf: (object: T) => string | undefined;

  constructor(
    informer: Informer<T>,
    groupOf: (object: T) => string | undefined,
    signal: AbortSignal,
  ) {
    this.#groupOf = groupOf;
    for (const after of informer.list()) this.#take({ after });
    onInterruption(
      [signal],
      informer.subscribe((change) => this.#take(change)),
    );
  }

  list(group = ""): T[] {
    return [...(this.#groups.get(group)?.values() ?? [])];
  }

  count(group = ""): number {
    return this.#groups.get(group)?.size ?? 0;
  }

  #take({ before, after }: ObjectChange<T>): void {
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
