// Decides when a controller may start another reconcile.
import { onInterruption } from "../async/interruption.js";

/** A reconcile that has yielded its worker still holds its objects in memory. */
const inFlightPerWorker = 4;
/** So many run however busy the event loop is. */
const fewest = 8;
/** Each period, in milliseconds, the limit moves by a step. */
const period = 50;
const step = 2;
/** The share of a period above which the event loop counts as busy. */
const busy = 0.85;

/**
 * On a busy event loop more reconciles finish no sooner in all. Each takes longer, an urgent one
 * too, and holds its memory for longer. So the limit rises only while the loop has idle time.
 */
export class Workers {
  readonly #concurrency: number;
  #held = 0;
  #inFlight = 0;
  #limit = fewest;
  #measured = performance.eventLoopUtilization();
  #onChange = (): void => undefined;

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
  }

  take(): Record<"yieldWorker" | "end", () => void> {
    let isHeld = true;
    this.#held++;
    this.#inFlight++;
    const yieldWorker = (): void => {
      if (isHeld) this.#held--;
      isHeld = false;
      this.#onChange();
    };
    const end = (): void => {
      this.#inFlight--;
      yieldWorker();
    };
    return { yieldWorker, end };
  }

  /** For one caller at a time. Also resolves when the signal fires. */
  async untilFree(signal: AbortSignal): Promise<void> {
    const stopListening = onInterruption([signal], () => this.#onChange());
    while (!signal.aborted) {
      const isFull =
        this.#held >= this.#concurrency || this.#inFlight >= this.#concurrency * inFlightPerWorker;
      if (!isFull && this.#held < this.#currentLimit()) break;
      const timer = isFull ? undefined : setTimeout(() => this.#onChange(), period);
      await new Promise<void>((resolve) => (this.#onChange = resolve));
      clearTimeout(timer);
    }
    stopListening();
  }

  #currentLimit(): number {
    const now = performance.eventLoopUtilization();
    const { idle, active, utilization } = performance.eventLoopUtilization(now, this.#measured);
    if (idle + active < period) return this.#limit;
    this.#measured = now;
    const inUse = Math.min(this.#limit, this.#held + 1);
    return (this.#limit = Math.max(fewest, inUse + (utilization > busy ? -step : step)));
  }
}
