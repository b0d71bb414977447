// Shares downloads among concurrent callers, and keeps the most recently used within a size.
import { SharedTasks, type SharedWork } from "../async/shared-tasks.js";
import { sleep } from "../async/timers.js";
import { MiB } from "../objects/size.js";
import { fetchMilliseconds } from "./limits.js";

/** About what an entry or a file costs besides its content, so that empty ones count too. */
const overhead = 512;
/** Milliseconds for which one tenant relies on work that another has started. */
const patience = 5000;
/** Room for the largest repository or artifact, what is made of it, and others beside them. */
const cacheBytes = 192 * MiB;

/** A key must cover the credentials, so that no caller gets what only another may read. */
export class Downloads {
  readonly #running = new SharedTasks<unknown>(fetchMilliseconds);
  /** The tenant that started each of those. */
  readonly #starters = new Map<string, string | undefined>();
  readonly #entries = new Map<string, { value: unknown; size: number }>();
  #room: number;

  constructor(private readonly maxBytes = cacheBytes) {
    this.#room = maxBytes;
  }

  /**
   * Runs `work`, unless it is running for this key already. Another tenant's work may be waiting for
   * that tenant's turn, so after a while `tenant` starts its own too, and takes the first result.
   */
  share<T>(
    key: string,
    signal: AbortSignal | undefined,
    work: SharedWork<T>,
    tenant?: string,
  ): Promise<T> {
    const end = new AbortController();
    const join = (key: string, work: SharedWork<T>): Promise<T> =>
      this.#running.join([signal, end.signal], work, key) as Promise<T>;
    const joined = join(key, (signal) => {
      this.#starters.set(key, tenant);
      return work(signal).finally(() => this.#starters.delete(key));
    });
    if (this.#starters.get(key) === tenant) return joined;
    const own = sleep(patience, end.signal).then(() => join(`${key} for ${tenant}`, work));
    return Promise.race([joined, own]).finally(() => end.abort());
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
