// Reads cosign's public keys, and checks a signature against them.
import { createHash, createPublicKey, verify, type KeyObject } from "node:crypto";
import { invalidInput } from "../objects/errors.js";

export interface PublicKey {
  /** The SHA-256 of the key, in base64, by which a bundle names it. */
  id: string;
  key: KeyObject;
  hashes: readonly string[];
}

const leastRsaBits = 2048;

/** Depending on its version, cosign hashes with SHA-256 or with the curve's own size. */
const hashesByCurve: Record<string, string[]> = {
  prime256v1: ["sha256"],
  secp384r1: ["sha384", "sha256"],
  secp521r1: ["sha512", "sha256"],
};

/** At least one. `place` names the text in an error, which quotes none of it. */
export function parsePublicKeys(text: string, place: string): PublicKey[] {
  const advice = "give the cosign.pub that cosign generate-key-pair writes";
  if (text.includes("PRIVATE KEY-----")) {
    throw invalidInput(`${place} holds a private key; ${advice}`);
  }
  const blocks = text.split(/(?=-----BEGIN )/).filter((it) => it.startsWith("-----BEGIN "));
  if (blocks.length === 0) throw invalidInput(`${place} holds no PEM public key; ${advice}`);
  return blocks.map((block) => {
    const key = keyIn(block);
    if (!key) throw invalidInput(`${place} holds a damaged key, or not a public key; ${advice}`);
    const der = key.export({ type: "spki", format: "der" });
    return {
      id: createHash("sha256").update(der).digest("base64"),
      key,
      hashes: hashesOf(key, place),
    };
  });
}

/** `signature` is in base64. */
export function isSignedBy(keys: readonly PublicKey[], bytes: Buffer, signature: string): boolean {
  const decoded = Buffer.from(signature, "base64");
  return keys.some(({ key, hashes }) => hashes.some((hash) => verify(hash, bytes, key, decoded)));
}

/** Node would take a certificate too, whose issuer and dates nothing here checks. */
function keyIn(block: string): KeyObject | undefined {
  if (!/^-----BEGIN (RSA )?PUBLIC KEY-----/.test(block)) return undefined;
  try {
    return createPublicKey(block.replace(/^[ \t]+/gm, ""));
  } catch {
    return undefined;
  }
}

function hashesOf(key: KeyObject, place: string): string[] {
  const type = key.asymmetricKeyType;
  const { namedCurve, modulusLength: bits = 0 } = key.asymmetricKeyDetails ?? {};
  if (type === "rsa" && bits >= leastRsaBits) return ["sha256"];
  const hashes = hashesByCurve[namedCurve ?? ""];
  if (hashes) return hashes;
  const name = type === "rsa" ? `RSA-${bits}` : (namedCurve ?? type);
  throw invalidInput(
    `${place} holds a key of the type ${name}, which is not supported; use ECDSA (P-256, P-384 or P-521), or RSA with at least ${leastRsaBits} bits`,
  );
}
