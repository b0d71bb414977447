// Computes the result of a server-side apply locally, from the live object's `managedFields`.
import { fieldAt } from "../../objects/field-path.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import { mapFields } from "../../objects/merge-patch.js";
import { applyEntryOf, managedFieldsOf } from "./field-owners.js";
import {
  fieldSetOf,
  isLeaf,
  itemMatches,
  listKeyOf,
  unionOf,
  type FieldSet,
} from "./field-sets.js";

/** The result lacks the server's defaults and admission. */
export function localApply(live: KubeObject, desired: KubeObject, us: string): KubeObject {
  const ours = applyEntryOf(live, us);
  const others = managedFieldsOf(live).filter((entry) => entry !== ours);
  return merge(live, desired, fieldSetOf(ours), unionOf(others.map(fieldSetOf))) as KubeObject;
}

/**
 * A JSON patch with the effect of applying `desired`. One dry run cannot build on another, so a
 * change to `managedFields` and the apply after it are dry-run together, as this patch.
 */
export function applyAsPatch(live: KubeObject, desired: KubeObject, us: string): Fields[] {
  const merged = localApply(live, desired, us);
  const topLevel = Object.keys({ ...live, ...desired })
    .filter((key) => !["apiVersion", "kind", "metadata", "status"].includes(key))
    .map((key) => [key]);
  const metadata = ["labels", "annotations", "finalizers", "ownerReferences", "managedFields"];
  return [...topLevel, ...metadata.map((key) => ["metadata", key])].flatMap((keys) => {
    const [path, value] = [`/${keys.join("/")}`, fieldAt(merged, ...keys)];
    if (value !== undefined) return [{ op: "add", path, value }];
    return fieldAt(live, ...keys) === undefined ? [] : [{ op: "remove", path }];
  });
}

function merge(live: unknown, desired: unknown, ours?: FieldSet, others?: FieldSet): unknown {
  const owners = [ours, others].filter((set) => set !== undefined);
  const keys = [...new Set(owners.flatMap((set) => Object.keys(set)))];
  const ownedWhole = owners.length > 0 && keys.length === 0;

  if (desired === undefined) {
    if (!ours) return live;
    // Removing a map also removes the defaults within it.
    if (!others) return undefined;
  }
  if (isFields(live) && isFields(desired ?? {}) && !ownedWhole) {
    return mapFields({ ...live, ...(desired as Fields) }, (key) =>
      merge(fieldAt(live, key), fieldAt(desired, key), ours?.[`f:${key}`], others?.[`f:${key}`]),
    );
  }
  const itemKeys = keys.filter((key) => key !== ".");
  if (Array.isArray(live) && Array.isArray(desired ?? []) && itemKeys.length > 0) {
    return paired(live, (desired ?? []) as unknown[], itemKeys).flatMap(([was, wanted]) => {
      const key = itemKeys.find((it) => itemMatches(it, was)) ?? "";
      const theirs = others?.[key];
      if (was === undefined) return [wanted];
      // Owning a field of an item does not keep the item.
      const isKept = !ours?.[key] || (theirs && (isLeaf(theirs) || "." in theirs));
      return wanted !== undefined || isKept ? [merge(was, wanted, ours?.[key], theirs)] : [];
    });
  }
  return desired ?? live;
}

/** Pairs live and desired list items in the server's order: undeclared items keep their places. */
function paired(
  live: readonly unknown[],
  desired: readonly unknown[],
  itemKeys: readonly string[],
): [live: unknown, desired: unknown][] {
  const names = itemKeys.flatMap((key) =>
    key.startsWith("k:") ? Object.keys(JSON.parse(key.slice(2)) as Fields) : [],
  );
  const isSame = (was: unknown, wanted: unknown): boolean =>
    names.length === 0
      ? was === wanted
      : names.every((name) => [undefined, fieldAt(was, name)].includes(listKeyOf(wanted, name)));

  const pairs: [unknown, unknown][] = [];
  const waiting = [...live];
  const passUndeclared = (): void => {
    while (waiting.length > 0 && !desired.some((it) => isSame(waiting[0], it)))
      pairs.push([waiting.shift(), undefined]);
  };
  for (const wanted of desired) {
    passUndeclared();
    const index = waiting.findIndex((was) => isSame(was, wanted));
    pairs.push([index < 0 ? undefined : waiting.splice(index, 1)[0], wanted]);
  }
  passUndeclared();
  return pairs;
}
