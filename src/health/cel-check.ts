// Turns a CEL health check into a health rule.
import { EvaluationError, type SourceRange } from "@marcbachmann/cel-js";
import { KeelsonError } from "../objects/errors.js";
import type { Health } from "../objects/health.js";
import { isFields, type ObjectHead } from "../objects/kube-object.js";
import { CostError } from "./cel-cost.js";
import { compileExpression, ExpressionError } from "./cel-language.js";
import { conditionOf, explain } from "./conditions.js";
import { staleStatus } from "./lifecycle.js";
import { current, failed, inProgress, unknown } from "./results.js";

const outcomes = [
  ["inProgress", inProgress],
  ["failed", failed],
  ["current", current],
] as const;

type Expressions = Partial<Record<(typeof outcomes)[number][0], string>>;

/** The errors that mean only that a controller has not written something yet. */
const absences = new Set([
  "no_such_key",
  "unknown_variable",
  "index_out_of_bounds",
  "optional_value_missing",
]);

/** Throws `InvalidInput`, with the position, for a mistake in an expression. */
export function celRule(check: Expressions, name: string): (object: ObjectHead) => Health {
  const steps = outcomes.flatMap(([key, health]) => {
    const source = check[key];
    if (!source) return [];
    try {
      return [{ key, health, source, evaluate: compileExpression(source) }];
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      const place = `${key}, ${positionOf(source, error.range)}`;
      throw new KeelsonError("InvalidInput", `${name}: ${place}: ${error.message}`);
    }
  });

  return (object) => {
    const stale = staleStatus(object);
    if (stale) return stale;
    const variables = toCel(object) as Map<string, unknown>;
    let waiting = "the check's current expression is false";
    for (const { key, health, source, evaluate } of steps) {
      try {
        const result = evaluate(variables);
        if (result === true)
          return health(withReady(`the check's ${key} expression is true`, object));
        if (result !== false) return unknown(`the check's ${key} expression is not a bool`);
      } catch (error) {
        if (!(error instanceof EvaluationError && isAbsence(error))) {
          return unknown(`the check's ${key} expression ${problemOf(error, source)}`);
        }
        const field = error.node ? source.slice(error.node.start, error.node.end) : "a field";
        if (key === "current") waiting = `${field} is not there yet`;
      }
    }
    return inProgress(withReady(waiting, object));
  };
}

function isAbsence({ code, summary }: EvaluationError): boolean {
  // Go writes a list that nothing was added to as null.
  const nullList = code === "invalid_comprehension_range" && summary.includes("'null'");
  return nullList || absences.has(code);
}

/** Integers must be bigints, and a key such as `constructor` is safe only in a Map. */
function toCel(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toCel);
  if (isFields(value)) return new Map(Object.entries(value).map(([k, v]) => [k, toCel(v)]));
  return Number.isSafeInteger(value) ? BigInt(value as number) : value;
}

/** An expression says only yes or no; the Ready condition usually says why. */
function withReady(message: string, object: ObjectHead): string {
  const ready = conditionOf(object, "Ready");
  return ready && ready.status !== "True" ? `${message}: ${explain(ready)}` : message;
}

/** Never the library's message, which quotes the values involved. */
function problemOf(error: unknown, source: string): string {
  if (error instanceof CostError) return "costs too much to evaluate; simplify it";
  if (!(error instanceof EvaluationError)) return "could not be evaluated";
  return `failed at ${positionOf(source, error.range)}: ${error.code.replaceAll("_", " ")}`;
}

function positionOf(source: string, range: SourceRange | undefined): string {
  const lines = source.slice(0, range?.start ?? 0).split("\n");
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}
