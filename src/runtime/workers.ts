// Decides when a controller may start another reconcile.
import { onInterruption } from "../async/interruption.js";

/** A reconcile that has yielded its worker still holds its objects in memory. */
export const inFlightPerWorker = 4;
/** So many run however busy the event loop is. */
const fewest = 4;
/** Each period, in milliseconds, the limit rises by one or falls by two. */
const period = 100;
/** The share of a period above which the event loop counts as busy. */
const busy = 0.85;
/** Reconciles that take no more milliseconds than this are not held up by each other. */
const quick = 300;

/**
 * Once the event loop or a server is busy, more reconciles finish no sooner in all. Each takes
 * longer, an urgent one too, and holds its memory for longer. So the limit rises only while the loop
 * has idle time, and reconciles take at most twice as long as they do when few run.
 */
export class Workers {
  readonly #concurrency: number;
  #held = 0;
  #inFlight = 0;
  #limit = fewest;
  #measured = performance.eventLoopUtilization();
  /** Moving averages of how long reconciles take: all, and those that started among few. */
  #duration: number | undefined;
  #durationAmongFew: number | undefined;
  #lastEnd = 0;
  #onChange = (): void => undefined;

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
  }

  take(): Record<"yieldWorker" | "end", () => void> {
    let isHeld = true;
    this.#held++;
    this.#inFlight++;
    const [startedAt, isAmongFew] = [performance.now(), this.#held <= fewest];
    const yieldWorker = (): void => {
      if (isHeld) this.#held--;
      isHeld = false;
      this.#onChange();
    };
    const end = (): void => {
      this.#inFlight--;
      // One that has yielded was slow for a reason of its own.
      if (isHeld) this.#record(startedAt, isAmongFew);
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

  #record(startedAt: number, isAmongFew: boolean): void {
    const duration = (this.#lastEnd = performance.now()) - startedAt;
    const averaged = (before = duration): number => before + (duration - before) / 5;
    this.#duration = averaged(this.#duration);
    if (isAmongFew) this.#durationAmongFew = averaged(this.#durationAmongFew);
  }

  /** While none ends, all wait for something slow, and others must get past them. */
  #areSlowedDown(): boolean {
    const usual = Math.max(quick, 2 * (this.#durationAmongFew ?? Infinity));
    return (this.#duration ?? 0) > usual && performance.now() - this.#lastEnd < usual;
  }

  #currentLimit(): number {
    const now = performance.eventLoopUtilization();
    const { idle, active, utilization } = performance.eventLoopUtilization(now, this.#measured);
    if (idle + active < period) return this.#limit;
    this.#measured = now;
    const inUse = Math.min(this.#limit, this.#held + 1);
    const step = utilization > busy || this.#areSlowedDown() ? -2 : 1;
    return (this.#limit = Math.max(fewest, inUse + step));
  }
}
