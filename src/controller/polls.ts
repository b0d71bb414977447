// Polls each repository once an interval, however many Manifests and Fleets follow it.
import { backoff } from "../async/backoff.js";
import { interruptible, onInterruption } from "../async/interruption.js";
import type { Work } from "../async/shared-tasks.js";
import { messageOf } from "../objects/errors.js";
import type { Follower } from "../sources/source.js";

export interface Subscriber {
  /** The resource's UID. */
  id: string;
  /** Changes when the resource must see a poll that started after the change. */
  mark: string;
  /** Whether its status is about this `mark` already, as after a restart. */
  isObserved: boolean;
  interval: number;
  /** False once the resource is gone, or may no longer follow what it asked for. */
  isCurrent(): boolean;
  requeue(): void;
}

interface Subscription extends Subscriber {
  pick(result: unknown): unknown;
  /** What it was last given. Absent while it waits for a poll. */
  seen?: string;
}

type Outcome = { result: unknown } | { error: unknown };

const firstRetry = 5000;

export class Polls {
  readonly #polls = new Map<string, Poll>();

  /** No poll runs after the signal has fired. */
  constructor(private readonly signal: AbortSignal) {
    onInterruption([signal], () => this.#polls.forEach((poll) => poll.stop()));
  }

  for(subscriber: Subscriber): Follower["poll"] {
    return async <T, R>(key: string, read: Work<T>, pick: (it: T) => R, signal: AbortSignal) => {
      const poll =
        this.#polls.get(key) ??
        new Poll(
          () => read(this.signal),
          () => this.#polls.get(key) === poll && this.#polls.delete(key),
        );
      this.#polls.set(key, poll);
      const subscription: Subscription = { ...subscriber, pick: (it) => pick(it as T) };
      const outcome = await interruptible(poll.subscribe(subscription), [signal, this.signal]);
      if ("error" in outcome) throw outcome.error;
      return pick(outcome.result as T);
    };
  }
}

class Poll {
  readonly #subscriptions = new Map<string, Subscription>();
  #last: { outcome: Outcome; startedAt: number } | undefined;
  #running: Promise<Outcome> | undefined;
  /** The poll that starts when the running one ends, for all who need a later one than that. */
  #queued: Promise<Outcome> | undefined;
  #failures = 0;
  #timer: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(
    private readonly read: () => Promise<unknown>,
    private readonly onIdle: () => void,
  ) {}

  async subscribe(subscription: Subscription): Promise<Outcome> {
    const { id, mark, isObserved } = subscription;
    const known = this.#subscriptions.get(id);
    const needsNew = known ? known.mark !== mark || known.seen === undefined : !isObserved;
    this.#subscriptions.set(id, subscription);
    if (needsNew) this.#failures = 0;
    const outcome = needsNew
      ? await this.#next()
      : (this.#last?.outcome ?? (await (this.#running ?? this.#run())));
    subscription.seen = viewOf(subscription, outcome).text;
    this.#schedule();
    return outcome;
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  #next(): Promise<Outcome> {
    if (!this.#running) return this.#run();
    return (this.#queued ??= this.#running.then(() => {
      this.#queued = undefined;
      return this.#running ?? this.#run();
    }));
  }

  #run(): Promise<Outcome> {
    clearTimeout(this.#timer);
    const startedAt = Date.now();
    const settle = (outcome: Outcome): Outcome => {
      [this.#last, this.#running] = [{ outcome, startedAt }, undefined];
      this.#failures = this.#hasFailed() ? this.#failures + 1 : 0;
      for (const subscription of this.#subscriptions.values()) {
        if (subscription.seen === undefined) continue;
        const { text } = viewOf(subscription, outcome);
        if (text !== subscription.seen) subscription.requeue();
        subscription.seen = text;
      }
      this.#schedule();
      return outcome;
    };
    return (this.#running = this.read().then(
      (result) => settle({ result }),
      (error: unknown) => settle({ error }),
    ));
  }

  /** A missing branch counts too: whoever made the Manifest may be about to push it. */
  #hasFailed(): boolean {
    const { outcome = { error: undefined } } = this.#last ?? {};
    return [...this.#subscriptions.values()].some((it) => viewOf(it, outcome).hasFailed);
  }

  #schedule(): void {
    if (this.#isStopped || this.#running || !this.#last) return;
    const all = [...this.#subscriptions.values()];
    const interval = all.reduce((least, it) => Math.min(least, it.interval), Infinity);
    const delay = this.#failures > 0 ? backoff(firstRetry, this.#failures - 1, interval) : interval;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(
      () => this.#onDue(),
      Math.max(0, this.#last.startedAt + delay - Date.now()),
    );
  }

  #onDue(): void {
    for (const [id, subscription] of this.#subscriptions)
      if (!subscription.isCurrent()) this.#subscriptions.delete(id);
    if (this.#subscriptions.size > 0) void this.#run();
    else this.onIdle();
  }
}

/** What a subscriber makes of a poll. */
function viewOf(
  subscription: Subscription,
  outcome: Outcome,
): { text: string; hasFailed: boolean } {
  try {
    if ("error" in outcome) throw outcome.error;
    return { text: JSON.stringify(subscription.pick(outcome.result)), hasFailed: false };
  } catch (error) {
    return { text: messageOf(error), hasFailed: true };
  }
}
