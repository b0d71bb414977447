// Decodes text files, and recognises those that may be manifests.
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { KeelsonError } from "./errors.js";

/** Reads UTF-8, or the UTF-16 with a byte order mark that PowerShell writes. */
export function decodeText(bytes: Uint8Array, source: string): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new KeelsonError("InvalidInput", `${source}: not valid text; save it as UTF-8`, {
      cause,
    });
  }
}

export function isManifestName(name: string): boolean {
  return /\.(json|yaml|yml)$/i.test(name);
}

/** False if the start of a file shows it to be binary. */
export function isText(start: Uint8Array): boolean {
  return getBOMEncoding(start) !== null || !start.includes(0);
}

/** False if a file is sure to declare no object, in UTF-8 or UTF-16. It saves parsing it. */
export function mayDeclareObjects(content: Buffer): boolean {
  return content.includes("kind") || content.includes("k\0i\0n\0d");
}
