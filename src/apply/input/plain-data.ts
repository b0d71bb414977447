// Copies the caller's objects as JSON data.
import { KeelsonError } from "../../objects/errors.js";
import { pointerOf } from "../../objects/field-path.js";
import type { Fields } from "../../objects/kube-object.js";

const deepest = 256;

/** Sorts keys, so that equal objects give equal digests. Refuses what JSON would alter, such as NaN. */
export function plainCopy(value: unknown, path: string[] = []): unknown {
  if (typeof value !== "object" || value === null) {
    const isData = typeof value === "number" ? Number.isFinite(value) : typeof value !== "function";
    if (!isData) throw notData(path);
    return value;
  }
  if (path.length > deepest) {
    throw new KeelsonError("InvalidInput", `nested deeper than ${deepest} levels, or circular`);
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

function copyAt(path: string[], key: string, value: unknown): unknown {
  if (typeof value === "string") return value;
  path.push(key);
  const copy = plainCopy(value, path);
  path.pop();
  return copy;
}

function notData(path: string[]): KeelsonError {
  return new KeelsonError("InvalidInput", `${pointerOf(path)} holds a value that JSON cannot`);
}

/** An untyped caller may pass one object, or a promise. */
export function requireList(objects: unknown): void {
  if (Array.isArray(objects)) return;
  const hint = objects instanceof Promise ? "await the promise first" : "put one object in [ ]";
  throw new KeelsonError("InvalidInput", `the objects must be given as a list; ${hint}`);
}
