// Runs a reconcile function on a work queue's keys, with bounded concurrency and graceful shutdown.
import { onInterruption } from "../async/interruption.js";
import { ApiError } from "../client/api-error.js";
import { hasCode, KeelsonError } from "../objects/errors.js";
import type { ObjectHead } from "../objects/kube-object.js";
import type { Informer, ObjectChange } from "./informer.js";
import { SteppingDown } from "./leader-election.js";
import { keysFunctionOf, type WatchKeys } from "./watch-keys.js";
import {
  WorkQueue,
  type EnqueueOptions,
  type Requeue,
  type Work,
  type WorkQueueOptions,
} from "./work-queue.js";
import { Workers } from "./workers.js";

/** What one reconcile is given. */
export interface ReconcileContext {
  /** Fires when the controller stops and `shutdownGrace` has passed. */
  signal: AbortSignal;
  /**
   * Lets another key have this worker, as while waiting on a slow cluster. The key stays locked,
   * and still counts against its group's limit. At most four times `concurrency` reconciles are
   * in flight, with a worker or without.
   */
  yieldWorker(this: void): void;
}

/** What a {@link Controller} does, and how much of it at once. */
export interface ControllerOptions extends WorkQueueOptions {
  /**
   * Brings one key to its desired state. If it throws, it is tried again with back-off; after a
   * {@link KeelsonError} that is not `retryable`, only when the key is next enqueued. The
   * server's 409, for a write that lost a race, is always tried again.
   */
  reconcile(this: void, key: string, context: ReconcileContext): Promise<Requeue | void>;
  /** The most reconciles at once: by default 8. More than 4 run only while they do not slow each other. */
  concurrency?: number;
  /**
   * Called with what `reconcile` throws, and with an empty key for the errors of an informer that
   * `run` started and that has no `onError`. Must not throw.
   */
  onError?(this: void, error: unknown, key: string): void;
  /** Milliseconds that running reconciles get to finish on shutdown. By default 10 seconds. */
  shutdownGrace?: number;
}

type Startable = Pick<Informer, "isStarted" | "start" | "reportErrorsByDefault">;

/** Reconciles keys as watches and other sources name them, never one key twice at once. */
export class Controller {
  readonly #options: ControllerOptions;
  readonly #queue: WorkQueue;
  readonly #subscriptions: (() => void)[] = [];
  readonly #informers: Startable[] = [];
  #signal: AbortSignal | undefined;
  /** Each reconcile has its own signal, so that listeners do not pile up on a long-lived one. */
  readonly #running = new Map<AbortController, Promise<void>>();

  /** Makes a controller. Keys wait until it is run. */
  constructor(options: ControllerOptions) {
    for (const name of ["concurrency", "concurrencyPerGroup"] as const) {
      if (!((options[name] ?? 1) >= 1)) {
        throw new KeelsonError("InvalidInput", `a controller's ${name} must be at least 1`);
      }
    }
    this.#options = options;
    this.#queue = new WorkQueue(options);
  }

  /** How many keys are due and wait for a worker. */
  get depth(): number {
    return this.#queue.depth;
  }

  /** @internal */
  get inFlight(): number {
    return this.#running.size;
  }

  /**
   * Enqueues keys for what an informer holds, and for each change that it sees. An informer that
   * has not been started by then is started by `run`.
   *
   * @param keys - The keys that a change affects. By default the object's own.
   */
  watch<T extends ObjectHead, Owner extends ObjectHead = ObjectHead>(
    informer: Informer<T>,
    keys?: WatchKeys<T, Owner>,
  ): void {
    const keysOf = keysFunctionOf(keys);
    if (typeof keys === "object" && "ownedBy" in keys) this.#need(keys.ownedBy);
    this.#need(informer);
    const enqueue = (change: ObjectChange<T>): void => {
      for (const key of keysOf(change)) this.enqueue(key);
    };
    if (informer.isStarted) for (const after of informer.list()) enqueue({ after });
    this.#subscriptions.push(informer.subscribe(enqueue));
  }

  /** Asks for a reconcile: now, even during back-off, or `after` milliseconds. */
  enqueue(key: string, options?: EnqueueOptions): void {
    this.#queue.add(key, options);
  }

  /**
   * Reconciles until the signal fires, and resolves once the last reconcile has ended. They get no
   * grace if the signal is {@link runAsLeader}'s and the Lease is lost. A controller runs once.
   * Nothing is reconciled until the informers that it starts have filled their caches.
   */
  async run(signal: AbortSignal): Promise<void> {
    const { concurrency = 8, shutdownGrace = 10_000 } = this.#options;
    const workers = new Workers(concurrency);
    onInterruption([signal], () => this.#queue.close());
    this.#signal = signal;
    await Promise.all(this.#informers.map((informer) => this.#fill(informer, signal)));
    for (let work; (work = await this.#queue.take());) {
      this.#start(work, workers);
      await workers.untilFree(signal);
    }
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    await this.#drain(shutdownGrace, signal.reason);
  }

  #need(informer: Startable): void {
    if (this.#signal) void this.#fill(informer, this.#signal).catch(() => undefined);
    else this.#informers.push(informer);
  }

  /** Whoever started an informer has decided whether to wait for it. */
  async #fill(informer: Startable, signal: AbortSignal): Promise<void> {
    if (informer.isStarted) return;
    informer.reportErrorsByDefault((error) => this.#options.onError?.(error, ""));
    await informer.start(signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  }

  #start(work: Work, workers: Workers): void {
    const stop = new AbortController();
    const { yieldWorker, end } = workers.take();
    const ended = this.#reconcile(work, { signal: stop.signal, yieldWorker }).finally(() => {
      this.#running.delete(stop);
      end();
    });
    this.#running.set(stop, ended);
  }

  async #reconcile({ key, finish, retry }: Work, context: ReconcileContext): Promise<void> {
    try {
      finish(await this.#options.reconcile(key, context));
    } catch (error) {
      if (isTerminal(error)) finish();
      else retry();
      if (!context.signal.aborted) this.#options.onError?.(error, key);
    }
  }

  async #drain(grace: number, why: unknown): Promise<void> {
    const reason = new KeelsonError("Aborted", "the controller is stopping");
    const abortAll = (): void => this.#running.forEach((_, stop) => stop.abort(reason));
    const timer = setTimeout(abortAll, hasCode(why, "Locked") ? 0 : grace);
    const unlink = why instanceof SteppingDown ? onInterruption([why.lost], abortAll) : undefined;
    await Promise.allSettled(this.#running.values());
    clearTimeout(timer);
    unlink?.();
  }
}

/** A 409 is retried, since the winning write, such as to a status, may enqueue nothing. */
function isTerminal(error: unknown): boolean {
  if (error instanceof ApiError && error.status === 409) return false;
  return error instanceof KeelsonError && !error.retryable;
}
