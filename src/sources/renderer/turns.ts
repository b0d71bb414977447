// Shares a number of places among tenants, who take turns.
import { onInterruption, throwIfInterrupted } from "../../async/interruption.js";

/** Work without a tenant is the user's own. */
type Tenant = string | undefined;

/** A tenant never holds the last place as well, so its slow work alone holds up no other tenant. */
export class Turns {
  /** The tenant that has waited longest for a turn comes first. */
  readonly #waiting = new Map<Tenant, Set<() => void>>();
  readonly #running: Tenant[] = [];

  constructor(private readonly places: number) {}

  async take<T>(tenant: Tenant, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    throwIfInterrupted([signal]);
    await new Promise<void>((resolve, reject) => {
      const queue = this.#waiting.get(tenant) ?? new Set();
      const start = (): void => {
        stopListening();
        resolve();
      };
      const stopListening = onInterruption([signal], (error) => {
        queue.delete(start);
        reject(error);
      });
      this.#waiting.set(tenant, queue.add(start));
      this.#admit();
    });
    try {
      return await work();
    } finally {
      this.#running.splice(this.#running.indexOf(tenant), 1);
      this.#sendToBack(tenant);
      this.#admit();
    }
  }

  #admit(): void {
    for (const [tenant, queue] of [...this.#waiting]) {
      const [start] = queue;
      if (!start) this.#waiting.delete(tenant);
      if (!start || !this.#hasPlaceFor(tenant)) continue;
      queue.delete(start);
      this.#running.push(tenant);
      this.#sendToBack(tenant);
      start();
    }
  }

  #hasPlaceFor(tenant: Tenant): boolean {
    const held = this.#running.filter((it) => it !== undefined && it === tenant).length;
    return this.#running.length < this.places && held < Math.max(1, this.places - 1);
  }

  #sendToBack(tenant: Tenant): void {
    const queue = this.#waiting.get(tenant);
    this.#waiting.delete(tenant);
    if (queue?.size) this.#waiting.set(tenant, queue);
  }
}
