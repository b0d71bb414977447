// Waits and deadlines that an AbortSignal can end.
import { formatDuration } from "../objects/duration.js";
import { KeelsonError } from "../objects/errors.js";
import { interruptible, onInterruption, type Signals } from "./interruption.js";

/** Resolves after a time, or rejects with the {@link KeelsonError} of the first signal to fire. */
export async function sleep(milliseconds: number, ...signals: Signals): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise<void>((resolve) => (timer = setTimeout(resolve, milliseconds)));
  await interruptible(elapsed, signals).finally(() => clearTimeout(timer));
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
