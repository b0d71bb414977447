// Polls each repository once an interval, however many Manifests and Fleets follow it.
import { backoff } from "../async/backoff.js";
import { interruptible, onInterruption } from "../async/interruption.js";
import { pacer } from "../async/timers.js";
import { messageOf } from "../objects/errors.js";
import type { Follower, PollRequest } from "../sources/source.js";

interface Subscriber {
  /** The resource's UID. */
  id: string;
  namespace: string;
  /** Changes when the resource must see a poll that started after the change. */
  mark: string;
  interval: number;
  /** False once the resource is gone, or may no longer follow what it asked for. */
  isCurrent(): boolean;
  requeue(): void;
}

interface Subscription extends Subscriber, PollRequest<unknown, unknown> {
  /** What it picked from the last poll. Absent while it waits for its first. */
  outcome?: Outcome;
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
    return async <T, R>(request: PollRequest<T, R>, signal: AbortSignal): Promise<R> => {
      const { key } = request;
      const poll = this.#polls.get(key) ?? new Poll(this.signal, () => this.#polls.delete(key));
      this.#polls.set(key, poll);
      const subscribing = poll.subscribe({ ...subscriber, ...request });
      const outcome = await interruptible(subscribing, [signal]);
      if ("error" in outcome) throw outcome.error;
      return outcome.result as R;
    };
  }
}

/**
 * It keeps only what each subscriber has picked. So a long list of refs takes no memory, and nobody
 * is given a result from before they asked, which could be older than what they have applied.
 */
class Poll {
  readonly #subscriptions = new Map<string, Subscription>();
  #startedAt = 0;
  #running: Promise<void> | undefined;
  /** The poll that starts when the running one ends. */
  #queued: Promise<void> | undefined;
  #failures = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly signal: AbortSignal,
    private readonly onIdle: () => void,
  ) {}

  async subscribe(subscription: Subscription): Promise<Outcome> {
    const known = this.#subscriptions.get(subscription.id);
    if (known?.mark === subscription.mark && known.outcome) return known.outcome;
    this.#subscriptions.set(subscription.id, subscription);
    this.#failures = 0;
    await this.#next();
    // A later call for the same resource has taken its place, after this one was given up.
    return subscription.outcome ?? { error: undefined };
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #next(): Promise<void> {
    if (!this.#running) return this.#start();
    return (this.#queued ??= this.#running.then(() => {
      this.#queued = undefined;
      return this.#running ?? this.#start();
    }));
  }

  #start(): Promise<void> {
    clearTimeout(this.#timer);
    this.#startedAt = Date.now();
    return (this.#running = this.#run([...this.#subscriptions.values()]).finally(() => {
      this.#running = undefined;
      this.#schedule();
    }));
  }

  async #run(all: Subscription[]): Promise<void> {
    // A poll that several namespaces share must not wait behind the slow hosts of one of them.
    const tenant = [...new Set(all.map((it) => it.namespace))].sort().join();
    const read = await outcomeOf(() => all.at(-1)?.read(this.signal, tenant));
    const picked = new Map<string, Outcome>();
    const pause = pacer(undefined);
    for (const subscription of all) {
      const { wanted, outcome: before } = subscription;
      const outcome =
        picked.get(wanted) ??
        ("error" in read ? read : await outcomeOf(() => subscription.pick(read.result)));
      picked.set(wanted, (subscription.outcome = outcome));
      if (before && textOf(before) !== textOf(outcome)) subscription.requeue();
      await pause();
    }
    // A missing branch counts too: whoever made the Manifest may be about to push it.
    this.#failures = [...picked.values()].some((it) => "error" in it) ? this.#failures + 1 : 0;
  }

  #schedule(): void {
    if (this.signal.aborted) return;
    const all = [...this.#subscriptions.values()];
    const interval = all.reduce((least, it) => Math.min(least, it.interval), Infinity);
    const delay = this.#failures > 0 ? backoff(firstRetry, this.#failures - 1, interval) : interval;
    const left = Math.max(0, this.#startedAt + delay - Date.now());
    this.#timer = setTimeout(() => this.#onDue(), left);
  }

  #onDue(): void {
    for (const [id, subscription] of this.#subscriptions)
      if (!subscription.isCurrent()) this.#subscriptions.delete(id);
    if (this.#subscriptions.size > 0) void this.#start();
    else this.onIdle();
  }
}

async function outcomeOf(work: () => unknown): Promise<Outcome> {
  try {
    return { result: await work() };
  } catch (error) {
    return { error };
  }
}

function textOf(outcome: Outcome): string {
  return "error" in outcome ? messageOf(outcome.error) : JSON.stringify(outcome.result);
}
