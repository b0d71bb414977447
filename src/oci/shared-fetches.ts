import { interruptible } from "../async/interruption.js";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import { fetchMilliseconds } from "./limits.js";

interface Fetch<T> {
  result: Promise<T>;
  controller: AbortController;
  callers: number;
}

/** Fetches under way, by key. One caller's signal ends only its wait; the last one's, the fetch. */
export class SharedFetches<T> {
  readonly #running = new Map<string, Fetch<T>>();

  async join(
    key: string,
    signal: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    throwIfAborted(signal);
    const fetch = this.#running.get(key) ?? start(work);
    this.#running.set(key, fetch);
    fetch.callers++;
    try {
      return await interruptible(fetch.result, [signal]);
    } finally {
      if (--fetch.callers === 0) {
        this.#running.delete(key);
        fetch.controller.abort();
      }
    }
  }
}

function start<T>(work: (signal: AbortSignal) => Promise<T>): Fetch<T> {
  const controller = new AbortController();
  const deadline = setTimeout(() => {
    const message = `the registry took more than ${fetchMilliseconds / 60_000} minutes`;
    controller.abort(new KeelsonError("Timeout", message));
  }, fetchMilliseconds);
  const result = work(controller.signal).finally(() => clearTimeout(deadline));
  return { result, controller, callers: 0 };
}
