import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { surprisesIn } from "../support/compiler.js";

const read = (name: string) => readFileSync(new URL(name, import.meta.url), "utf8");

it("rejects the mistakes in typed writes by name, and nothing else", { timeout: 60_000 }, () => {
  expect(surprisesIn({ "writes.ts": read("writes.ts") })).toEqual([]);
});
