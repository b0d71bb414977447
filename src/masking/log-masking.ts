// Masks Secrets in container logs. A program seldom prints a whole value, but rather the
// password from a URL or a settings file.
import { decoded } from "./embedded-secrets.js";
import { mask, maskerOf, replacerOf, shortestDistinct } from "./text-masking.js";

/** A setting's value ends at a separator, at its closing quote, or with its line. */
const settings = [
  /[=:][ \t]*["']?([^\s"',;&]+)/g,
  /[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)')/g,
  /^[^=:\n\r\u2028\u2029]*[=:][ \t]*(\S[^\r\n]*)/gm,
];
export const urlPassword = /(\/\/[^\s/:@]*:)([^\s/@]+)@/g;

/** Masks some Secrets' base64 values, the secret parts of those, and the password of any URL. */
export function partsMaskerOf(values: readonly string[]): (text: string) => string {
  const texts = values.map(decoded);
  const parts = texts.flatMap((text) => [
    ...settings
      .flatMap((it) => [...text.matchAll(it)])
      .map(([, one, other]) => (one ?? other ?? "").trim()),
    ...[...text.matchAll(urlPassword)].map(([, , password = ""]) => password),
  ]);
  const long = [...texts, ...parts].filter((it) => it.length >= shortestDistinct);
  const maskWhole = maskerOf(values);
  const encoded = long.flatMap(withinBase64);
  return (text) => {
    const rest = maskWhole(text);
    const maskParts = replacerOf([...long, ...encoded.flatMap((it) => withEnds(it, rest))]);
    return maskParts(rest).replace(urlPassword, `$1${mask}@`);
  };
}

/** How a text looks within a longer one in base64, such as `user:password`, at each of three offsets. */
export function withinBase64(text: string): string[] {
  const bytes = Buffer.from(text);
  return [0, 1, 2]
    .map((skip) =>
      bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)).toString("base64"),
    )
    .filter((form) => form.length >= 8);
}

/** Each place of such a form in a text, with the groups beside it, which hold the first and last bytes. */
export function withEnds(form: string, text: string): string[] {
  const pieces = text.split(form);
  return pieces.slice(1).map((after, index) => {
    const [start = ""] = /[a-z\d+/]*$/i.exec(pieces[index]?.slice(-4) ?? "") ?? [];
    const [end = ""] = /^[a-z\d+/=]{0,4}/i.exec(after) ?? [];
    return start + form + end;
  });
}
