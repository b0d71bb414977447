// Lets a loop sleep until there is work. Many calls to wake it count as one.
import { interruptible } from "../../async/interruption.js";

export class Wakeup {
  #isDue = false;
  #resolve: (() => void) | undefined;

  readonly wake = (): void => {
    this.#isDue = true;
    this.#resolve?.();
  };

  /** Returns at once if it was woken since the last call. True unless the time ran out. */
  async wait(signal: AbortSignal, milliseconds?: number): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined;
    const woken = new Promise<void>((resolve) => {
      this.#resolve = resolve;
      if (this.#isDue) resolve();
      else if (milliseconds !== undefined) timer = setTimeout(resolve, milliseconds);
    });
    await interruptible(woken, [signal]).finally(() => clearTimeout(timer));
    const wasWoken = this.#isDue;
    this.#isDue = false;
    return wasWoken;
  }
}
