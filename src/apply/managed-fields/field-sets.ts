// Reads and combines field sets: the `fieldsV1` trees of `metadata.managedFields`.
import type { ManagedFieldsEntry } from "../../kubernetes/index.js";
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import { stringifyJson } from "../../objects/json.js";
import { isSecret } from "../../objects/kinds.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import { listOf } from "../../objects/phrases.js";

/**
 * A key is `f:NAME` for a field, `k:JSON` for the list item with those keys, `v:JSON` for the item
 * with that value, or `.` for the node itself. A node with no keys is owned as a whole.
 */
export interface FieldSet {
  [key: string]: FieldSet;
}

export type FieldKeys = readonly string[];

export function fieldSetOf(entry: ManagedFieldsEntry | undefined): FieldSet {
  return (entry?.fieldsV1 ?? {}) as FieldSet;
}

/** For a path that goes through no list. */
export function fieldKeysOf(path: FieldPath): FieldKeys {
  return path.map((key) => `f:${key}`);
}

/** Server-side apply records a Secret's keys under `stringData` if they were sent there. */
export function stringDataAsData(set: FieldSet, live: KubeObject): FieldSet {
  const { "f:stringData": stringData, ...rest } = set;
  return isSecret(live) && stringData ? unionOf([rest, { "f:data": stringData }]) : set;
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

export function leafPathsOf(set: FieldSet): string[][] {
  return Object.entries(set).flatMap(([key, child]) => {
    if (key === ".") return [];
    if (isLeaf(child)) return [[key]];
    return leafPathsOf(child).map((rest) => [key, ...rest]);
  });
}

export function itemMatches(key: string, item: unknown): boolean {
  if (key.startsWith("v:")) return stringifyJson(JSON.parse(key.slice(2))) === stringifyJson(item);
  if (!key.startsWith("k:")) return false;
  return Object.entries(JSON.parse(key.slice(2)) as Fields).every(
    ([name, value]) => (listKeyOf(item, name) ?? value) === value,
  );
}

/** A desired list item may omit a key that has a default, such as a port's protocol. */
export function listKeyOf(item: unknown, name: string): unknown {
  return fieldAt(item, name) ?? (name === "protocol" ? "TCP" : undefined);
}

/** The path of a leaf in an object, with list items by index. Undefined if an item is missing. */
export function locate(object: unknown, leaf: FieldKeys): FieldPath | undefined {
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

export function valueAt(object: KubeObject, keys: FieldKeys): unknown {
  const path = locate(object, keys);
  return path && fieldAt(object, ...path);
}

/** A leaf as the server's messages write it: `.spec.containers[name="app"].image`. */
export function describeLeaf(leaf: FieldKeys): string {
  const part = (key: string): string => {
    const rest = key.slice(2);
    if (key.startsWith("f:")) return `.${rest}`;
    if (!key.startsWith("k:")) return `[=${rest}]`;
    const pairs = Object.entries(JSON.parse(rest) as Fields);
    return `[${pairs.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(",")}]`;
  };
  return leaf.map(part).join("");
}

export function describeFields(fields: readonly FieldKeys[]): string {
  return listOf(fields.map(describeLeaf), 5);
}

export function startsWith(path: FieldPath, prefix: FieldPath): boolean {
  return prefix.every((key, index) => path[index] === key);
}

/** Whether a field is, contains or lies within one of `paths`. */
export function overlaps(live: KubeObject, keys: FieldKeys, paths: readonly FieldPath[]): boolean {
  const path = locate(live, keys) ?? [];
  return paths.some((it) => startsWith(path, it) || startsWith(it, path));
}

/** Maps whose entries are independent, unlike the fields of a probe or of a volume's source. */
const collections =
  /^f:(metadata|labels|annotations|spec|data|stringData|binaryData|resources|limits|requests|hard)$/;

/**
 * The fields of `set` that `desired` omits: each list item, each entry of a collection, and
 * otherwise the outermost field.
 */
export function undeclaredIn(set: FieldSet, desired: unknown, above: FieldKeys = []): FieldKeys[] {
  return Object.entries(set).flatMap(([key, child]) => {
    if (key === ".") return [];
    const value = childOf(desired, key);
    const keys = [...above, key];
    return value !== undefined || isCollection(key, child)
      ? undeclaredIn(child, value, keys)
      : [keys];
  });
}

/** A declared null counts, since the server records it as applied. */
function childOf(parent: unknown, key: string): unknown {
  if (Array.isArray(parent)) return parent.find((item) => itemMatches(key, item));
  const name = key.slice(2);
  return isFields(parent) && Object.hasOwn(parent, name) ? parent[name] : undefined;
}

function isCollection(key: string, set: FieldSet): boolean {
  return Object.keys(set).some((child) => collections.test(key) || /^[kv]:/.test(child));
}
