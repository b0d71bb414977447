// Computes and checks OCI content digests.
import { createHash } from "node:crypto";

export function isDigest(text: unknown): text is string {
  return typeof text === "string" && /^(?:sha256:[a-f0-9]{64}|sha512:[a-f0-9]{128})$/.test(text);
}

export function digestOf(content: Uint8Array | string, algorithm = "sha256"): string {
  return `${algorithm}:${createHash(algorithm).update(content).digest("hex")}`;
}

export function hasDigest(content: Uint8Array, digest: string): boolean {
  return digestOf(content, digest.slice(0, digest.indexOf(":"))) === digest;
}
