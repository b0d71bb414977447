// Parses the JSON of OCI manifests, token responses and pull secrets.
import { isFields, type Fields } from "../objects/kube-object.js";
import { decodeText } from "../objects/text.js";

/** Undefined unless the content is a JSON object. The parser's error would quote the content. */
export function parseRecord(content: string | Uint8Array): Fields | undefined {
  try {
    const value: unknown = JSON.parse(decodeText(Buffer.from(content), "the JSON"));
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
