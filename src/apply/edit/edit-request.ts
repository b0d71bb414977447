// Turns an edit of a live object into one atomic request: a server-side apply or a merge patch.
import { isDeepStrictEqual as same } from "node:util";
import { fieldAt } from "../../objects/field-path.js";
import { parseJson } from "../../objects/json.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import { mapFields, mergePatch } from "../../objects/merge-patch.js";
import { applyEntryOf, managedFieldsOf } from "../managed-fields/field-owners.js";
import { fieldSetOf, itemMatches, unionOf, type FieldSet } from "../managed-fields/field-sets.js";

export interface Edit {
  before: Fields;
  after: Fields;
  subresource?: "status";
}

/**
 * Prefers an apply of the changed fields and those that the manager applied before. An apply cannot
 * remove fields that others own, and merges maps and lists by a schema that `managedFields` may not
 * reveal. In those cases a merge patch is used, which takes ownership as a forced apply does.
 */
export function requestFor(
  live: KubeObject,
  { before, after, subresource }: Edit,
  manager: string,
): { type: "apply" | "merge"; body: Fields } {
  const entries = managedFieldsOf(live).filter(({ apiVersion }) => apiVersion === live.apiVersion);
  const ours = applyEntryOf(live, manager, subresource);
  // An object and its metadata always merge by field, whether or not anyone owns some.
  const all = unionOf([{ "f:metadata": { ".": {} } }, ...entries.map(fieldSetOf)]);
  return (!ours || entries.includes(ours)) && appliesExactly(before, after, all)
    ? { type: "apply", body: changedOrOwned(before, after, fieldSetOf(ours), all) as Fields }
    : { type: "merge", body: mergePatch(before, after) as Fields };
}

/** Whether applying what changed is sure to turn `before` into `after`. */
function appliesExactly(before: unknown, after: unknown, all: FieldSet | undefined): boolean {
  if (before === undefined || same(before, after)) return true;
  if (isFields(before) && isFields(after)) {
    return Object.keys(before).every(
      (key) =>
        isGranular(all) &&
        appliesExactly(fieldAt(before, key), fieldAt(after, key), all?.[`f:${key}`]),
    );
  }
  if (Array.isArray(before) && Array.isArray(after)) {
    return before.every((item, index) => {
      const key = keyOf(item, all);
      if (!key) return same(item, after[index]);
      const [successor, duplicate] = after.filter((other) => itemMatches(key, other)) as unknown[];
      return duplicate === undefined && appliesExactly(item, successor, all?.[key]);
    });
  }
  return typeof before !== "object" && after !== undefined;
}

function changedOrOwned(before: unknown, after: unknown, ours?: FieldSet, all?: FieldSet): unknown {
  if (same(before, after)) return owned(after, ours, all);
  if (!isFields(before) || !isFields(after)) return after;
  return mapFields(after, (key) =>
    changedOrOwned(
      fieldAt(before, key),
      fieldAt(after, key),
      ours?.[`f:${key}`],
      all?.[`f:${key}`],
    ),
  );
}

/** The part of a value that we own. An apply that left it out would remove it. */
function owned(value: unknown, ours?: FieldSet, all?: FieldSet): unknown {
  if (!ours) return undefined;
  if (!isGranular(all)) return value;
  if (isFields(value)) {
    return mapFields(value, (key) =>
      owned(fieldAt(value, key), ours[`f:${key}`], all?.[`f:${key}`]),
    );
  }
  if (!Array.isArray(value)) return value;
  return value.flatMap((item: unknown) => {
    const key = keyOf(item, ours);
    if (!key?.startsWith("k:")) return key ? [item] : [];
    const fields = owned(item, ours[key], all?.[key]) as Fields;
    return [{ ...(parseJson(key.slice(2)) as Fields), ...fields }];
  });
}

/** Ownership that is recorded beneath a map or list shows that it is not atomic. */
function isGranular(set: FieldSet | undefined): boolean {
  return Object.keys(set ?? {}).length > 0;
}

function keyOf(item: unknown, list: FieldSet | undefined): string | undefined {
  return Object.keys(list ?? {}).find((key) => itemMatches(key, item));
}
