// Computes JSON merge patches (RFC 7386), in which null removes a key and a list is replaced whole.
import { isDeepStrictEqual } from "node:util";
import { fieldAt } from "./field-path.js";
import { isFields, type Fields } from "./kube-object.js";

/** The patch that turns `before` into `after`, removing absent keys. Undefined if they are equal. */
export function mergePatch(before: unknown, after: unknown): unknown {
  if (isDeepStrictEqual(before, after)) return undefined;
  if (!isFields(before) || !isFields(after)) return after ?? null;
  return mapFields({ ...before, ...after }, (key) =>
    mergePatch(fieldAt(before, key), fieldAt(after, key)),
  );
}

/**
 * The patch that sets `fields`, leaving absent keys and removing those given as undefined.
 * Undefined if nothing differs. With `shallow`, a nested map that differs is sent in full.
 */
export function partialMergePatch(
  before: unknown,
  fields: Fields,
  { shallow = false } = {},
): Fields | undefined {
  const patch = mapFields(fields, (key) => {
    const [old, value] = [fieldAt(before, key), fields[key]];
    if (isFields(value) && !shallow) return partialMergePatch(old, value);
    return canonical(old) === canonical(value) ? undefined : (value ?? null);
  });
  return Object.keys(patch).length > 0 ? patch : undefined;
}

/** Gives each key of `fields` a new value, and drops the keys whose new value is undefined. */
export function mapFields(fields: object, valueOf: (key: string) => unknown): Fields {
  const pairs = Object.keys(fields).map((key) => [key, valueOf(key)] as const);
  return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
}

/** Without the keys whose value is undefined. */
export function defined(fields: Fields): Fields {
  return mapFields(fields, (key) => fields[key]);
}

/** The API server sorts keys, and drops those without a value. */
function canonical(value: unknown): string | undefined {
  return JSON.stringify(value, (_, item: unknown) =>
    item?.constructor === Object ? Object.fromEntries(Object.entries(item).sort()) : item,
  );
}
