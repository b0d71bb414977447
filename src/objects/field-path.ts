// Reads and sets an object's fields by path or JSON pointer.
import { KeelsonError } from "./errors.js";
import { isFields, type Fields } from "./kube-object.js";

export type FieldPath = readonly string[];

/** How deep an object that a program passes in may be nested. */
export const maxNesting = 256;

export function parsePointer(pointer: string): FieldPath {
  if (!pointer.startsWith("/") || /~(?![01])/.test(pointer)) {
    throw new KeelsonError(
      "InvalidInput",
      `${JSON.stringify(pointer)} is not a JSON pointer such as /spec/replicas`,
    );
  }
  return pointer
    .slice(1)
    .split("/")
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function pointerOf(path: FieldPath): string {
  return path.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

/** A path as people are shown it: `.spec.containers[name="app"].image`. `root` names the items. */
export function describePath(path: FieldPath, root?: unknown): string {
  const parts = path.map((key, depth) => {
    const parent = fieldAt(root, ...path.slice(0, depth));
    if (!(parent === undefined ? /^\d+$/.test(key) : Array.isArray(parent))) return `.${key}`;
    const name = fieldAt(parent, key, "name");
    return typeof name === "string" ? `[name=${JSON.stringify(name)}]` : `[${key}]`;
  });
  return parts.join("");
}

/** `T` is not checked. */
export function fieldAt<T = unknown>(root: unknown, ...path: FieldPath): T | undefined {
  let value = root;
  for (const key of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    if (Array.isArray(value) && key === "length") return undefined;
    value = (value as Fields)[key];
  }
  return (value ?? undefined) as T | undefined;
}

/** Every value in a tree that is neither a map, a list nor null. */
export function leavesOf(value: unknown): unknown[] {
  return typeof value === "object" ? Object.values(value ?? {}).flatMap(leavesOf) : [value];
}

/** Those values with their paths, which start with `path`. */
export function leafEntriesOf(root: unknown, path: FieldPath = []): [FieldPath, unknown][] {
  if (typeof root !== "object") return [[path, root]];
  return Object.entries(root ?? {}).flatMap(([key, child]) => leafEntriesOf(child, [...path, key]));
}

/** A copy of a tree, with each of those values replaced. */
export function mapLeaves<T>(
  root: T,
  replace: (leaf: unknown, path: FieldPath) => unknown,
  path: FieldPath = [],
): T {
  if (typeof root !== "object") return replace(root, path) as T;
  if (root === null) return root;
  const entries = Object.entries<unknown>(root as Fields).map(
    ([key, child]) => [key, mapLeaves(child, replace, [...path, key])] as const,
  );
  return (Array.isArray(root) ? entries.map(([, it]) => it) : Object.fromEntries(entries)) as T;
}

/**
 * A copy of `root` with the field set, or removed when `value` is undefined. Only the path is
 * copied; missing maps on it are made.
 */
export function withField<T>(root: T, path: FieldPath, value: unknown): T {
  const [key, ...rest] = path;
  if (key === undefined) return value as T;
  const child = fieldAt(root, key);
  if (value === undefined && child === undefined && rest.length > 0) return root;
  const next: unknown = withField(child, rest, value);
  if (Array.isArray(root)) {
    return root.flatMap((item: unknown, index) =>
      String(index) !== key ? [item] : next === undefined ? [] : [next],
    ) as T;
  }
  if (next !== undefined) return { ...(isFields(root) ? root : {}), [key]: next } as T;
  if (!isFields(root)) return root;
  const { [key]: removed, ...others } = root;
  return others as T;
}

export function withoutFields<T>(root: T, paths: readonly FieldPath[]): T {
  return paths.reduce((rest, path) => withField(rest, path, undefined), root);
}
