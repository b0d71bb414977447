import { interruptible, type Signals } from "../../async/interruption.js";

const most = 256;
/** The least that each sign of strain leaves. */
const fewest = { refusal: 4, delay: 32 };
/** An answer that takes this much longer than one under light load has stood in a queue. */
const queueing = 1000;

/**
 * Bounds the requests in flight: halved when the server sheds load or answers late, and regained
 * with each other answer. What is as slow under light load, such as a webhook or a long round trip,
 * is not late.
 */
export class Throttle {
  readonly #waiting = new Set<() => void>();
  #limit = most;
  #inFlight = 0;
  #cuts = 0;
  /** How long the last request took that had few others beside it. */
  #unloaded = Infinity;

  /** Runs `work` when there is room. `overloaded` tells from its result that the server is. */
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
      const strain = overloaded(result) ? "refusal" : late && "delay";
      if (!strain) this.#limit = Math.min(most, this.#limit + 0.25);
      // Requests sent before the last cut say nothing about the limit since.
      else if (cuts === this.#cuts) this.#cut(fewest[strain]);
      return result;
    } finally {
      this.#leave();
    }
  }

  get #isBusy(): boolean {
    return this.#inFlight > fewest.delay;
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
