// Carries past kustomize, as plain words, the values that it would round, change or refuse.
import { randomUUID } from "node:crypto";

/** kustomize goes from YAML to JSON and back, which some of these do not survive. */
const fragileText = /[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/u;
const fragileKeys = ["", "<<"];

/** Equal values get the same word, so a patch can still test for one, or merge by it. */
export class Placeholders {
  readonly #prefix = `keelson-${randomUUID()}-`;
  readonly #words = new Map<unknown, string>();
  readonly #values = new Map<unknown, unknown>();

  hide<T>(tree: T): T {
    return mapped(tree, (value, isKey) => {
      const isFragile =
        typeof value === "string"
          ? fragileText.test(value) || (isKey && fragileKeys.includes(value))
          : typeof value === "bigint";
      return isFragile ? this.wordFor(value) : value;
    }) as T;
  }

  restore<T>(tree: T): T {
    return mapped(tree, (it) => (this.#values.has(it) ? this.#values.get(it) : it)) as T;
  }

  wordFor(value: unknown): string {
    const word = this.#words.get(value) ?? `${this.#prefix}${this.#words.size}`;
    this.#words.set(value, word);
    this.#values.set(word, value);
    return word;
  }
}

function mapped(tree: unknown, map: (value: unknown, isKey: boolean) => unknown): unknown {
  if (Array.isArray(tree)) return tree.map((item) => mapped(item, map));
  if (typeof tree !== "object" || tree === null) return map(tree, false);
  // A program's object may hold a Date.
  if ("toJSON" in tree && typeof tree.toJSON === "function") return tree;
  return Object.fromEntries(
    Object.entries(tree).map(([key, value]) => [map(key, true), mapped(value, map)]),
  );
}
