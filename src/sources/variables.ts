// Substitutes `${keelson.NAME}` variables in objects.
import { InputBudget } from "../manifests/limits.js";
import { KeelsonError } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import { isFields, type Fields } from "../objects/kube-object.js";
import { copyOrigin, isFilled, markFilled } from "../objects/origin.js";
import {
  Filler,
  holdsBase64,
  maxInserted,
  opening,
  type FillOptions,
  type Variables,
} from "./variable-filler.js";

export type { Variables };

/** The opening in base64, at each of the three offsets that it can have; or a break within it. */
const encodedOpening = /JHtrZWVsc29u|R7a2VlbHNvbi|ke2tlZWxzb24u|\\[rn]/;
const mayHoldBase64 = /"kind":"Secret"|"binaryData":/;

/**
 * Replaces `${keelson.NAME}` in the keys and strings of objects, and within a Secret's base64;
 * `$${keelson.NAME}` stands for that text itself. A variable that is not defined is an error. A
 * value stays text and is never searched, by this call or a later one on its result. A string that
 * is exactly `${keelson.NAME:int}`, `:bool` or `:json` becomes a value of that type.
 *
 * The controller fills the spec of a Manifest or Fleet. So there a name that is not defined stays,
 * and without `values` the whole spec stays as written.
 *
 * A part with no variable is shared with the input, and each object keeps its origin.
 */
export function substitute<T extends object>(
  objects: readonly T[],
  values: Variables | undefined,
  { implied, ...rest }: FillOptions = {},
): T[] {
  requireText(values);
  const budget = { characters: maxInserted, values: new InputBudget().values };
  return objects.map((object) => {
    if (!isFields(object) || isFilled(object) || !mentionsVariable(object)) return object;
    const options = { ...rest, implied: implied && !holdsManifests(object) ? implied : undefined };
    const filler = new Filler(object, values, options, budget);
    const copy = Object.setPrototypeOf(filler.fill(), Object.getPrototypeOf(object) as object) as T;
    copyOrigin(object, copy);
    markFilled(copy);
    return copy;
  });
}

/** Throws unless each variable is defined, and has its type. The input may hold patches as text. */
export function checkVariables(input: readonly object[], values: Variables): void {
  substitute(input, values, { mayBeUnparsed: true });
}

/** The data that `substitute` turns into this. */
export function escapeVariables<T>(value: T): T {
  if (typeof value === "string") return value.replaceAll(opening, () => `$${opening}`) as T;
  if (Array.isArray(value)) return value.map(escapeVariables) as T;
  return isFields(value)
    ? (Object.fromEntries(Object.entries(value).map(escapeVariables)) as T)
    : value;
}

/**
 * False if an object is sure to hold no variable. Every object of every run passes through here, and
 * serialising is faster than walking.
 */
function mentionsVariable(object: Fields): boolean {
  try {
    const json = JSON.stringify(object);
    return json.includes(opening) || (mayHoldBase64.test(json) && encodedOpening.test(json));
  } catch {
    // The object is circular, nested too deep or holds a bigint. The walk handles each.
    return true;
  }
}

/** Whether a ConfigMap or Secret holds manifests, as the source of a Manifest or Fleet does. */
function holdsManifests(object: Fields): boolean {
  if (object.kind !== "ConfigMap" && object.kind !== "Secret") return false;
  return ["data", "stringData", "binaryData"].some((field) =>
    Object.values(fieldAt<Fields>(object, field) ?? {}).some((value) => {
      const text = Buffer.from(String(value), holdsBase64(object, field) ? "base64" : "utf8");
      return text.includes("apiVersion") && text.includes("metadata");
    }),
  );
}

/** A number would be written as JavaScript prints it, and `undefined` as that word. */
function requireText(values: Variables | undefined): void {
  for (const [name, value] of Object.entries(values ?? {})) {
    if (typeof value !== "string") {
      throw new KeelsonError("InvalidInput", `the value of the variable ${name} is not a string`);
    }
  }
}
