// Adds the CEL string, set and encoder extensions that Flux enables and cel-js lacks.
import { isDeepStrictEqual } from "node:util";
import { EvaluationError, type Environment } from "@marcbachmann/cel-js";

class Sets {}
class Base64 {}
class Strings {}

export function addExtensions(environment: Environment, spend: (cost: number) => void): void {
  const holds = (list: unknown[], item: unknown): boolean => {
    spend(list.length);
    return list.some((other) => equal(item, other));
  };
  const contains = (list: unknown[], items: unknown[]): boolean =>
    items.every((item) => holds(list, item));

  for (const [name, type] of Object.entries({ sets: Sets, base64: Base64, strings: Strings })) {
    environment.registerType(`${name}Namespace`, type);
    environment.registerConstant(name, `${name}Namespace`, new type());
  }
  const functions = {
    "string.charAt(int): string": charAt,
    "string.replace(string, string): string": replace,
    "string.replace(string, string, int): string": replace,
    "string.reverse(): string": (text: string) => [...text].reverse().join(""),
    "stringsNamespace.quote(string): string": (_: Strings, text: string) => JSON.stringify(text),
    "setsNamespace.contains(list, list): bool": (_: Sets, a: unknown[], b: unknown[]) =>
      contains(a, b),
    "setsNamespace.equivalent(list, list): bool": (_: Sets, a: unknown[], b: unknown[]) =>
      contains(a, b) && contains(b, a),
    "setsNamespace.intersects(list, list): bool": (_: Sets, a: unknown[], b: unknown[]) =>
      b.some((item) => holds(a, item)),
    "base64Namespace.encode(bytes): string": (_: Base64, bytes: Uint8Array) =>
      Buffer.from(bytes).toString("base64"),
    "base64Namespace.decode(string): bytes": (_: Base64, text: string) => decodeBase64(text),
  };
  for (const [signature, handler] of Object.entries(functions)) {
    environment.registerFunction(signature, handler);
  }
}

/** In CEL, 1 equals 1.0. */
function equal(a: unknown, b: unknown): boolean {
  const numeric = [a, b].every((value) => typeof value === "number" || typeof value === "bigint");
  return numeric ? a == b : isDeepStrictEqual(a, b);
}

function charAt(text: string, index: bigint): string {
  const characters = [...text];
  if (index >= 0 && index <= characters.length) return characters[Number(index)] ?? "";
  throw new EvaluationError({ code: "index_out_of_range", message: "index out of range" });
}

function replace(text: string, from: string, to: string, limit = -1n): string {
  let left = limit < 0 ? Infinity : Number(limit);
  return text.replaceAll(from, () => (left-- > 0 ? to : from));
}

function decodeBase64(text: string): Uint8Array {
  if (/^[A-Za-z0-9+/]*={0,2}$/.test(text)) return Buffer.from(text, "base64");
  throw new EvaluationError({ code: "invalid_base64", message: "invalid base64" });
}
