// Carries earlier passwords over to a new render, with all that the chart derives from them.
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import {
  bcryptHash,
  fitsRenders,
  hashesAndPemIn,
  isReordered,
  renewalTestFor,
  withoutHashesAndPem,
} from "./generated-text.js";
import {
  finderAmong,
  knownAmong,
  textAt,
  type Earlier,
  type Generated,
  type PlacedText,
} from "./generated-values.js";
import { holdsCopy, passwordIn, withCopiesReplaced, type Replacement } from "./password-copies.js";

interface KeptPasswords {
  /** With the texts that they are to have. */
  kept: PlacedText[];
  /** The values in Secrets that are generated anew. */
  renewed: Generated[];
  /** Those whose earlier value holds a password that cannot be carried over. */
  lost: Generated[];
}

/** `other` is the password in the second render. */
type Password = Replacement & { other: string };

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

/** Not a time, nor a list in random order. */
export function isRandomSecret(value: Generated): boolean {
  return isSecret(value.object) && !isTime(value) && !isReordered(value.text, value.other);
}

/**
 * For an input that may have changed, on which certificates depend. An earlier value stays only if
 * the new input could have given it. Earlier values win a tie.
 */
export async function keptPasswords(
  generated: readonly Generated[],
  earlier: Earlier,
  renderAgain: (index: number) => Promise<{ objects: KubeObject[] }>,
): Promise<KeptPasswords> {
  const inSecrets = generated.filter(isRandomSecret);
  const isRenewed = renewalTestFor(generated.map((it) => it.text));
  const known = knownAmong(inSecrets, earlier);

  const texts = new Map<Generated, string>();
  const passwords: Password[] = [];
  const lost: Generated[] = [];
  // A password comes before the longer values that hold it.
  for (const [value, was] of [...known].sort(([a], [b]) => a.text.length - b.text.length)) {
    const { object, path, text, other } = value;
    const parts = hashesAndPemIn(text, other);
    const textOfRender = async (index: number): Promise<string> =>
      textAt(finderAmong((await renderAgain(index)).objects)(object), path) ?? "";
    if (!agrees(value, was, passwords)) lost.push(value);
    else if (parts.some(isRenewed)) {
      // The value is made anew, so it must hold no password of its own.
      const rest = { text: withoutHashesAndPem(text), other: withoutHashesAndPem(other) };
      if (!parts.every(isRenewed) || !isCopy(rest, passwords)) lost.push(value);
    } else if (isCopy(value, passwords)) continue;
    else if (await fitsRenders(was, [text, other], textOfRender)) {
      passwords.push(...passwordsIn(value, was));
      texts.set(value, was);
    } else lost.push(value);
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
    // A longer value may have brought the password that a shorter one copies.
    lost: lost.filter(
      (it) => !isCopy(it, passwords) || !agrees(it, known.get(it) ?? "", passwords),
    ),
  };
}

/** The whole value, and its generated part. */
function passwordsIn({ text, other }: Generated, was: string): Password[] {
  const whole = { from: text, to: was, other };
  const part = passwordIn(whole, other);
  const twin = passwordIn({ from: text, to: other }, other);
  // What may have been escaped is not the password itself.
  return part && twin && part.from !== text && !/[\\%]/.test(part.to)
    ? [whole, { ...part, other: twin.to }]
    : [whole];
}

/** Whether the passwords account for all that differs between the two renders. */
function isCopy(
  { text, other }: Pick<Generated, "text" | "other">,
  passwords: readonly Password[],
): boolean {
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
