// Computes JSON patches (RFC 6902).
import { pointerOf, type FieldPath } from "./field-path.js";
import { isFields } from "./kube-object.js";

interface PatchOperation {
  op: "add" | "remove" | "replace";
  path: string;
  value?: unknown;
}

/** The operations that turn `before` into `after`, both as `parseJson` gives them. */
export function jsonPatch(before: unknown, after: unknown, at: FieldPath = []): PatchOperation[] {
  if (before === after) return [];
  const areLists = Array.isArray(before) && Array.isArray(after);
  if (!areLists && !(isFields(before) && isFields(after))) {
    return [{ op: "replace", path: pointerOf(at), value: after }];
  }
  const old = new Map<string, unknown>(Object.entries(before));
  const next = new Map<string, unknown>(Object.entries(after));
  // From the end, since removing an item of a list moves those behind it.
  const removed = [...old.keys()].filter((key) => !next.has(key)).reverse();
  return [
    ...removed.map((key): PatchOperation => ({ op: "remove", path: pointerOf([...at, key]) })),
    ...[...next].flatMap(([key, value]): PatchOperation[] =>
      old.has(key)
        ? jsonPatch(old.get(key), value, [...at, key])
        : [{ op: "add", path: pointerOf([...at, key]), value }],
    ),
  ];
}
