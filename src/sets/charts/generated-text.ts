// Tells what a generated text is made of, and whether a template could have given an earlier one.
import { createPrivateKey, X509Certificate } from "node:crypto";

/** As `htpasswd` and `bcrypt` make. It differs in each render, even for a password that was given. */
export const bcryptHash = /\$2[aby]\$10\$[./\w]{53}/g;
/** Plain, or in base64 as in a webhook's `caBundle`. */
const pem = /-----BEGIN ([A-Z ]+)-----[^-]+-----END \1-----|LS0tLS1CRUdJTi[\w+/]+=*/g;
const hashOrPem = new RegExp(`${bcryptHash.source}|${pem.source}`, "g");
/** An agreement by chance is unlikely to last this long, even among digits. */
const mostRenders = 10;

const decoded = (part: string): string =>
  part.startsWith("LS0t") ? Buffer.from(part, "base64").toString() : part;
const isCertificate = (part: string): boolean => decoded(part).includes("-BEGIN CERTIFICATE-");
const wordsOf = (text: string): string[] => text.match(/[a-z0-9]+/gi) ?? [];

/** The hashes, certificates and keys in a text, but for those that `other` has too. */
export function hashesAndPemIn(text: string, other = ""): string[] {
  return (text.match(hashOrPem) ?? []).filter((it) => !other.includes(it));
}

/** Only the type of each is left. Those that `isGiven` stay whole. */
export function withoutHashesAndPem(text: string, isGiven?: (part: string) => boolean): string {
  return text.replace(hashOrPem, (it) =>
    isGiven?.(it) ? it : (/BEGIN [A-Z ]+/.exec(decoded(it))?.[0] ?? "$"),
  );
}

/** Makes a test for what each render makes anew: a hash, a certificate, or the key of one in `texts`. */
export function renewalTestFor(texts: readonly string[]): (part: string) => boolean {
  const certificates = texts.flatMap((it) => hashesAndPemIn(it)).filter(isCertificate);
  const isKeyOf = (certificate: string, key: string): boolean => {
    try {
      return new X509Certificate(decoded(certificate)).checkPrivateKey(createPrivateKey(key));
    } catch {
      return false;
    }
  };
  return (part) =>
    part.startsWith("$") ||
    isCertificate(part) ||
    certificates.some((it) => isKeyOf(it, decoded(part)));
}

/** As `keys` gives, whose order is random. */
export function isReordered(text: string, other: string): boolean {
  const words = wordsOf(text).sort();
  return words.length > 1 && words.join() === wordsOf(other).sort().join();
}

/**
 * Whether `was` has all that the renders have in common: their length, each character in its place,
 * and each word. Random texts agree here and there by chance, which a further render rules out.
 */
export async function fitsRenders(
  was: string,
  [text, other]: [string, string],
  textOfRender: (index: number) => Promise<string>,
): Promise<boolean> {
  const shapeOf = (it: string): string =>
    withoutHashesAndPem(it, (part) => text.includes(part) && other.includes(part));
  const [earlier, first] = [shapeOf(was), shapeOf(text)];
  if (earlier.length !== first.length) return false;
  const earlierWords = new Set(wordsOf(earlier));
  let places = [...first].flatMap((it, at) => (it === earlier[at] ? [] : at));
  let words = wordsOf(first).filter((it) => !earlierWords.has(it));
  for (let index = 1; index < mostRenders; index++) {
    const next = shapeOf(index === 1 ? other : await textOfRender(index));
    // Text that moves cannot be compared by its place.
    if (next.length !== first.length) return false;
    const nextWords = new Set(wordsOf(next));
    places = places.filter((at) => next[at] === first[at]);
    words = words.filter((it) => nextWords.has(it));
    if (places.length + words.length === 0) return true;
  }
  return false;
}
