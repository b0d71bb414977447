// Detects input that is still encrypted with SOPS.
import type { FieldPath } from "./field-path.js";
import { isFields, type Fields } from "./kube-object.js";

const ciphertext = "ENC[AES256_GCM,";

/** A kind that is meant to hold ciphertext, such as SopsSecret. */
const carrierInText = /\bkind["']?\s*:\s*["']?\w*Sops/;

/** Masking these would hide every count, line number and switch. */
const commonplace = /^(\s*|-?\d{1,3}|true|false)$/;

/** Whether a value that was decrypted is hidden in output. */
export function worthMasking(text: string): boolean {
  return !commonplace.test(text);
}

export function isCiphertext(value: unknown): boolean {
  return typeof value === "string" && value.startsWith(ciphertext);
}

/** False if a file is sure to hold no encrypted value, in UTF-8 or UTF-16. */
export function mayHoldCiphertext({ buffer, byteOffset, length }: Uint8Array): boolean {
  const bytes = Buffer.from(buffer, byteOffset, length);
  const isWide = bytes[0] === 0xff || bytes[0] === 0xfe;
  return bytes.includes(isWide ? [...ciphertext].join("\0") : ciphertext);
}

/** Whether SOPS wrote this document. A chart's values may have a `sops` key of their own. */
export function hasSopsBlock(document: unknown): document is Fields & { sops: Fields } {
  return isFields(document) && isFields(document.sops) && isCiphertext(document.sops.mac);
}

/** Whether the object's kind is named after SOPS, so that its own operator decrypts it. */
export function carriesCiphertext({ kind }: Fields): boolean {
  return typeof kind === "string" && kind.includes("Sops") && !isCiphertext(kind);
}

/**
 * The path of the first encrypted value. An encrypted file in a Secret, as from a secretGenerator,
 * counts too. A kind named after SOPS is skipped: its operator decrypts it.
 */
export function findCiphertext(value: unknown): FieldPath | undefined {
  if (typeof value !== "object" || value === null) return isCiphertext(value) ? [] : undefined;
  if (Array.isArray(value)) {
    // Every object of every run passes through here, and for...in is slow on a list.
    for (let index = 0; index < value.length; index++) {
      const below = findCiphertext(value[index]);
      if (below) return [String(index), ...below];
    }
    return undefined;
  }
  const fields = value as Fields;
  const { kind } = fields;
  if (carriesCiphertext(fields)) return undefined;
  for (const key in fields) {
    const isValues = kind === "Secret" && (key === "data" || key === "stringData");
    const below = isValues
      ? findInSecret(fields[key], key === "data")
      : findCiphertext(fields[key]);
    if (below) return [key, ...below];
  }
  return undefined;
}

function findInSecret(values: unknown, base64: boolean): FieldPath | undefined {
  if (typeof values !== "object" || values === null) return findCiphertext(values);
  for (const [key, value] of Object.entries(values)) {
    if (typeof value !== "string") continue;
    const text = base64 && !isCiphertext(value) ? Buffer.from(value, "base64").toString() : value;
    if (text.includes(ciphertext) && !carrierInText.test(text)) return [key];
  }
  return undefined;
}

/** `what` names the input, and must not quote it. */
export function encryptedMessage(what: string): string {
  return `${what} is encrypted with SOPS, and the ciphertext would be applied as it is; give it in a file as sops wrote it, with its sops block, and not inline or inside another object`;
}
