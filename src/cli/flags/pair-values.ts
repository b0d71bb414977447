// Parses the values of flags that give labels, and other pairs of a key and a value.
import { InvalidArgumentError } from "commander";
import { longestLabel, longestName } from "../../objects/identity.js";

const word = new RegExp(`^[a-z0-9]([\\w.-]{0,${longestLabel - 2}}[a-z0-9])?$`, "i");
const subdomain = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const wordRule = `at most ${longestLabel} letters, digits, '-', '_' and '.', with a letter or digit at either end`;

export function objectName(text: string): string {
  if (text.length <= longestName && subdomain.test(text)) return text;
  throw new InvalidArgumentError(
    `Use at most ${longestName} lower-case letters, digits, '-' and '.', with a letter or digit at either end.`,
  );
}

/** Splits at the first `=`. `form` completes "Give". */
export function pairOf(text: string, form: string): [key: string, value: string] {
  const at = text.indexOf("=");
  if (at > 0) return [text.slice(0, at), text.slice(at + 1)];
  throw new InvalidArgumentError(`Give ${form}.`);
}

/** What follows the prefix in the key of a label or an annotation. */
export function keyName(text: string): string {
  if (word.test(text)) return text;
  throw new InvalidArgumentError(`A name is ${wordRule}.`);
}

export function labelKey(text: string): string {
  const at = text.indexOf("/");
  if (at >= 0) objectName(text.slice(0, at));
  keyName(text.slice(at + 1));
  return text;
}

export function labelValue(text: string): string {
  if (text === "" || word.test(text)) return text;
  throw new InvalidArgumentError(`A label's value is ${wordRule}.`);
}

export function labelOf(text: string, form = "KEY=VALUE"): [key: string, value: string] {
  const [key, value] = pairOf(text, form);
  return [labelKey(key), labelValue(value)];
}

/** For a repeatable flag. Of two values for one key, the later wins. */
export function pairs<Value>(
  parse: (text: string) => (readonly [string, Value])[],
): (text: string, earlier?: Record<string, Value>) => Record<string, Value> {
  return (text, earlier) => ({ ...earlier, ...Object.fromEntries(parse(text)) });
}
