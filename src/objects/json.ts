// Parses and prints JSON without rounding Kubernetes' 64-bit integers.
import { randomUUID } from "node:crypto";

// JSON.parse rounds past 53 bits, so a larger integer passes through the built-in parser and
// printer as a string that starts with a mark no input can contain.
const mark = randomUUID();
const markedInteger = new RegExp(`"${mark}(-?\\d+)"`, "g");
const mayHoldLargeInteger = /(?:^|[:,[\s])-?\d{16}/;
// One pattern for a whole string would overflow the stack on a long one full of escapes.
const escapeQuoteOrNumber = /\\.|"|-?\d[\d.eE+-]{15,}/g;

/** JSON.parse, except that an integer too large for a number becomes a bigint. */
export function parseJson(text: string): unknown {
  if (!mayHoldLargeInteger.test(text)) return JSON.parse(text);
  let inString = false;
  const marked = text.replace(escapeQuoteOrNumber, (token) => {
    if (token === '"') inString = !inString;
    const isInteger = !inString && /^-?[1-9]\d{15,18}$/.test(token);
    return isInteger && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token;
  });
  const plain: unknown = JSON.parse(text);
  if (marked.length === text.length) return plain;
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/** JSON.stringify, except that a bigint is written as the integer it is. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    // A replacer triples the cost, so only values that hold a bigint pay for one.
    const marking = (_: string, item: unknown): unknown =>
      typeof item === "bigint" ? `${mark}${item}` : item;
    return JSON.stringify(value, marking, indent).replace(markedInteger, "$1");
  }
}

/** Undefined for invalid JSON. The parser's error is dropped, because it quotes the text. */
export function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Far past what any input may have, and short of what overflows the stack. */
const deepestJson = 500;

/**
 * Whether JSON is safe to parse and to walk. Parsed, `[{},{},…]` takes twenty times its size, and
 * gzip packs it a thousandfold. Keys do not count as values.
 */
export function isWithinLimits(json: string, mostValues: number): boolean {
  let [values, depth, inString] = [0, 0, false];
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "]" || character === "}") depth--;
    else if (character === "," || character === "[" || character === "{") {
      if (++values > mostValues || (character !== "," && ++depth > deepestJson)) return false;
    }
  }
  return true;
}

const unsafeInYaml = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** For JSON that is read as YAML, which changes or refuses some characters when they are raw. */
export function escapedForYaml(json: string): string {
  return withEscapes(json, unsafeInYaml);
}

/** Writes each of the `characters` as `\uXXXX`. */
export function withEscapes(json: string, characters: RegExp): string {
  return json.replace(characters, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
