// Judges one cosign signature, in the legacy format or in a bundle.
import { fieldAt } from "../objects/field-path.js";
import { parseRecord } from "./json-record.js";
import { maxSignaturesInBundle } from "./limits.js";
import { isSignedBy, type PublicKey } from "./public-keys.js";

export type Verdict = "valid" | "copied" | "tampered" | "attestation" | "otherKey" | "unreadable";

export const legacyType = "application/vnd.dev.cosign.simplesigning.v1+json";
export const bundleType = "application/vnd.dev.sigstore.bundle.v0.3+json";
export const signaturePredicate = "https://sigstore.dev/cosign/sign/v1";
const statementType = "application/vnd.in-toto+json";

/** This format does not name its key, so a changed payload looks like another key's. */
export function judgeLegacy(
  payload: Buffer,
  signature: string | undefined,
  digest: string,
  keys: readonly PublicKey[],
): Verdict {
  if (!signature) return "unreadable";
  if (!isSignedBy(keys, payload, signature)) return "otherKey";
  const signed = fieldAt(parseRecord(payload), "critical", "image", "docker-manifest-digest");
  return signed === digest ? "valid" : "copied";
}

/** Undefined for someone else's attestation, which says nothing about signatures. */
export function judgeBundle(
  content: Buffer,
  digest: string,
  keys: readonly PublicKey[],
): Verdict | undefined {
  const bundle = parseRecord(content);
  const [type, encoded, signatures] = ["payloadType", "payload", "signatures"].map((field) =>
    fieldAt(bundle, "dsseEnvelope", field),
  );
  if (type !== statementType || typeof encoded !== "string" || !Array.isArray(signatures)) {
    return "unreadable";
  }
  const payload = Buffer.from(encoded, "base64");
  const head = `DSSEv1 ${statementType.length} ${statementType} ${payload.length} `;
  const signed = Buffer.concat([Buffer.from(head), payload]);
  const isOurs = signatures
    .slice(0, maxSignaturesInBundle)
    .map((it) => fieldAt(it, "sig"))
    .some((it) => typeof it === "string" && isSignedBy(keys, signed, it));
  const { predicateType, subject } = parseRecord(payload) ?? {};
  if (!isOurs) {
    const hint = fieldAt(bundle, "verificationMaterial", "publicKey", "hint");
    if (keys.some(({ id }) => id === hint)) return "tampered";
    return predicateType === signaturePredicate ? "otherKey" : undefined;
  }
  if (predicateType !== signaturePredicate) return "attestation";
  const [algorithm = "", hex] = digest.split(":");
  const isAbout = (it: unknown): boolean => fieldAt(it, "digest", algorithm) === hex;
  return Array.isArray(subject) && subject.some(isAbout) ? "valid" : "copied";
}
