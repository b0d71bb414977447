// Carries earlier passwords over to a new render, with all that the chart derives from them.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { isSecret } from "../../objects/kinds.js";
import { knownAmong, type Earlier, type Generated, type PlacedText } from "./generated-values.js";
import { holdsCopy, passwordIn, withCopiesReplaced, type Replacement } from "./password-copies.js";

export interface KeptPasswords {
  /** With the texts that they are to have. */
  kept: PlacedText[];
  /** The values in Secrets that are generated anew. */
  renewed: Generated[];
  /** Those whose earlier value holds a password that cannot be carried over. */
  lost: Generated[];
}

/** `other` is the password in the second render. */
type Password = Replacement & { other: string };

/** As `htpasswd` and `bcrypt` make. It differs in each render, even for a password that was given. */
const bcryptHash = /\$2[aby]\$10\$[./\w]{53}/g;
/** Each takes a tenth of a second. */
const mostHashComparisons = 100;

export function isHash({ text }: PlacedText): boolean {
  return text.search(bcryptHash) >= 0;
}

/** As `now` makes. Two renders disagree only on digits, the first of them late in a date or a number. */
function isTime({ text, other }: Generated): boolean {
  const shared = text.slice(
    0,
    [...text].findIndex((it, at) => it !== other[at]),
  );
  return /\d[\d:T .-]{5}$/.test(shared) && text.replace(/\d/g, "") === other.replace(/\d/g, "");
}

/** For an input that may have changed, on which certificates depend. Earlier values win a tie. */
export async function keptPasswords(
  generated: readonly Generated[],
  earlier: Earlier,
): Promise<KeptPasswords> {
  const inSecrets = generated.filter((it) => isSecret(it.object) && !isTime(it));
  const isCertified = certifiedAmong(generated);
  const known = knownAmong(inSecrets, earlier);

  const texts = new Map<Generated, string>();
  const passwords: Password[] = [];
  const unkept = new Map<Generated, string>();
  // A password comes before the longer values that hold it.
  for (const [value, was] of [...known].sort(([a], [b]) => a.text.length - b.text.length)) {
    if (isHash(value) || isCertified(value)) continue;
    const found = passwordsIn(value, was, passwords);
    passwords.push(...found);
    if (found.length > 0) texts.set(value, was);
    else unkept.set(value, was);
  }
  const rehash = rehasherOf(passwords);
  for (const value of generated.filter((it) => !texts.has(it))) {
    const hashed = await rehash(value.text, known.get(value));
    const text = passwords.reduce(withCopiesReplaced, hashed);
    if (text !== value.text) texts.set(value, text);
  }
  return {
    kept: [...texts].map(([value, text]) => ({ ...value, text })),
    renewed: inSecrets.filter((it) => !texts.has(it)),
    lost: [...unkept].flatMap(([value, was]) =>
      isCopy(value, passwords) && agrees(value, was, passwords) ? [] : value,
    ),
  };
}

/** Makes a test of whether a value is a certificate, or a key that belongs with one. */
function certifiedAmong(generated: readonly Generated[]): (value: Generated) => boolean {
  // A webhook's `caBundle` is in base64.
  const pemOf = ({ text }: Generated): string =>
    Buffer.from(text, text.startsWith("LS0t") ? "base64" : "latin1").toString();
  const certificates = generated.filter((it) => pemOf(it).includes("-BEGIN CERTIFICATE-"));
  const isKeyOf = (certificate: Generated, key: string): boolean => {
    try {
      return new X509Certificate(pemOf(certificate)).checkPrivateKey(createPrivateKey(key));
    } catch {
      return false;
    }
  };
  return ({ object, text }) =>
    text.includes("-----BEGIN") &&
    certificates.some((it) => it.object === object || isKeyOf(it, text));
}

/** The whole value and its generated part, unless that is a known password or contradicts one. */
function passwordsIn(value: Generated, was: string, known: readonly Password[]): Password[] {
  const { text, other } = value;
  if (isCopy(value, known) || !agrees(value, was, known)) return [];
  const whole = { from: text, to: was, other };
  const part = passwordIn(whole, other);
  if (!part) return [];
  const twin = passwordIn({ from: text, to: other }, other);
  // What may have been escaped is not the password itself.
  return twin && part.from !== text && !/[\\%]/.test(part.to)
    ? [whole, { ...part, other: twin.to }]
    : [whole];
}

/** Whether the passwords account for all that differs between the two renders. */
function isCopy({ text, other }: Generated, passwords: readonly Password[]): boolean {
  const swaps = passwords.map(({ from, other: to }) => ({ from, to }));
  return swaps.reduce(withCopiesReplaced, text) === other;
}

/** Whether the earlier value held the passwords that stay. The text around them may have changed. */
function agrees({ text }: Generated, was: string, passwords: readonly Password[]): boolean {
  const isInnermost = (outer: Password): boolean =>
    !passwords.some(({ from }) => from !== outer.from && holdsCopy(outer.from, from));
  return passwords.every(
    (it) => !holdsCopy(text, it.from) || !isInnermost(it) || holdsCopy(was, it.to),
  );
}

/** Makes a function that turns the hash of a new password into one of the password that stays. */
function rehasherOf(
  passwords: readonly Password[],
): (text: string, was: string | undefined) => Promise<string> {
  let comparisons = 0;
  const rehashed = async (made: string, earlier = ""): Promise<string> => {
    const bcrypt = await import("bcryptjs");
    for (const { from, to } of passwords) {
      if (++comparisons > mostHashComparisons || !(await bcrypt.compare(from, made))) continue;
      return (await bcrypt.compare(to, earlier)) ? earlier : bcrypt.hash(to, bcrypt.getSalt(made));
    }
    return made;
  };
  return async (text, was) => {
    const earlier = was?.match(bcryptHash);
    for (const [at, made] of (text.match(bcryptHash) ?? []).entries()) {
      const hash = await rehashed(made, earlier?.[at]);
      text = text.replace(made, () => hash);
    }
    return text;
  };
}
