#!/usr/bin/env node
// The entry point of the `keelson` command. It loads the bundle's chunks with the bytecode that the
// build stored for them. On another platform or version of V8, they are compiled as usual.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

type Chunk = (exports: object, require: typeof load) => void;

const chunks = new Map<string, object>();

// Node 20 optimizes functions so early that a short run spends a quarter of its processor time on
// machine code that it hardly uses. So in the first second, only the very hottest are optimized.
const usualBudget = 67_584;
let budget = 1_000_000;
setTimeout(() => optimizeAfter((budget = usualBudget)), 1000).unref();

/** `bytes` is how much of its bytecode a function must have run. Only this V8 has the flag. */
function optimizeAfter(bytes: number): void {
  if (process.versions.v8.startsWith("11.3.")) setFlagsFromString(`--interrupt-budget=${bytes}`);
}

function load(name: string): unknown {
  // Stored bytecode, Node's own too, is valid only under the usual flags.
  optimizeAfter(usualBudget);
  queueMicrotask(() => optimizeAfter(budget));
  if (!name.startsWith("./")) return module.require(name);
  let exports = chunks.get(name);
  if (exports) return exports;
  chunks.set(name, (exports = {}));
  const filename = join(__dirname, name);
  const cache = `${filename}.${process.platform}-${process.arch}`;
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
  (script.runInThisContext() as Chunk)(exports, load);
  return exports;
}

load("./main.js");
