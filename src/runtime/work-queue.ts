// A deduplicating work queue with per-key backoff, delays, urgent keys, and round-robin between groups.
import { longestDuration } from "../objects/duration.js";
import { delayAfter, type Backoff } from "./backoff.js";

/** How a {@link WorkQueue} shares out work. */
export interface WorkQueueOptions {
  /** How long a key waits after it failed. */
  backoff?: Backoff;
  /** The group of a key, such as its cluster. Groups take turns. By default there is one. */
  groupOf?(this: void, key: string): string;
  /** How many keys of one group may be in work at once. By default any number. */
  concurrencyPerGroup?: number;
  /**
   * Limits the keys in work for all the groups of a tenant together. A key without one has no limit.
   * @internal
   */
  tenants?: { of(key: string): string | undefined; concurrency: number };
}

/** Asks for another reconcile. */
export interface Requeue {
  /** In how many milliseconds. For 0 or less, in a second. */
  requeueAfter: number;
}

/** When a key is due. */
export interface EnqueueOptions {
  /** In how many milliseconds. By default now, even during its back-off. */
  after?: number;
  /** Once due, it goes ahead of the other keys, which still get one turn in four. */
  urgent?: boolean;
}

/** A key that is being worked on. Call one of its methods; later calls do nothing. */
export interface Work {
  /** What to work on. */
  readonly key: string;
  /** Ends the work and resets the key's back-off. With `requeue`, it comes again. */
  finish(this: void, requeue?: Requeue | void): void;
  /** Ends the work, and has the key come again after its back-off. */
  retry(this: void): void;
}

interface Group {
  readonly name: string;
  readonly waiting: Record<Lane, Set<string>>;
  working: number;
}

interface Tenant {
  working: number;
  /** The groups whose turn came while it had no room. */
  readonly passed: Set<Group>;
}

const lanes = ["urgent", "routine"] as const;
type Lane = (typeof lanes)[number];

const mostUrgentInARow = 3;
/** A time that has passed, as `expiry - Date.now()` may give, must not make a hot loop. */
const overdueDelay = 1000;

