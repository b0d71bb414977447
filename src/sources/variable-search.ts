import type { Fields } from "../objects/kube-object.js";

/** How every variable starts. */
export const opening = "${keelson.";

/** The opening in base64, at each of the three offsets that it can have; or a break within it. */
const encodedOpening = /JHtrZWVsc29u|R7a2VlbHNvbi|ke2tlZWxzb24u|[\r\n]/;

/** Whether this field of an object is a map of base64 values. */
export function holdsBase64({ kind }: Fields, field: string): boolean {
  return kind === "Secret" ? field === "data" : kind === "ConfigMap" && field === "binaryData";
}

/**
 * False if a value is sure to hold no variable; nesting past `levels` counts as one. Every object
 * of every run passes through here, so it allocates nothing.
 */
export function mentionsVariable(value: unknown, levels: number, base64 = false): boolean {
  if (typeof value === "string") {
    return hasOpening(value) || (base64 && encodedOpening.test(value));
  }
  if (typeof value !== "object" || value === null) return false;
  if (levels < 0) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (mentionsVariable(item, levels - 1)) return true;
    return false;
  }
  const fields = value as Fields;
  for (const key in fields) {
    if (hasOpening(key)) return true;
    const encoded =
      base64 || ((key === "data" || key === "binaryData") && holdsBase64(fields, key));
    if (mentionsVariable(fields[key], levels - 1, encoded)) return true;
  }
  return false;
}

function hasOpening(text: string): boolean {
  return text.length >= opening.length && text.includes("$") && text.includes(opening);
}
