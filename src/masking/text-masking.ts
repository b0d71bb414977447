import { fieldAt } from "../objects/field-path.js";
import { secretsIn, spellsOutSecret, textsOf } from "./embedded-secrets.js";

const longestText = 4000;
const mask = "***";

/** Text from elsewhere, made safe for a terminal and a log: one line, of bounded length. */
export function printable(text: string): string {
  const start = text.length > longestText ? `${text.slice(0, longestText)}…` : text;
  return start.replace(/[\p{Cc}\s]+/gu, " ").trim();
}

/** Where the server quotes what it was sent or has stored, in forms too many to search for. */
const echoes: [RegExp, string][] = [
  [/\b((?:Invalid|Unsupported|Duplicate) value: )(?:"(?:[^"\\]|\\.)*"|.*)/gs, `$1${mask}`],
  [/(, got |cannot unmarshal number |unrecognized type: ).*/g, `$1${mask}`],
  [/(?:&?value\.\w+\{|map\[|\[\]byte\{|\{\\*").*/gs, mask],
];

/** Removes a Secret's values from what the server said about it. `sent` is the object or patch. */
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

function scrub(text: string, values: readonly string[]): string {
  const scrubbed = maskerOf(values)(text);
  return echoes.reduce((rest, [echo, masked]) => rest.replace(echo, masked), scrubbed);
}

/** Makes a function that masks values in a text: plain, in base64, in JSON or in a URL. */
export function maskerOf(values: readonly string[]): (text: string) => string {
  const forms = [...new Set(values.flatMap(formsOf))].sort((a, b) => b.length - a.length);
  return (text) =>
    forms.reduce(
      (rest, form) => (form.length < 6 ? maskWord(rest, form) : rest.replaceAll(form, mask)),
      text,
    );
}

function valuesOf(sent: unknown): string[] {
  if (!Array.isArray(sent)) return textsOf([fieldAt(sent, "data"), fieldAt(sent, "stringData")]);
  return sent.flatMap((operation) => {
    const path = String(fieldAt<string>(operation, "path"));
    const value = fieldAt(operation, "value");
    return /^\/(data|stringData)\b/.test(path) ? textsOf(value) : valuesOf(value);
  });
}

function formsOf(value: string): string[] {
  const decoded = Buffer.from(value, "base64").toString();
  return [value, decoded, Buffer.from(value).toString("base64")]
    .flatMap((form) => [
      form.trim(),
      JSON.stringify(form).slice(1, -1),
      encodeURIComponent(Buffer.from(form.trim()).toString()),
      ...form.split(/\r?\n/).filter((line) => line.length >= 8),
    ])
    .filter((form) => form.trim() !== "");
}

/** A short value is masked only as a whole word, or a value of "e" would ruin the message. */
function maskWord(text: string, word: string): string {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text.replace(new RegExp(`(?<![a-z0-9])${literal}(?![a-z0-9])`, "gi"), mask);
}
