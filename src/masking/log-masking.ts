// Masks Secrets in container logs. A program seldom prints a whole value, but rather the
// password from a URL or a settings file.
import { decoded } from "./embedded-secrets.js";
import { mask, maskerOf, replacerOf, shortestDistinct } from "./text-masking.js";

/** A setting's value ends at a separator, at its closing quote, or with its line. */
const settings = [
  /[=:][ \t]*["']?([^\s"',;&]+)/g,
  /[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)')/g,
  /^[^=:\n]*[=:][ \t]*(\S[^\r\n]*)/gm,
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
  const maskParts = replacerOf(long.flatMap((it) => [it, ...withinBase64(it)]));
  return (text) => maskParts(maskWhole(text)).replace(urlPassword, `$1${mask}@`);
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
