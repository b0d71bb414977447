import { fieldAt } from "../objects/field-path.js";
import { isFields, type Fields, type KubeObject } from "../objects/kube-object.js";
import { fieldSetOf, itemMatches, unionOf, type FieldSet } from "./field-sets.js";
import { appliedBy, entriesOf } from "./managers.js";

/** What applying `declared` to `live` would give, short of the server's defaults and admission. */
export function localApply(live: KubeObject, declared: KubeObject, us: string): KubeObject {
  const ours = appliedBy(live, us);
  const others = entriesOf(live).filter((entry) => entry !== ours);
  return merge(live, declared, fieldSetOf(ours), unionOf(others.map(fieldSetOf))) as KubeObject;
}

/**
 * A JSON patch that does to `live` what applying `declared` would. A dry run cannot build on
 * another, so an apply that follows a handover is rehearsed as this patch: the server still
 * defaults, validates and admits the result.
 */
export function applyAsPatch(live: KubeObject, declared: KubeObject, us: string): Fields[] {
  const merged = localApply(live, declared, us);
  const topLevel = Object.keys({ ...live, ...declared })
    .filter((key) => !["apiVersion", "kind", "metadata", "status"].includes(key))
    .map((key) => [key]);
  const metadata = ["labels", "annotations", "finalizers", "ownerReferences", "managedFields"];
  return [...topLevel, ...metadata.map((key) => ["metadata", key])].flatMap((keys) => {
    const [path, value] = [`/${keys.join("/")}`, fieldAt(merged, ...keys)];
    if (value !== undefined) return [{ op: "add", path, value }];
    return fieldAt(live, ...keys) === undefined ? [] : [{ op: "remove", path }];
  });
}

function merge(live: unknown, declared: unknown, ours?: FieldSet, others?: FieldSet): unknown {
  const owners = [ours, others].filter((set) => set !== undefined);
  const keys = [...new Set(owners.flatMap((set) => Object.keys(set)))];
  const ownedWhole = owners.length > 0 && keys.length === 0;

  if (declared === undefined) {
    if (!ours) return live;
    if (!others && (ownedWhole || "." in ours)) return undefined;
  }
  if (isFields(live) && isFields(declared ?? {}) && !ownedWhole) {
    const pairs = Object.keys({ ...live, ...(declared as Fields) }).map((key) => [
      key,
      merge(fieldAt(live, key), fieldAt(declared, key), ours?.[`f:${key}`], others?.[`f:${key}`]),
    ]);
    return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
  }
  if (Array.isArray(live) && Array.isArray(declared ?? []) && keys.some((key) => key !== ".")) {
    const keyOf = (item: unknown): string => keys.find((key) => itemMatches(key, item)) ?? "";
    const liveItems = new Map(live.map((item: unknown) => [keyOf(item), item]));
    const declaredItems = (declared ?? []) as unknown[];
    const declaredKeys = declaredItems.map(keyOf);
    const mergeItem = (key: string, item: unknown): unknown =>
      key === "" ? item : merge(liveItems.get(key), item, ours?.[key], others?.[key]);
    return [
      ...declaredItems.map((item) => mergeItem(keyOf(item), item)),
      ...[...liveItems.keys()]
        .filter((key) => key !== "" && !declaredKeys.includes(key))
        .map((key) => (others?.[key] ? liveItems.get(key) : undefined)),
    ].filter((item) => item !== undefined);
  }
  return declared ?? live;
}
