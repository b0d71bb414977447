import { interruptible, throwIfInterrupted, type Signals } from "./interruption.js";

/** Work that concurrent callers share. One caller's signal ends only its wait; the last, the work. */
export class SharedTask<T> {
  #run: { result: Promise<T>; controller: AbortController; callers: number } | undefined;

  constructor(private readonly work: (signal: AbortSignal) => Promise<T>) {}

  async join(signals: Signals): Promise<T> {
    throwIfInterrupted(signals);
    if (!this.#run) {
      const controller = new AbortController();
      const result = this.work(controller.signal).finally(() => this.#forget(controller));
      this.#run = { result, controller, callers: 0 };
    }
    const run = this.#run;
    run.callers++;
    try {
      return await interruptible(run.result, signals);
    } finally {
      if (--run.callers === 0 && this.#forget(run.controller)) run.controller.abort();
    }
  }

  #forget(controller: AbortController): boolean {
    if (this.#run?.controller !== controller) return false;
    this.#run = undefined;
    return true;
  }
}
