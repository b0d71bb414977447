#!/usr/bin/env node
// The entry point of the `keelson` command. It loads the bundle's chunks with the bytecode that the
// build stored for them. On another platform or version of V8, they are compiled as usual.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

type Chunk = (exports: object, require: typeof load) => void;

const chunks = new Map<string, object>();

function load(name: string): unknown {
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
