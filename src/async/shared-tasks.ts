// Runs work once for concurrent callers, as Go's singleflight does.
import { interruptible, throwIfInterrupted, type Signals } from "./interruption.js";
import { within } from "./timers.js";

export type SharedWork<T> = (signal: AbortSignal) => Promise<T>;

interface Task<T> {
  result: Promise<T>;
  controller: AbortController;
  callers: number;
}

export class SharedTasks<T> {
  readonly #running = new Map<string, Task<T>>();

  /** `timeout` limits each task, in milliseconds from its start. */
  constructor(private readonly timeout?: number) {}

  /**
   * Waits for the task with this key, and starts `work` if none is running. A caller's signal ends
   * only that caller's wait. The task is aborted when its last caller leaves.
   */
  async join(signals: Signals, work: SharedWork<T>, key = ""): Promise<T> {
    throwIfInterrupted(signals);
    const task = this.#running.get(key) ?? this.#start(key, work);
    task.callers++;
    try {
      return await interruptible(task.result, signals);
    } finally {
      if (--task.callers === 0 && this.#remove(key, task)) task.controller.abort();
    }
  }

  #start(key: string, work: SharedWork<T>): Task<T> {
    const controller = new AbortController();
    const { signal } = controller;
    const running = this.timeout ? within(this.timeout, signal, work) : work(signal);
    const result = running.finally(() => this.#remove(key, task));
    const task: Task<T> = { result, controller, callers: 0 };
    this.#running.set(key, task);
    return task;
  }

  #remove(key: string, task: Task<T>): boolean {
    return this.#running.get(key) === task && this.#running.delete(key);
  }
}
