// Compiles CEL expressions, with Flux's extensions, a cost limit and RE2 regular expressions.
import { isDeepStrictEqual } from "node:util";
import {
  Environment,
  EvaluationError,
  type ASTNode,
  type ParseError,
  type SourceRange,
} from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { messageOf } from "../objects/errors.js";
import { isFields } from "../objects/kube-object.js";
import { CostMeter } from "./cel-cost.js";

const maxExpressionLength = 16_384;
const maxPatternLength = 1000;

export class ExpressionError extends Error {
  constructor(
    message: string,
    readonly range?: SourceRange,
  ) {
    super(message);
  }
}

/** What the library hands to a macro. Every node of an expression is evaluated through `run`. */
interface Evaluator {
  run: (node: ASTNode, scope: unknown) => unknown;
}

class Sets {}
class Base64 {}
class Strings {}

// Evaluation is synchronous, so one meter at a time serves every expression.
let meter = new CostMeter();

const environment = new Environment({
  unlistedVariablesAreDyn: true,
  enableOptionalTypes: true,
  homogeneousAggregateLiterals: false,
})
  .registerFunction("string.re2(string): bool", matches)
  .registerFunction("matches(string, string): bool", matches)
  // The library has no cost limit, and a macro is its one way to reach the evaluator.
  .registerFunction("installMeter(ast): bool", () => ({
    async: false,
    typeCheck: (checker: { getType(name: string): unknown }) => checker.getType("bool"),
    evaluate(evaluator: Evaluator) {
      const run = (Object.getPrototypeOf(evaluator) as Evaluator).run.bind(evaluator);
      evaluator.run = (node, scope) => meter.step(node, () => run(node, scope));
      return true;
    },
  }));
addExtensions();
environment.evaluate("installMeter(true)");

/** Throws an {@link ExpressionError}. */
export function compileExpression(source: string): (variables: Map<string, unknown>) => unknown {
  if (source.length > maxExpressionLength) {
    throw new ExpressionError(`longer than the limit of ${maxExpressionLength} characters`);
  }
  const { error, type } = environment.check(source);
  if (error)
    throw new ExpressionError((error as Partial<ParseError>).summary ?? "too complex", error.range);
  if (type !== "bool" && type !== "dyn") throw new ExpressionError(`gives ${type}, not a bool`);

  const program = environment.parse(source);
  useRe2(program.ast);
  return (variables) => {
    meter = new CostMeter();
    try {
      return meter.step(program.ast, () => program(variables));
    } finally {
      // `||` and `exists` can swallow the meter's error, but no answer counts past the limit.
      meter.spend(0);
    }
  };
}

/** cel-js's `matches` backtracks and cannot be overridden, so calls are renamed to `re2`. */
function useRe2(part: unknown): void {
  if (Array.isArray(part)) return part.forEach(useRe2);
  if (!isFields(part) || !("op" in part)) return;
  const node = part as unknown as ASTNode;
  if ((node.op === "rcall" || node.op === "call") && node.args[0] === "matches") {
    if (node.op === "rcall") node.args[0] = "re2";
    const pattern = (node.op === "rcall" ? node.args[2] : node.args[1]).at(-1);
    try {
      if (pattern?.op === "value" && typeof pattern.args === "string") compilePattern(pattern.args);
    } catch (error) {
      throw new ExpressionError(messageOf(error), pattern?.range);
    }
  }
  useRe2(node.args);
}

function compilePattern(pattern: string): RE2JS {
  try {
    if (pattern.length <= maxPatternLength) return RE2JS.compile(pattern);
  } catch {
    // Reported below, without the pattern, which may have come from the object.
  }
  throw new EvaluationError({
    code: "invalid_regular_expression",
    message: `not an RE2 regular expression of at most ${maxPatternLength} characters`,
  });
}

function matches(text: string, pattern: string): boolean {
  const compiled = compilePattern(pattern);
  meter.spend(compiled.programSize() * (4 + text.length / 16));
  return compiled.matcher(text).find();
}

/** Adds the string, set and encoder functions that cel-js lacks. */
function addExtensions(): void {
  const holds = (list: unknown[], item: unknown): boolean => {
    meter.spend(list.length);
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
