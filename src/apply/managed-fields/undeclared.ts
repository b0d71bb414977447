import { isFields } from "../../objects/kube-object.js";
import { itemMatches, type FieldKeys, type FieldSet } from "./field-sets.js";

/** Maps whose entries come and go one by one, unlike the fields of a probe or of a volume's source. */
const collections = new Set(
  [
    ...["metadata", "labels", "annotations", "spec"],
    ...["data", "stringData", "binaryData"],
    ...["resources", "limits", "requests", "hard"],
  ].map((name) => `f:${name}`),
);

/**
 * What a manager owns and `declared` does not mention: each list item, each entry of a collection,
 * and otherwise the outermost field.
 */
export function undeclaredIn(set: FieldSet, desired: unknown, above: FieldKeys = []): FieldKeys[] {
  return Object.entries(set).flatMap(([key, child]) => {
    if (key === ".") return [];
    const value = valueAt(desired, key);
    const keys = [...above, key];
    return value !== undefined || isCollection(key, child)
      ? undeclaredIn(child, value, keys)
      : [keys];
  });
}

/** A declared null counts, since the server records it as applied. */
function valueAt(parent: unknown, key: string): unknown {
  if (Array.isArray(parent)) return parent.find((item) => itemMatches(key, item));
  const name = key.slice(2);
  return isFields(parent) && Object.hasOwn(parent, name) ? parent[name] : undefined;
}

function isCollection(key: string, set: FieldSet): boolean {
  return Object.keys(set).some((child) => collections.has(key) || /^[kv]:/.test(child));
}
