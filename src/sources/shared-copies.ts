// Finds a value by its key for as long as anything else holds it, and keeps none alive itself.

export class SharedCopies<T extends object> {
  readonly #copies = new Map<string, WeakRef<T>>();
  readonly #collected = new FinalizationRegistry<string>((key) => {
    if (!this.get(key)) this.#copies.delete(key);
  });

  get(key: string): T | undefined {
    return this.#copies.get(key)?.deref();
  }

  /** The value is frozen throughout, so that no holder can change it for the others. */
  keep(key: string, value: T): T {
    freeze(value);
    this.#copies.set(key, new WeakRef(value));
    this.#collected.register(value, key);
    return value;
  }
}

export function freeze(value: unknown): void {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return;
  for (const child of Object.values(Object.freeze(value))) freeze(child);
}
