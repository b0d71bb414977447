// Limits requests in flight. The limit halves when the API server sheds load or queues requests,
// and grows with each other response.
import { interruptible, type Signals } from "../../async/interruption.js";

const maxInFlight = 256;
/** The lowest limit that each sign of overload can cause. */
const floor = { refusal: 4, delay: 32 };
/** A response this many milliseconds slower than under light load was queued. */
const queueing = 1000;

/** Latency that also shows under light load, as of a webhook, does not count as queueing. */
export class Throttle {
  readonly #waiting = new Set<() => void>();
  #limit = maxInFlight;
  #inFlight = 0;
  #cuts = 0;
  /** The latency of the last request under light load. */
  #unloaded = Infinity;

  async run<T>(
    work: () => Promise<T>,
    overloaded: (result: T) => boolean,
    signals: Signals,
  ): Promise<T> {
    if (this.#inFlight + 1 <= this.#limit) this.#inFlight++;
    else await this.#queue(signals);
    const [cuts, sent, wasBusy] = [this.#cuts, performance.now(), this.#isBusy];
    try {
      const result = await work();
      const took = performance.now() - sent;
      if (!wasBusy && !this.#isBusy) this.#unloaded = took;
      const late = this.#isBusy && took > this.#unloaded + queueing;
      const overload = overloaded(result) ? "refusal" : late && "delay";
      if (!overload) this.#limit = Math.min(maxInFlight, this.#limit + 0.25);
      // Requests sent before the last cut say nothing about the limit since.
      else if (cuts === this.#cuts) this.#cut(floor[overload]);
      return result;
    } finally {
      this.#leave();
    }
  }

  get #isBusy(): boolean {
    return this.#inFlight > floor.delay;
  }

  #cut(least: number): void {
    this.#cuts++;
    const half = Math.min(this.#limit, this.#inFlight) / 2;
    this.#limit = Math.min(this.#limit, Math.max(least, half));
  }

  async #queue(signals: Signals): Promise<void> {
    let admit = (): void => undefined;
    const admitted = new Promise<void>((resolve) => this.#waiting.add((admit = resolve)));
    try {
      await interruptible(admitted, signals);
    } catch (error) {
      if (!this.#waiting.delete(admit)) this.#leave();
      throw error;
    }
  }

  #leave(): void {
    this.#inFlight--;
    for (const admit of this.#waiting) {
      if (this.#inFlight + 1 > this.#limit) return;
      this.#waiting.delete(admit);
      this.#inFlight++;
      admit();
    }
  }
}
