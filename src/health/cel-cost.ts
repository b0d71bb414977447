// Limits the time and memory of one CEL evaluation.
import { Optional, type ASTNode } from "@marcbachmann/cel-js";

/** A unit is one step, one value handled, or four characters. */
const maxCost = 1_000_000;

/** For steps that are slow out of proportion, such as errors and time zones. */
const maxMilliseconds = 2000;

/** Operations that do not read their operands in full. */
const shallow = new Set(
  ". .? [] [?] ?: && || has all exists exists_one filter map() bind or orValue size".split(" "),
);

/** Operations whose cost is the product of their operands' sizes. */
const multiplying = new Set(["contains", "indexOf", "lastIndexOf", "split", "replace", "join"]);

export class CostError extends Error {}

// One instance: `exists` and `all` swallow an error for each item that they have left.
const tooCostly = new CostError();

/** Operands are charged by size before an operation runs, so no result can exceed the budget. */
export class CostMeter {
  #left = maxCost;
  #steps = 0;
  #deadline = performance.now() + maxMilliseconds;
  #operation = { name: ".", largestOperand: 0 };

  spend(cost: number): void {
    this.#left -= cost;
    if (this.#left < 0) throw tooCostly;
  }

  step(node: ASTNode, evaluate: () => unknown): unknown {
    if (++this.#steps % 256 === 0 && performance.now() > this.#deadline) this.#left = 0;
    this.spend(1);
    const parent = this.#operation;
    this.#operation = { name: nameOf(node), largestOperand: 0 };
    try {
      const value = evaluate();
      if (shallow.has(parent.name) && !(parent.name === "size" && typeof value === "string")) {
        return value;
      }
      const size = this.#payFor(value);
      if (multiplying.has(parent.name)) this.spend((size * parent.largestOperand) / 4);
      // The library reads durations with a pattern that backtracks in cubic time.
      if (parent.name === "duration") this.spend(size ** 3);
      parent.largestOperand = Math.max(parent.largestOperand, size);
      return value;
    } finally {
      this.#operation = parent;
    }
  }

  #payFor(value: unknown): number {
    const before = this.#left;
    if (typeof value === "string" || value instanceof Uint8Array) {
      this.spend(1 + value.length / 4);
    } else {
      this.spend(1);
      for (const part of partsOf(value)) this.#payFor(part);
    }
    return before - this.#left;
  }
}

function nameOf(node: ASTNode): string {
  if (node.op !== "call" && node.op !== "rcall") return node.op;
  // The macro shares its name with the operator that builds a map.
  return node.args[0] === "map" ? "map()" : node.args[0];
}

function partsOf(value: unknown): Iterable<unknown> {
  if (Array.isArray(value) || value instanceof Map) return value as Iterable<unknown>;
  if (value instanceof Optional) return [value.orValue(null) as unknown];
  return typeof value === "object" && value !== null ? Object.entries(value) : [];
}
