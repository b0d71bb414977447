import { readFileSync } from "node:fs";
import { expect, it } from "vitest";

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

it("shows no TypeScript but the examples, as they are", () => {
  const blocks = [...read("docs/library/library.md").matchAll(/^```ts\n(.*?)^```/gms)];
  const examples = [
    "deploy",
    "cdk8s",
    "chart",
    "typed-edit",
    "custom-resource",
    "cel-check",
    "hosted",
    "own-inventory",
  ];
  expect(blocks.map(([, code]) => code)).toEqual(
    examples.map((name) => read(`examples/${name}.ts`)),
  );
});
