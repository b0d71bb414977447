// Encodes and decodes the gzipped JSON that a Fleet stores in Secrets.
import { gunzipSync, gzipSync } from "node:zlib";
import type { z } from "zod";
import { parseJson, stringifyJson } from "../../objects/json.js";
import { MiB } from "../../objects/size.js";

const largest = 8 * MiB;

export function encodeJson(value: unknown): string {
  return gzipSync(stringifyJson(value)).toString("base64");
}

/** Unreadable data counts as missing, since a parser's error would quote the Secret. */
export function decodeJson<T>(schema: z.ZodType<T>, encoded = ""): T | undefined {
  try {
    const text = gunzipSync(Buffer.from(encoded, "base64"), { maxOutputLength: largest });
    return schema.parse(parseJson(text.toString()));
  } catch {
    return undefined;
  }
}
