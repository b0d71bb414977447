// A cache that computes each value once. Concurrent callers share a cached promise.

export class Memo<V = unknown> extends Map<string, V> {
  once<T extends V>(key: string, compute: () => T): T {
    if (!this.has(key)) this.set(key, compute());
    return this.get(key) as T;
  }
}
