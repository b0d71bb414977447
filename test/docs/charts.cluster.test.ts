import { readFile } from "node:fs/promises";
import { expect, it } from "vitest";
import { keelson } from "../support/command.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";

const linesOf = (text: string) =>
  text
    .replace(/\d{4}-\S+Z/g, "TIME")
    .trim()
    .split("\n")
    .sort();

it("prints what docs/guides/install-a-chart.md and docs/guides/roll-back.md show", async () => {
  const namespace = await freshNamespace();
  const pages = [
    await readFile("docs/guides/install-a-chart.md", "utf8"),
    await readFile("docs/guides/roll-back.md", "utf8"),
  ];
  const commands = [...pages.join("").matchAll(/^\$ keelson (.*)\n([^$`]*)/gm)];
  expect(commands).toHaveLength(8);
  for (const [, line, shown] of commands) {
    const args = line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""));
    const { stdout } = await keelson([...args, "-n", namespace], sharedSandbox());
    expect(linesOf(stdout), line).toEqual(linesOf(shown));
  }
});
