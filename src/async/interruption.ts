// Cancels a call when any of several AbortSignals fires.
import { abortError, type KeelsonError } from "../objects/errors.js";

/** A list, because AbortSignal.any leaks on long-lived signals. */
export type Signals = readonly (AbortSignal | undefined)[];

type Listener = (error: KeelsonError) => void;

// Thousands of requests may share a signal, and Node warns of a leak past ten listeners.
const listeners = new WeakMap<AbortSignal, Set<Listener>>();

function listenersOf(signal: AbortSignal): Set<Listener> {
  let set = listeners.get(signal);
  if (!set) {
    listeners.set(signal, (set = new Set()));
    signal.addEventListener("abort", notify, { once: true });
  }
  return set;
}

function notify(this: AbortSignal): void {
  for (const listener of listenersOf(this)) listener(abortError(this));
}

export function interruptionOf(signals: Signals): KeelsonError | undefined {
  const fired = signals.find((signal) => signal?.aborted);
  return fired && abortError(fired);
}

export function throwIfInterrupted(signals: Signals): void {
  const error = interruptionOf(signals);
  if (error) throw error;
}

/** Calls `listener` when a signal fires, or at once if one has. Returns an unsubscribe function. */
export function onInterruption(signals: Signals, listener: Listener): () => void {
  const error = interruptionOf(signals);
  if (error) listener(error);
  const sets = error ? [] : signals.filter((signal) => signal !== undefined).map(listenersOf);
  for (const set of sets) set.add(listener);
  return () => {
    for (const set of sets) set.delete(listener);
  };
}

/** Settles as `work` does, or rejects as soon as a signal fires. */
export function interruptible<T>(work: Promise<T>, signals: Signals): Promise<T> {
  let stopListening: () => void;
  return new Promise<T>((resolve, reject) => {
    stopListening = onInterruption(signals, reject);
    work.then(resolve, reject);
  }).finally(() => stopListening());
}
