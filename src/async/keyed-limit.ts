// Limits how many tasks of each key run at once, so that a slow key holds up no other.
import pLimit, { type LimitFunction } from "p-limit";

export class KeyedLimit {
  readonly #concurrency: number;
  /** Those with a task. */
  readonly #limits = new Map<string, { limit: LimitFunction; tasks: number }>();

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
  }

  run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const shared = this.#limits.get(key) ?? { limit: pLimit(this.#concurrency), tasks: 0 };
    this.#limits.set(key, shared);
    shared.tasks++;
    return shared.limit(task).finally(() => --shared.tasks || this.#limits.delete(key));
  }
}
