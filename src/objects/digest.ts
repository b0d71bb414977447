// Computes the digests that name revisions.
import { hash } from "node:crypto";
import { stringifyJson } from "./json.js";

export function digestOfJson(value: unknown): string {
  return `sha256:${hash("sha256", stringifyJson(value))}`;
}
