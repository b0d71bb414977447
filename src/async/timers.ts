// Waits and deadlines that an AbortSignal can end.
import { setImmediate } from "node:timers/promises";
import { formatDuration } from "../objects/duration.js";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import { interruptible, onInterruption, type Signals } from "./interruption.js";

/** Resolves after a time, or rejects with the {@link KeelsonError} of the first signal to fire. */
export async function sleep(milliseconds: number, ...signals: Signals): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise<void>((resolve) => (timer = setTimeout(resolve, milliseconds)));
  await interruptible(elapsed, signals).finally(() => clearTimeout(timer));
}

/** Milliseconds of work after which signals and connections are served. */
const slice = 3;

/** For long work on the event loop. Gives a function to await after each small step. */
export function pacer(signal: AbortSignal | undefined): () => Promise<void> | undefined {
  let sliceEnd = performance.now() + slice;
  const pause = async (): Promise<void> => {
    await setImmediate();
    throwIfAborted(signal);
    sliceEnd = performance.now() + slice;
  };
  return () => (performance.now() < sliceEnd ? undefined : pause());
}

/** Runs `work` with a timeout, as Go's context.WithTimeout does. No listener stays on `signal`. */
export async function within<T>(
  milliseconds: number,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(timeoutError(milliseconds)), milliseconds);
  const stopListening = onInterruption([signal], (error) => limit.abort(error));
  try {
    return await work(limit.signal);
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

export function timeoutError(milliseconds: number): KeelsonError {
  return new KeelsonError("Timeout", `timed out after ${formatDuration(milliseconds)}`);
}
