// Shares downloads among concurrent callers, and keeps the most recently used within a size.
import { SharedTasks, type Work } from "../async/shared-tasks.js";
import { hasCode } from "../objects/errors.js";
import { MiB } from "../objects/size.js";
import { fetchMilliseconds } from "./limits.js";

/** About what an entry or a file costs besides its content, so that empty ones count too. */
const overhead = 512;
/** Room for the largest repository or artifact, what is made of it, and others beside them. */
const cacheBytes = 192 * MiB;
/** Milliseconds for which invalid input is not tried again. A limit of time may be met later. */
const refusalLasts = 60_000;

type Outcome<T> = { value: T } | { error: Error; until: number };

/** A key must cover the credentials, so that no caller gets what only another may read. */
export class Downloads {
  readonly #running = new SharedTasks<unknown>(fetchMilliseconds);
  readonly #entries = new Map<string, { value: unknown; size: number }>();
  #room: number;

  constructor(private readonly maxBytes = cacheBytes) {
    this.#room = maxBytes;
  }

  /** Runs `work`, unless it is running for this key already. */
  share<T>(key: string, signal: AbortSignal | undefined, work: Work<T>): Promise<T> {
    return this.#running.join([signal], work, key) as Promise<T>;
  }

  /** Shares `work`, and keeps its result. The key must fix that result. */
  async once<T>(
    key: string,
    signal: AbortSignal,
    work: Work<T>,
    partsOf: (value: T) => readonly { length: number }[],
  ): Promise<T> {
    const kept = this.get<Outcome<T>>(key);
    if (kept && "value" in kept) return kept.value;
    if (kept && kept.until > Date.now()) throw kept.error;
    return this.share(key, signal, async (signal) => {
      try {
        const value = await work(signal);
        this.keep(key, { value }, partsOf(value));
        return value;
      } catch (error) {
        if (hasCode(error, "InvalidInput"))
          this.keep(key, { error, until: Date.now() + refusalLasts }, [error.message]);
        throw error;
      }
    });
  }

  /** `T` is not checked. */
  get<T>(key: string): T | undefined {
    const entry = this.#entries.get(key);
    if (entry && this.#entries.delete(key)) this.#entries.set(key, entry);
    return entry?.value as T | undefined;
  }

  hasAny(prefix: string): boolean {
    return [...this.#entries.keys()].some((key) => key.startsWith(prefix));
  }

  /** `parts` are the contents or texts that `value` holds. */
  keep(key: string, value: unknown, parts: readonly { length: number }[]): void {
    const size = parts.reduce((sum, { length }) => sum + length + overhead, overhead);
    this.#drop(key);
    if (size > this.maxBytes) return;
    for (const oldest of this.#entries.keys()) {
      if (this.#room >= size) break;
      this.#drop(oldest);
    }
    this.#entries.set(key, { value, size });
    this.#room -= size;
  }

  #drop(key: string): void {
    this.#room += this.#entries.get(key)?.size ?? 0;
    this.#entries.delete(key);
  }
}
