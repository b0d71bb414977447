import type { Fields } from "../objects/kube-object.js";

/** How every variable starts. */
export const opening = "${keelson.";

/** The opening in base64, at each of the three offsets that it can have; or a break within it. */
const encodedOpening = /JHtrZWVsc29u|R7a2VlbHNvbi|ke2tlZWxzb24u|\\[rn]/;
const mayHoldBase64 = /"kind":"Secret"|"binaryData":/;

/** Whether this field of an object is a map of base64 values. */
export function holdsBase64({ kind }: Fields, field: string): boolean {
  return kind === "Secret" ? field === "data" : kind === "ConfigMap" && field === "binaryData";
}

/**
 * False if an object is sure to hold no variable. Every object of every run passes through here, and
 * printing one takes less time than walking it.
 */
export function mentionsVariable(object: Fields): boolean {
  try {
    const json = JSON.stringify(object);
    return json.includes(opening) || (mayHoldBase64.test(json) && encodedOpening.test(json));
  } catch {
    // It is circular, nested too deep or holds a bigint, all of which the walk can deal with.
    return true;
  }
}
