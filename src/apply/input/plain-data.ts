// Copies the caller's objects as JSON data, and digests them.
import { hash } from "node:crypto";
import { invalidInput, type KeelsonError } from "../../objects/errors.js";
import { describePath, maxNesting } from "../../objects/field-path.js";
import { stringifyJson } from "../../objects/json.js";
import type { Fields } from "../../objects/kube-object.js";

/** Sorts keys, so that equal objects give equal digests. Refuses what JSON would alter, such as NaN. */
export function plainCopy(value: unknown, path: string[] = []): unknown {
  if (typeof value !== "object" || value === null) {
    const isData = typeof value === "number" ? Number.isFinite(value) : typeof value !== "function";
    if (!isData) throw notData(path);
    return value;
  }
  if (path.length > maxNesting) {
    throw invalidInput(`nested deeper than ${maxNesting} levels, or circular`);
  }
  if (Array.isArray(value)) return value.map((item, index) => copyAt(path, String(index), item));
  const isLiteral = Object.getPrototypeOf(value) === Object.prototype;
  const mayConvert = isLiteral ? Object.hasOwn(value, "toJSON") : !Buffer.isBuffer(value);
  if (mayConvert && typeof (value as Fields).toJSON === "function") {
    return plainCopy((value as { toJSON(): unknown }).toJSON(), [...path, "toJSON"]);
  }
  if (!isLiteral && (Symbol.iterator in value || value instanceof Promise)) throw notData(path);

  const copy: Fields = {};
  for (const key of Object.keys(value).sort()) {
    const item = copyAt(path, key, (value as Fields)[key]);
    if (item === undefined) continue;
    if (key !== "__proto__") copy[key] = item;
    else Object.defineProperty(copy, key, { value: item, enumerable: true, writable: true });
  }
  return copy;
}

export function shortDigestOf(plain: unknown): string {
  return hash("sha256", stringifyJson(plain), "base64url").slice(0, 16);
}

function copyAt(path: string[], key: string, value: unknown): unknown {
  if (typeof value === "string") return value;
  path.push(key);
  const copy = plainCopy(value, path);
  path.pop();
  return copy;
}

function notData(path: string[]): KeelsonError {
  return invalidInput(`${describePath(path)} holds a value that JSON cannot represent`);
}

/** An untyped caller may pass one object, or a promise. */
export function requireList(objects: unknown): void {
  if (Array.isArray(objects)) return;
  const hint = objects instanceof Promise ? "await the promise first" : "put one object in [ ]";
  throw invalidInput(`the objects must be given as a list; ${hint}`);
}
