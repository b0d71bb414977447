// The context of one call of the engine: its client, deadline, bound on concurrency and events.
import { onInterruption } from "../async/interruption.js";
import { timeoutError } from "../async/timers.js";
import type { KubeClient } from "../client/kube-client.js";
import type { HealthChecker } from "../health/checks.js";
import { OutputMask } from "../masking/output-masking.js";
import type { OptionSyntax } from "../objects/advice.js";
import type { ChangeSet, RunEvent } from "../objects/change-set.js";
import { longestDuration, longestDurationText } from "../objects/duration.js";
import {
  abortError,
  invalidInput,
  KeelsonError,
  throwIfAborted,
  withChanges,
} from "../objects/errors.js";
import type { KubeObject } from "../objects/kube-object.js";
import { defaultConcurrency, defaultTimeout, type RunOptions } from "./options.js";
import type { Owner } from "./owner.js";

export interface RunContext {
  client: KubeClient;
  owner: Owner;
  healthChecker: HealthChecker;
  optionSyntax: OptionSyntax;
  /** A person looks at or deletes a set, which may be that of any operator. */
  anyOwner?: true;
  /** The namespace of objects that name none. */
  namespace: string;
}

/** Like Go's `context.Context`, a run is passed down to everything, and holds no results. */
export interface Run extends RunContext {
  nonBlocking: boolean;
  logs: boolean;
  /** Fires on the caller's signal, at the deadline, and on `halt`. */
  signal: AbortSignal;
  /** Fires a little after `signal`, so that a stopped run gets the answers to its last writes. */
  writeSignal: AbortSignal;
  emit: (event: RunEvent) => void;
  /** Takes the secret values that the run reads. Its events, its error and the server's warnings pass through it. */
  mask: OutputMask;
  /** In a diff, whether the user may not write the set, and so is not the one who will apply. */
  isReader?: () => Promise<boolean>;
  /** In a project, the objects that earlier sets will have written before this one is applied. */
  expected?: readonly KubeObject[];
  /** Stops everything at once, writes in flight included. */
  halt: (reason: KeelsonError) => void;
  /**
   * Maps items concurrently, within the bound. After a failure it starts no more, and it rejects
   * only once all that had started have ended, so that a failed run has no write in flight.
   */
  map: <T, R>(items: readonly T[], work: (item: T) => Promise<R>) => Promise<R[]>;
}

export type SetName = Omit<ChangeSet, "entries">;

const writeGracePeriod = 2000;

export const explainTimeout = 3000;

/** Every {@link KeelsonError} that this rejects with has `changes`. */
export async function withRun<T>(
  context: RunContext,
  options: RunOptions,
  set: SetName,
  body: (run: Run) => Promise<T>,
): Promise<T> {
  const { signal, timeout = defaultTimeout, concurrency = defaultConcurrency } = options;
  if (!(timeout > 0 && timeout <= longestDuration)) {
    throw invalidInput(`the timeout must be above zero and at most ${longestDurationText}`);
  }
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw invalidInput("the concurrency must be a whole number from 1");
  }
  const [reads, writes] = [new AbortController(), new AbortController()];
  const mask = new OutputMask(set.namespace ?? context.namespace);
  const run: Run = {
    ...context,
    client: context.client.maskingWarnings(mask.text),
    nonBlocking: options.nonBlocking ?? false,
    logs: options.logs ?? false,
    signal: reads.signal,
    writeSignal: writes.signal,
    emit: (event) => options.onEvent?.(mask.event(event)),
    mask,
    halt: (reason) => [reads, writes].forEach((it) => it.abort(reason)),
    map: (items, work) => mapConcurrently(items, work, concurrency, reads.signal),
  };
  let grace: NodeJS.Timeout | undefined;
  const stop = (reason: KeelsonError): void => {
    reads.abort(reason);
    grace ??= setTimeout(() => writes.abort(reason), writeGracePeriod);
  };
  const deadline = setTimeout(() => stop(timeoutError(timeout)), timeout);
  const stopListening = onInterruption([signal], stop);
  try {
    throwIfAborted(run.signal);
    return await body(run);
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    throw mask.error(withChanges(error, { ...set, entries: error.changes?.entries ?? [] }));
  } finally {
    clearTimeout(deadline);
    clearTimeout(grace);
    stopListening();
    run.halt(new KeelsonError("Aborted", "the run has ended"));
  }
}

/** Calls `body`, and adds to its result the warnings that it emitted. */
export async function withWarnings<T>(
  run: Run,
  body: (run: Run) => Promise<T>,
): Promise<T & { warnings: string[] }> {
  const warnings: string[] = [];
  const emit = (event: RunEvent): void => {
    if (event.type === "warning") warnings.push(event.message);
    run.emit(event);
  };
  return { ...(await body({ ...run, emit })), warnings };
}

export function hasTimedOut({ signal }: Pick<Run, "signal">): boolean {
  return signal.aborted && abortError(signal).code === "Timeout";
}

/** Reads that explain a failure are allowed briefly after the deadline. */
export function signalToExplain(run: Run): AbortSignal {
  return hasTimedOut(run) ? AbortSignal.timeout(explainTimeout) : run.signal;
}

async function mapConcurrently<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<R>,
  concurrency: number,
  signal: AbortSignal,
): Promise<R[]> {
  const results: R[] = [];
  const errors: unknown[] = [];
  const queue = items.entries();
  const worker = async (): Promise<void> => {
    for (const [index, item] of queue) {
      if (errors.length > 0) return;
      try {
        throwIfAborted(signal);
        results[index] = await work(item);
      } catch (error) {
        errors.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, items.length) }, worker));
  if (errors.length > 0) throw errors[0];
  return results;
}
