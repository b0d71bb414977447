import { gunzipSync, gzipSync } from "node:zlib";
import type { z } from "zod";
import { parseJson, stringifyJson } from "../../objects/json.js";

const largest = 8 * 2 ** 20;

/** A value as compressed JSON, for a key of a Secret. */
export function encodeJson(value: unknown): string {
  return gzipSync(stringifyJson(value)).toString("base64");
}

/** What cannot be read counts as missing. A parser's message would quote it. */
export function decodeJson<T>(schema: z.ZodType<T>, encoded = ""): T | undefined {
  try {
    const text = gunzipSync(Buffer.from(encoded, "base64"), { maxOutputLength: largest });
    return schema.parse(parseJson(text.toString()));
  } catch {
    return undefined;
  }
}
