// Hashes a JSON value.
import { hash } from "node:crypto";
import { stringifyJson } from "../../objects/json.js";

export function digestOfJson(value: unknown): string {
  return `sha256:${hash("sha256", stringifyJson(value))}`;
}
