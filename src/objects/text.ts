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
