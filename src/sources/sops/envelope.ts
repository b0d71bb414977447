// What SOPS encrypted in one go: a file, or a part of a stream that was joined from several.
import type { Fields } from "../../objects/kube-object.js";

export interface Envelope {
  /** The file, with a line unless the envelope starts it. */
  place: string;
  /** As `sops --input-type` names it. */
  format: "yaml" | "json" | "binary" | "dotenv" | "ini";
  text: string;
  /** The `sops` block, which holds the MAC and names the keys. */
  block: Fields;
  /** The text with this block alone. Throws if sops could find another in it. */
  withBlock(block: Fields): string;
  /** Set for one document of a file whose MAC was checked whole. It is decrypted to JSON. */
  isExcerpt?: boolean;
  open(decrypt: (envelope: Envelope) => Promise<Buffer>): Promise<Opened>;
}

export interface Opened {
  content: string | Uint8Array;
  sensitive: string[];
}

/** Text that stays as it is, or an envelope. */
export type Part = string | Envelope;

/** Go matches the names of fields in any case, and takes `ſ` for `s`. */
export function namesBlock(key: string): boolean {
  return /^sops$/iu.test(key);
}
