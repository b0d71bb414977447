// Expands YAML aliases and merge keys as kubectl does, within the input limits.
import { randomUUID } from "node:crypto";
import { isFields } from "../objects/kube-object.js";
import { inputError, maxDepth, tooDeep, type InputBudget } from "./limits.js";

// In kubectl a merge overrides the keys above it, but not in js-yaml. So merges are hidden from
// js-yaml under keys that no input can contain, and done here.
const mergeMark = randomUUID();
const orderMark = randomUUID();

/** The placeholder for a document's nth `<<`. */
export const mergeKey = (nth: number): string => `${mergeMark}${nth}`;

/** A numeric key that keeps its place among the merges; JavaScript would move it to the front. */
export const orderedKey = (key: string): string => `${orderMark}${key}`;

interface Size {
  values: number;
  characters: number;
  depth: number;
}

/** Returns a copy. Its growth over `written` is charged before any of it is built. */
export function expandAliases(
  root: unknown,
  written: Omit<Size, "depth">,
  budget: InputBudget,
  place: string,
): unknown {
  const sizes = new Map<object, Size>();
  const open = new Set<object>();

  function sizeOf(value: unknown): Size {
    if (typeof value !== "object" || value === null) {
      return { values: 1, characters: typeof value === "string" ? value.length : 0, depth: 0 };
    }
    const known = sizes.get(value);
    if (known) return known;
    if (open.has(value)) throw inputError(place, "an alias refers to a value that contains it");
    if (open.add(value).size > maxDepth) throw inputError(place, tooDeep);
    const size = { values: 1, characters: 0, depth: 1 };
    const parts: unknown[] = Array.isArray(value) ? value : Object.entries(value).flat();
    for (const part of parts) {
      const { values, characters, depth } = sizeOf(part);
      size.values += values;
      size.characters += characters;
      size.depth = Math.max(size.depth, depth + 1);
    }
    open.delete(value);
    sizes.set(value, size);
    return size;
  }

  function copy(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(copy);
    if (!isFields(value)) return value;
    // Later entries win, and `__proto__` becomes a key like any other.
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, item]) =>
        key.startsWith(mergeMark) ? merged(item) : [[key.replace(orderMark, ""), copy(item)]],
      ),
    );
  }

  function merged(sources: unknown): [string, unknown][] {
    const maps = [copy(sources)].flat();
    if (!maps.every(isFields)) throw inputError(place, "<< takes a map, or a list of maps");
    return maps.reverse().flatMap((map) => Object.entries(map));
  }

  const { values, characters, depth } = sizeOf(root);
  if (depth > maxDepth) throw inputError(place, tooDeep);
  const expanded = `${place}: with its aliases expanded`;
  budget.takeValues(Math.max(0, values - written.values), expanded);
  budget.takeBytes(Math.max(0, characters - written.characters), expanded);
  return copy(root);
}
