import { onInterruption } from "../async/interruption.js";
import { timeoutError } from "../async/timers.js";
import type { KubeClient } from "../client/kube-client.js";
import type { HealthChecker } from "../health/checks.js";
import type { ChangeEntry, ChangeSet, RunEvent } from "../objects/change-set.js";
import { longestDuration } from "../objects/duration.js";
import { abortError, KeelsonError, throwIfAborted } from "../objects/errors.js";
import { idOf } from "../objects/identity.js";
import type { RunOptions } from "./options.js";
import type { Owner } from "./owner.js";

/** What the engine needs of a cluster. */
export interface RunContext {
  client: KubeClient;
  owner: Owner;
  healthChecker: HealthChecker;
  /** The namespace of whatever names none. */
  namespace: string;
}

/** How long a write that is under way may take to finish once the run is told to stop. */
const writeGrace = 2000;
const explainTime = 3000;

/** One call of the engine: its deadline, its bound on concurrency, and the record of what it did. */
export class Run {
  readonly client: KubeClient;
  readonly owner: Owner;
  /** `status` replaces it, once it has read the checks that the set was applied with. */
  healthChecker: HealthChecker;
  readonly nonBlocking: boolean;
  readonly logs: boolean;
  readonly emit: (event: RunEvent) => void;
  readonly #concurrency: number;
  readonly #entries = new Map<string, ChangeEntry | undefined>();
  readonly #stop = new AbortController();
  readonly #stopWrites = new AbortController();
  readonly #heading: Omit<ChangeSet, "entries">;

  /** Fires on the caller's signal, at the deadline, and on {@link halt}. */
  readonly signal: AbortSignal = this.#stop.signal;
  /** Fires a little later, so that a stopped run knows what became of its last writes. */
  readonly writeSignal: AbortSignal = this.#stopWrites.signal;

  private constructor(
    context: RunContext,
    options: RunOptions,
    heading: Omit<ChangeSet, "entries">,
  ) {
    this.client = context.client;
    this.owner = context.owner;
    this.healthChecker = context.healthChecker;
    this.nonBlocking = options.nonBlocking ?? false;
    this.logs = options.logs ?? false;
    this.emit = options.onEvent ?? (() => {});
    this.#concurrency = options.concurrency ?? 128;
    this.#heading = heading;
  }

  /** Runs `body`. A {@link KeelsonError} that ends it is given the changes made so far. */
  static async perform<T>(
    context: RunContext,
    options: RunOptions,
    heading: Omit<ChangeSet, "entries">,
    body: (run: Run) => Promise<T>,
  ): Promise<T> {
    const { signal, timeout = 300_000 } = options;
    const run = new Run(context, options, heading);
    if (!(timeout > 0 && timeout <= longestDuration)) {
      throw new KeelsonError("InvalidInput", "the timeout must be above zero and at most 596h");
    }
    if (!Number.isInteger(run.#concurrency) || run.#concurrency < 1) {
      throw new KeelsonError("InvalidInput", "the concurrency must be a whole number from 1");
    }

    let grace: NodeJS.Timeout | undefined;
    const stop = (reason: KeelsonError): void => {
      run.#stop.abort(reason);
      grace ??= setTimeout(() => run.#stopWrites.abort(reason), writeGrace);
    };
    const deadline = setTimeout(() => stop(timeoutError(timeout)), timeout);
    const stopListening = onInterruption([signal], stop);

    try {
      throwIfAborted(run.signal);
      return await body(run);
    } catch (error) {
      if (!(error instanceof KeelsonError) || error.changes) throw error;
      const { code, message, object, retryable } = error;
      const changes = run.changes();
      throw new KeelsonError(code, message, { object, retryable, changes, cause: error });
    } finally {
      clearTimeout(deadline);
      clearTimeout(grace);
      stopListening();
      run.halt(new KeelsonError("Aborted", "the run has ended"));
    }
  }

  /** Stops everything at once, writes under way included. */
  halt(reason: KeelsonError): void {
    this.#stop.abort(reason);
    this.#stopWrites.abort(reason);
  }

  /** Whether it was the deadline that stopped the run. */
  get timedOut(): boolean {
    return this.signal.aborted && abortError(this.signal).code === "Timeout";
  }

  /** The signal for reads that explain a failure, which matter most once the run's time is up. */
  signalToExplain(): AbortSignal {
    return this.timedOut ? AbortSignal.timeout(explainTime) : this.signal;
  }

  /**
   * Maps items concurrently, within the bound. After a failure it starts no more, and it rejects
   * only once all that had started is over, so that nothing of a failed run is still writing.
   */
  async map<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
    const results: R[] = [];
    const errors: unknown[] = [];
    const queue = items.entries();
    const worker = async (): Promise<void> => {
      for (const [index, item] of queue) {
        if (errors.length > 0) return;
        try {
          throwIfAborted(this.signal);
          results[index] = await work(item);
        } catch (error) {
          errors.push(error);
        }
      }
    };
    await Promise.all(Array.from({ length: Math.min(this.#concurrency, items.length) }, worker));
    if (errors.length > 0) throw errors[0];
    return results;
  }

  /** Settles an object's action. */
  record(entry: ChangeEntry): void {
    this.#entries.set(idOf(entry), entry);
    this.emit({ type: "change", entry });
  }

  /** Adds what was learnt later to an object's entry. */
  amend(id: string, details: Partial<ChangeEntry>): void {
    const entry = this.#entries.get(id);
    if (entry) this.#entries.set(id, { ...entry, ...details });
  }

  /** Fixes the order of entries, which would otherwise be that of the server's answers. */
  expect(ids: readonly string[]): void {
    for (const id of ids) this.#entries.set(id, this.#entries.get(id));
  }

  changes(): ChangeSet {
    const entries = [...this.#entries.values()].filter((entry) => entry !== undefined);
    return { ...this.#heading, entries };
  }
}
