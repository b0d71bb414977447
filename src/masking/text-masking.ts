// Masks the values of Secrets in messages, such as the API server's errors.
import { fieldAt, leavesOf } from "../objects/field-path.js";
import { refOf } from "../objects/identity.js";
import { withEscapes } from "../objects/json.js";
import type { KubeObject } from "../objects/kube-object.js";
import { escapedForRegExp } from "../objects/regexp.js";
import { decoded, secretsIn, spellsOutSecret, textsOf } from "./embedded-secrets.js";

/** What every output shows in place of a secret value. */
export const mask = "***";
/** A shorter value also occurs by chance, within ordinary words. */
export const shortestDistinct = 6;

/** Where the server quotes what it was sent or has stored, in forms too many to search for. */
const echoes: [RegExp, string][] = [
  [
    /\b((?:Invalid|Unsupported|Duplicate) value: )(?:"(?:[^"\\]|\\.)*"|-?[\d.]+(?=: )|.*)/gs,
    `$1${mask}`,
  ],
  [/(, got |cannot unmarshal number |unrecognized type: ).*/g, `$1${mask}`],
  [/(?:&?value\.\w+\{|map\[|\[\]byte\{|\{\\*").*/gs, mask],
];

/** Removes a Secret's values from the server's message about it. `sent` is the object or patch. */
export function scrubSecret(text: string, sent: unknown): string {
  return scrub(text, valuesOf(sent));
}

/**
 * The same for an object of another kind, which may embed Secrets: in what was sent, or in what is
 * stored, which shows only when the server quotes it. Any other text stays as it is.
 */
export function scrubEmbeddedSecrets(text: string, sent: unknown): string {
  const values = secretsIn(sent);
  return values.length > 0 || spellsOutSecret(text) ? scrub(text, values) : text;
}

/** The same for objects that came out of a Secret: whatever their kinds, only their names may show. */
export function scrubAllValues(text: string, objects: readonly KubeObject[]): string {
  const names = new Set(objects.flatMap((it) => Object.values<unknown>({ ...refOf(it) })));
  // Masking every short word would leave no message. The server quotes those, so `echoes` has them.
  const values = leavesOf(objects).filter(
    (it): it is string => typeof it === "string" && it.length >= shortestDistinct && !names.has(it),
  );
  return text
    .split("\n")
    .map((line) => scrub(line, values))
    .join("\n");
}

/** Whether a Secret's text reveals a value. A short one occurs within it by chance. */
export function isPartOf(value: string, text: string): boolean {
  return value.length >= shortestDistinct ? text.includes(value) : text === value;
}

/** Masks every quoted string, where the secret values are not known. */
export function maskQuoted(text: string): string {
  return text.replace(/"(?:[^"\\]|\\.)*"/g, `"${mask}"`);
}

function scrub(text: string, values: readonly string[]): string {
  const scrubbed = maskerOf(values)(text);
  return echoes.reduce((rest, [echo, masked]) => rest.replace(echo, masked), scrubbed);
}

/** Makes a function that masks values in a text: plain, in base64, in JSON or in a URL. */
export function maskerOf(values: readonly string[]): (text: string) => string {
  return replacerOf(values.flatMap(formsOf));
}

/** Masks exactly these strings, the longest first, since it may contain another. */
export function replacerOf(strings: readonly string[]): (text: string) => string {
  const sorted = [...new Set(strings)].sort((a, b) => b.length - a.length);
  return (text) => sorted.reduce(maskString, text);
}

function valuesOf(sent: unknown): string[] {
  if (!Array.isArray(sent)) return textsOf([fieldAt(sent, "data"), fieldAt(sent, "stringData")]);
  return sent.flatMap((operation) => {
    const path = String(fieldAt<string>(operation, "path"));
    const value = fieldAt(operation, "value");
    return /^\/(data|stringData)\b/.test(path) ? textsOf(value) : valuesOf(value);
  });
}

export function formsOf(value: string): string[] {
  return [value, decoded(value), Buffer.from(value).toString("base64")]
    .flatMap((form) => [
      form.trim(),
      ...inJson(form),
      encodeURIComponent(Buffer.from(form.trim()).toString()),
      ...form.split(/\r?\n/).filter((line) => line.length >= 8),
    ])
    .filter((form) => form.trim() !== "");
}

function maskString(text: string, value: string): string {
  return text.replaceAll(patternOf(value), mask);
}

/** As JavaScript writes a text in JSON, and as Go does, which also escapes what HTML would read. */
export function inJson(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  return [json, withEscapes(json, /[<>&\u2028\u2029]/g)];
}

/** As a template's `urlquery` writes a text. */
export function inQuery(text: string): string {
  const query = new URLSearchParams({ "": text }).toString();
  return query.slice(1).replaceAll("*", "%2A").replaceAll("%7E", "~");
}

/** A short value is masked only as a whole word, or a value of "e" would ruin the message. */
export function patternOf(value: string): string | RegExp {
  if (value.length >= shortestDistinct) return value;
  return new RegExp(`(?<![a-z0-9])${escapedForRegExp(value)}(?![a-z0-9])`, "gi");
}
