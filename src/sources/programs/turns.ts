// Shares a number of places among tenants, who take turns.
import { onInterruption, throwIfInterrupted } from "../../async/interruption.js";
import { KeelsonError } from "../../objects/errors.js";

/** Work without a tenant is the user's own. */
type Tenant = string | undefined;

/** Ends a wait: with its turn, or with an error. */
type Waiter = (error?: KeelsonError) => void;

interface Turn {
  tenant: Tenant;
  isSlow: boolean;
}

/** Milliseconds after which a turn is slow. */
const slowAfter = 5000;
/** Whoever waits holds one of the controller's workers, which other tenants need too. */
const mostBehindSlow = 8;

/** A tenant never holds all places, so its slow work alone holds up no other tenant. */
export class Turns {
  /** The tenant that has waited longest for a turn comes first. */
  readonly #waiting = new Map<Tenant, Set<Waiter>>();
  readonly #running = new Set<Turn>();

  constructor(
    private readonly places: number,
    private readonly placesPerTenant = Math.max(1, places - 1),
  ) {}

  /** Rejects with a retryable error if too much of the tenant's work waits behind a slow turn. */
  async take<T>(tenant: Tenant, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    throwIfInterrupted([signal]);
    const turn = { tenant, isSlow: false };
    await new Promise<void>((resolve, reject) => {
      const queue = this.#waiting.get(tenant) ?? new Set();
      const waiter: Waiter = (error) => {
        stopListening();
        queue.delete(waiter);
        if (error) return reject(error);
        this.#running.add(turn);
        resolve();
      };
      const stopListening = onInterruption([signal], waiter);
      this.#waiting.set(tenant, queue.add(waiter));
      this.#admit();
      this.#turnAway(tenant);
    });
    const timer = setTimeout(() => {
      turn.isSlow = true;
      this.#turnAway(tenant);
    }, slowAfter);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
      this.#running.delete(turn);
      this.#sendToBack(tenant);
      this.#admit();
    }
  }

  #admit(): void {
    for (const [tenant, [first]] of [...this.#waiting]) {
      if (!first) this.#waiting.delete(tenant);
      if (!first || !this.#hasPlaceFor(tenant)) continue;
      first();
      this.#sendToBack(tenant);
    }
  }

  #turnAway(tenant: Tenant): void {
    if (!this.#turnsOf(tenant).some(({ isSlow }) => isSlow)) return;
    const message = `other sources of ${tenant} are slow, and too many wait for them; this one is tried again later`;
    for (const waiter of [...(this.#waiting.get(tenant) ?? [])].slice(mostBehindSlow)) {
      waiter(new KeelsonError("Unavailable", message));
    }
  }

  #hasPlaceFor(tenant: Tenant): boolean {
    const held = this.#turnsOf(tenant).length;
    return this.#running.size < this.places && held < this.placesPerTenant;
  }

  #turnsOf(tenant: Tenant): Turn[] {
    return [...this.#running].filter((it) => tenant !== undefined && it.tenant === tenant);
  }

  #sendToBack(tenant: Tenant): void {
    const queue = this.#waiting.get(tenant);
    this.#waiting.delete(tenant);
    if (queue?.size) this.#waiting.set(tenant, queue);
  }
}
