// Masks Secret values in helm's messages, which are taken apart and reworded in between.
import { decoded } from "../../masking/embedded-secrets.js";
import { formsOf, replacerOf } from "../../masking/text-masking.js";

interface Masker {
  /** For helm's own text: masks what could be cut in two, or mistaken for helm's words. */
  before: (text: string) => string;
  /** For the result. Single words wait until then, since one may also be among helm's own. */
  after: (text: string) => string;
}

/** Forms of values times characters of text. More would hold the event loop for too long. */
const mostComparisons = 2e9;
const mostForms = 100_000;

/** Undefined if there is too much to search `text` for. */
export function maskerFor(text: string, secrets: readonly string[]): Masker | undefined {
  const most = Math.min(mostForms, mostComparisons / text.length);
  const forms = new Set<string>();
  for (const secret of secrets) {
    for (const form of [...formsOf(secret), ...[secret, decoded(secret)].flatMap(quotedForms)]) {
      if (form.trim() && form.length <= text.length) forms.add(form);
    }
    if (forms.size > most) return undefined;
  }
  const isWord = (form: string): boolean => /^[\w.-]+$/.test(form);
  return {
    before: replacerOf([...forms].filter((form) => !isWord(form))),
    after: replacerOf([...forms].filter(isWord)),
  };
}

/** A schema's message puts a value in single quotes, and a log line quotes a message once more. */
function quotedForms(value: string): string[] {
  const escaped = JSON.stringify(value).slice(1, -1);
  return [
    escaped.replaceAll('\\"', '"').replaceAll("'", "\\'"),
    JSON.stringify(escaped).slice(1, -1),
  ];
}
