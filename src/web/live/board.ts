// Holds the rows that every page shows, and tells which have changed since a version.
import { isDeepStrictEqual } from "node:util";
import type { RowChange, Rows, TableName } from "../protocol.js";

export class Board {
  /** A deleted row stays, as null, for a page that was away. */
  readonly #rows = new Map<string, { version: number; change: RowChange }>();
  readonly #groups = new Map<string, string[]>();
  readonly #listeners = new Set<() => void>();
  #version = 0;

  get version(): number {
    return this.#version;
  }

  put<T extends TableName>(table: T, key: string, row: Rows[T] | null): void {
    const id = `${table} ${key}`;
    if (isDeepStrictEqual(this.#rows.get(id)?.change[2] ?? null, row)) return;
    this.#rows.set(id, { version: ++this.#version, change: [table, key, row] as RowChange });
    for (const listener of this.#listeners) listener();
  }

  /** Makes these the only rows of a group, such as the clusters of one Fleet. */
  replace<T extends TableName>(
    table: T,
    group: string,
    given: readonly Rows[T][],
    keyOf: (row: Rows[T]) => string,
  ): void {
    const id = `${table} ${group}`;
    const rows = new Map(given.map((row) => [keyOf(row), row]));
    for (const key of this.#groups.get(id) ?? []) if (!rows.has(key)) this.put(table, key, null);
    for (const [key, row] of rows) this.put(table, key, row);
    if (rows.size > 0) this.#groups.set(id, [...rows.keys()]);
    else this.#groups.delete(id);
  }

  changesSince(version: number): RowChange[] {
    const changes: RowChange[] = [];
    for (const row of this.#rows.values()) if (row.version > version) changes.push(row.change);
    return changes;
  }

  subscribe(listener: () => void, signal: AbortSignal): void {
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => this.#listeners.delete(listener));
  }
}
