// Shares downloads among concurrent callers, and keeps the most recently used within a size.
import { SharedTasks, type Work } from "../async/shared-tasks.js";
import { fetchMilliseconds, maxArtifactBytes } from "./limits.js";

/** About what an entry or a file costs besides its content, so that empty ones count too. */
const overhead = 512;

/** A key must cover the credentials, so that no caller gets what only another may read. */
export class Downloads {
  readonly #running = new SharedTasks<unknown>(fetchMilliseconds);
  readonly #entries = new Map<string, { value: unknown; size: number }>();
  #room: number;

  constructor(private readonly maxBytes = maxArtifactBytes) {
    this.#room = maxBytes;
  }

  /** Runs `work`, unless it is running for this key already. */
  share<T>(key: string, signal: AbortSignal | undefined, work: Work<T>): Promise<T> {
    return this.#running.join([signal], work, key) as Promise<T>;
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
