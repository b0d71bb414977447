// A deduplicating work queue with per-key backoff, delays, and round-robin between groups.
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
}

/** Asks for another reconcile. */
export interface Requeue {
  /** In how many milliseconds. */
  requeueAfter: number;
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
  readonly waiting: Set<string>;
  working: number;
}

/**
 * Keys that need work. A key that is added many times comes out once, and never while it is in
 * work; if it was added meanwhile, it comes out again afterwards.
 */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #groups = new Map<string, Group>();
  /** The groups that have a key ready, in round-robin order. */
  readonly #turns = new Set<Group>();
  readonly #waiting = new Set<string>();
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

  /** Adds a key: now, even during its back-off, or `after` milliseconds. Of two delays the earlier holds. */
  add(key: string, { after = 0 }: { after?: number } = {}): void {
    if (this.#closed) return;
    if (after > 0) return this.#delay(key, after);
    if (this.#working.has(key)) return void this.#working.set(key, true);
    if (this.#waiting.has(key)) return;
    const name = this.#options.groupOf?.(key) ?? "";
    const group = this.#groups.get(name) ?? { name, waiting: new Set(), working: 0 };
    this.#groups.set(name, group);
    this.#waiting.add(key);
    group.waiting.add(key);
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
    if (this.#hasTurn(group)) this.#turns.add(group);
    if (group.waiting.size + group.working === 0) this.#groups.delete(group.name);
    // Deferred, so that a burst of changes to one key is worked on once.
    if (this.#takers.length > 0) queueMicrotask(() => this.#handOut());
  }

  #hasTurn({ waiting, working }: Group): boolean {
    return waiting.size > 0 && working < (this.#options.concurrencyPerGroup ?? Infinity);
  }

  #handOut(): void {
    for (const group of this.#turns) {
      const [key] = group.waiting;
      const taker = key === undefined ? undefined : this.#takers.shift();
      if (key === undefined || !taker) return;
      taker(this.#begin(key, group));
      this.#turns.delete(group);
      if (this.#hasTurn(group)) this.#turns.add(group);
    }
  }

  #begin(key: string, group: Group): Work {
    group.waiting.delete(key);
    group.working++;
    this.#waiting.delete(key);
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
        this.#end(key, group, requeue?.requeueAfter);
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
    if (this.#closed) return;
    this.#offer(group);
    if (addedMeanwhile) this.add(key);
    else if (requeueAfter !== undefined) {
      this.#requeues.set(key, this.#addLater(key, requeueAfter, this.#requeues));
    }
  }
}