/**
 * Keys that need work. A key that is added many times comes out once, and never while it is in
 * work; if it was added meanwhile, it comes out again afterwards.
 */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #groups = new Map<string, Group>();
  /** Those with a key in work. */
  readonly #tenants = new Map<string | undefined, Tenant>();
  /** The groups that have a key ready, in round-robin order. */
  readonly #turns = { urgent: new Set<Group>(), routine: new Set<Group>() };
  readonly #waiting = new Map<string, Group>();
  /** The keys that were added as urgent, and have not been taken since. */
  readonly #urgent = new Set<string>();
  #urgentInARow = 0;
  /** Each key in work, and whether it has been added since. */
  readonly #working = new Map<string, boolean>();
  readonly #failures = new Map<string, number>();
  /** The timers of requeues and retries. Taking a key cancels its timer. */
  readonly #requeues = new Map<string, NodeJS.Timeout>();
  readonly #delayed = new Map<string, { due: number; timer: NodeJS.Timeout }>();
  readonly #takers: ((work: Work | undefined) => void)[] = [];
  #closed = false;

  /** Makes an empty queue. */
  constructor(options: WorkQueueOptions = {}) {
    this.#options = options;
  }

  /** How many keys are due and not yet taken. */
  get depth(): number {
    return this.#waiting.size;
  }

  /** Adds a key. Of two delays the earlier holds. */
  add(key: string, { after = 0, urgent = false }: EnqueueOptions = {}): void {
    if (this.#closed) return;
    if (urgent) this.#urgent.add(key);
    if (after > 0) return this.#delay(key, after);
    if (this.#working.has(key)) return void this.#working.set(key, true);
    const group = this.#waiting.get(key) ?? this.#groupOf(key);
    this.#waiting.set(key, group);
    const lane = this.#urgent.has(key) ? "urgent" : "routine";
    if (lane === "urgent") group.waiting.routine.delete(key);
    group.waiting[lane].add(key);
    this.#offer(group);
  }

  /** Waits for the next key. Undefined once the queue is closed. */
  take(): Promise<Work | undefined> {
    if (this.#closed) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      this.#takers.push(resolve);
      this.#handOut();
    });
  }

  /** Drops what is waiting, and takes nothing more. */
  close(): void {
    this.#closed = true;
    for (const timer of this.#requeues.values()) clearTimeout(timer);
    for (const { timer } of this.#delayed.values()) clearTimeout(timer);
    this.#waiting.clear();
    for (const taker of this.#takers.splice(0)) taker(undefined);
  }

  #groupOf(key: string): Group {
    const name = this.#options.groupOf?.(key) ?? "";
    const waiting = { urgent: new Set<string>(), routine: new Set<string>() };
    const group = this.#groups.get(name) ?? { name, waiting, working: 0 };
    this.#groups.set(name, group);
    return group;
  }

  #delay(key: string, after: number): void {
    const due = performance.now() + after;
    const earlier = this.#delayed.get(key);
    if (earlier && earlier.due <= due) return;
    clearTimeout(earlier?.timer);
    this.#delayed.set(key, { due, timer: this.#addLater(key, after, this.#delayed) });
  }

  #addLater(key: string, after: number, timers: Map<string, unknown>): NodeJS.Timeout {
    const add = (): void => {
      timers.delete(key);
      this.add(key);
    };
    return setTimeout(add, Math.min(after, longestDuration));
  }

  #offer(group: Group): void {
    this.#updateTurns(group);
    // Deferred, so that a burst of changes to one key is worked on once.
    if (this.#takers.length > 0) queueMicrotask(() => this.#handOut());
  }

  /** A group that has a turn already keeps its place. */
  #updateTurns(group: Group): void {
    const { name, waiting, working } = group;
    const hasRoom = working < (this.#options.concurrencyPerGroup ?? Infinity);
    for (const lane of lanes) {
      if (hasRoom && waiting[lane].size > 0) this.#turns[lane].add(group);
      else this.#turns[lane].delete(group);
    }
    if (waiting.urgent.size + waiting.routine.size + working === 0) this.#groups.delete(name);
  }

  #handOut(): void {
    const { urgent, routine } = this.#turns;
    while (this.#takers.length > 0) {
      const isRoutineDue = routine.size > 0 && this.#urgentInARow >= mostUrgentInARow;
      const lane = urgent.size > 0 && !isRoutineDue ? "urgent" : "routine";
      const [group] = this.#turns[lane];
      const [key] = group?.waiting[lane] ?? [];
      if (!group || key === undefined) return;
      const tenant = this.#tenants.get(this.#options.tenants?.of(key));
      if (tenant && tenant.working >= (this.#options.tenants?.concurrency ?? Infinity)) {
        tenant.passed.add(group);
        this.#turns[lane].delete(group);
        continue;
      }
      this.#urgentInARow = lane === "urgent" ? this.#urgentInARow + 1 : 0;
      group.waiting[lane].delete(key);
      this.#takers.shift()?.(this.#begin(key, group));
      this.#turns[lane].delete(group);
      this.#updateTurns(group);
    }
  }

  #countForTenant(key: string, change: 1 | -1): void {
    const name = this.#options.tenants?.of(key);
    if (!name) return;
    const tenant = this.#tenants.get(name) ?? { working: 0, passed: new Set() };
    tenant.working += change;
    if (tenant.working > 0) this.#tenants.set(name, tenant);
    else this.#tenants.delete(name);
    for (const group of tenant.passed) this.#updateTurns(group);
    tenant.passed.clear();
  }

  #begin(key: string, group: Group): Work {
    group.working++;
    this.#countForTenant(key, 1);
    this.#waiting.delete(key);
    this.#urgent.delete(key);
    this.#working.set(key, false);
    clearTimeout(this.#requeues.get(key));
    this.#requeues.delete(key);
    let ended = false;
    return {
      key,
      finish: (requeue) => {
        if (ended) return;
        ended = true;
        this.#failures.delete(key);
        const after = requeue?.requeueAfter;
        this.#end(key, group, after === undefined || after > 0 ? after : overdueDelay);
      },
      retry: () => {
        if (ended) return;
        ended = true;
        const failures = (this.#failures.get(key) ?? 0) + 1;
        this.#failures.set(key, failures);
        this.#end(key, group, delayAfter(failures, this.#options.backoff));
      },
    };
  }

  #end(key: string, group: Group, requeueAfter: number | undefined): void {
    const addedMeanwhile = this.#working.get(key);
    this.#working.delete(key);
    group.working--;
    this.#countForTenant(key, -1);
    if (this.#closed) return;
    this.#offer(group);
    if (addedMeanwhile) this.add(key);
    else if (requeueAfter !== undefined) {
      this.#requeues.set(key, this.#addLater(key, requeueAfter, this.#requeues));
    }
  }
}
