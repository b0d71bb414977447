// Finds and replaces a password where it stands within other text, as it is or encoded.
import { hash } from "node:crypto";
import { inJson, inQuery, shortestDistinct } from "../../masking/text-masking.js";

/** Its texts have one character for each byte, since a key may be binary. */
export interface Replacement {
  from: string;
  to: string;
}

const asUtf8 = (text: string): string => Buffer.from(text, "latin1").toString();

/** A text with nothing to escape matches several. The first wins, so the quoted ones come first. */
const forms: ((text: string) => string)[] = [
  (it) => `"${inJson(it)[1]}"`,
  (it) => `"${inJson(it)[0]}"`,
  (it) => it,
  (it) => encodeURIComponent(asUtf8(it)),
  (it) => inQuery(asUtf8(it)),
  (it) => hash("sha256", Buffer.from(it, "latin1")),
];

export function withCopiesReplaced(value: string, { from, to }: Replacement): string {
  if (from.length < shortestDistinct) return value;
  const inText = (text: string): string =>
    forms.reduce((rest, form) => replaced(rest, form(from), form(to)), text);
  return inText(value).replace(/[\w+/]{8,}=*/g, (run) => {
    const bytes = Buffer.from(run, "base64").toString("latin1");
    return bytes.includes(from) ? btoa(replaced(bytes, from, to)) : run;
  });
}

export function holdsCopy(value: string, password: string): boolean {
  return value === password || withCopiesReplaced(value, { from: password, to: "" }) !== value;
}

/** A new password may be the old one and more, and must not grow each time. */
function replaced(text: string, from: string, to: string): string {
  const parts = to.includes(from) ? text.split(to) : [text];
  return parts.map((it) => it.replaceAll(from, () => to)).join(to);
}

/**
 * Without the text that `from` and `other` both have around a password, such as the rest of a URL.
 * Undefined if `to` has other text there.
 */
export function passwordIn({ from, to }: Replacement, other: string): Replacement | undefined {
  const reversed = (it: string): string => [...it].reverse().join("");
  const before = sharedStart(from, other, to);
  const after = sharedStart(reversed(from), reversed(other), reversed(to));
  if (before === undefined || after === undefined) return undefined;
  const middleOf = (text: string): string => text.slice(before, text.length - after);
  return { from: middleOf(from), to: middleOf(to) };
}

function sharedStart(a: string, b: string, c: string): number | undefined {
  const end = [...a].findIndex((it, at) => it !== b[at]);
  const shared = a.slice(0, Math.max(0, end));
  // Random text may begin alike by chance, and base64 ends in its padding.
  const certain = shared.replace(/(?<![a-z0-9+/=])[a-z0-9+/=]+$/i, "");
  const candidates = [
    shared.replace(/(?<![a-z0-9])[a-z0-9]+$/i, ""),
    certain.length < 2 ? "" : certain,
  ];
  return candidates.find((it) => c.startsWith(it))?.length;
}
