import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1.js";
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import { stringifyJson } from "../../objects/json.js";
import { isFields, type Fields } from "../../objects/kube-object.js";

/**
 * The fields that a manager owns, as in `managedFields`. A key is `f:NAME` for a field, `k:JSON`
 * for the list item with those keys, `v:JSON` for the item with that value, or `.` for the node
 * itself. A node with no keys is owned as a whole.
 */
export interface FieldSet {
  [key: string]: FieldSet;
}

/** The keys that lead to a node of a {@link FieldSet}. */
export type FieldKeys = readonly string[];

export function fieldSetOf(entry: ManagedFieldsEntry | undefined): FieldSet {
  return (entry?.fieldsV1 ?? {}) as FieldSet;
}

export function unionOf(sets: readonly FieldSet[]): FieldSet {
  const keys = new Set(sets.flatMap((set) => Object.keys(set)));
  return Object.fromEntries(
    [...keys].map((key) => [key, unionOf(sets.flatMap((set) => set[key] ?? []))]),
  );
}

/** The set that holds a field of nested maps, and all that `value` has beneath it. */
export function fieldSetAt(path: FieldPath, value: unknown): FieldSet {
  const [key, ...rest] = path;
  if (key !== undefined) return { [`f:${key}`]: fieldSetAt(rest, value) };
  if (!isFields(value)) return {};
  return unionOf([{ ".": {} }, ...Object.keys(value).map((k) => fieldSetAt([k], value[k]))]);
}

export function isLeaf(set: FieldSet): boolean {
  return Object.keys(set).length === 0;
}

export function subsetAt(set: FieldSet, keys: FieldKeys): FieldSet | undefined {
  return fieldAt<FieldSet>(set, ...keys);
}

/** The set that holds `subset` under `keys`, and nothing else. */
export function nestedIn(keys: FieldKeys, subset: FieldSet): FieldSet {
  return keys.reduceRight((child, key) => ({ [key]: child }), subset);
}

/** The set without a node, and without the parents that held nothing else. */
export function withoutKeys(set: FieldSet, [key = "", ...rest]: FieldKeys): FieldSet {
  const { [key]: child, ...others } = set;
  // A parent with no keys is owned as a whole, and stays so.
  if (!child || (rest.length > 0 && isLeaf(child))) return set;
  const remainder = rest.length > 0 ? withoutKeys(child, rest) : {};
  const holdsMore = Object.keys(remainder).some((it) => it !== ".");
  return holdsMore ? { ...others, [key]: remainder } : others;
}

/** The set without a field of nested maps. */
export function withoutField(set: FieldSet, path: FieldPath): FieldSet {
  return withoutKeys(
    set,
    path.map((key) => `f:${key}`),
  );
}

/** The keys that lead to each value that is owned as a whole. */
export function leafPathsOf(set: FieldSet): string[][] {
  return Object.entries(set).flatMap(([key, child]) => {
    if (key === ".") return [];
    if (Object.keys(child).length === 0) return [[key]];
    return leafPathsOf(child).map((rest) => [key, ...rest]);
  });
}

/** Whether a list item is the one that a `k:` or `v:` key names. */
export function itemMatches(key: string, item: unknown): boolean {
  if (key.startsWith("v:")) return stringifyJson(JSON.parse(key.slice(2))) === stringifyJson(item);
  if (!key.startsWith("k:")) return false;
  return Object.entries(JSON.parse(key.slice(2)) as Fields).every(
    ([name, value]) => (listKeyOf(item, name) ?? value) === value,
  );
}

/** One of a list item's keys. A declared item may leave it to its default, as a port its protocol. */
export function listKeyOf(item: unknown, name: string): unknown {
  return fieldAt(item, name) ?? (name === "protocol" ? "TCP" : undefined);
}

/** Where a leaf is in an object, with list items by index; undefined if its item is not there. */
export function locate(object: unknown, leaf: readonly string[]): FieldPath | undefined {
  const path: string[] = [];
  for (const key of leaf) {
    const list = key.startsWith("f:") ? undefined : fieldAt(object, ...path);
    const index = Array.isArray(list) ? list.findIndex((item) => itemMatches(key, item)) : -1;
    if (key.startsWith("f:")) path.push(key.slice(2));
    else if (index >= 0) path.push(String(index));
    else return undefined;
  }
  return path;
}

/** A leaf as the server's messages write it: `.spec.containers[name="app"].image`. */
export function describeLeaf(leaf: readonly string[]): string {
  const part = (key: string): string => {
    const rest = key.slice(2);
    if (key.startsWith("f:")) return `.${rest}`;
    if (!key.startsWith("k:")) return `[=${rest}]`;
    const pairs = Object.entries(JSON.parse(rest) as Fields);
    return `[${pairs.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(",")}]`;
  };
  return leaf.map(part).join("");
}

/** `.a, .b, .c, .d, .e and 4 more`. */
export function describeFields(fields: readonly FieldKeys[]): string {
  const named = fields.slice(0, 5).map(describeLeaf).join(", ");
  return fields.length > 5 ? `${named} and ${fields.length - 5} more` : named;
}

export function startsWith(path: FieldPath, prefix: FieldPath): boolean {
  return prefix.every((key, index) => path[index] === key);
}
