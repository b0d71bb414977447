import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it } from "vitest";
import { keelson } from "../support/command.js";
import { kubectl } from "../support/programs.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";

/** The objects of one stage are written concurrently, so their lines come in any order. */
const linesOf = (text: string) => text.trim().split("\n").sort();

it("prints what docs/concepts/how-apply-works.md shows", async ({ onTestFinished }) => {
  const [sandbox, namespace] = [sharedSandbox(), await freshNamespace()];
  const folder = await mkdtemp(join(tmpdir(), "keelson-docs-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const file = join(folder, "hello.yaml");
  const page = await readFile("docs/concepts/how-apply-works.md", "utf8");

  let commands = 0;
  for (const [, language, block] of page.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
    if (language === "yaml" && block.startsWith("apiVersion:")) await writeFile(file, block);
    if (language !== "console") continue;
    for (const [, line, shown] of block.matchAll(/^\$ (.*)\n([^$]*)/gm)) {
      const [program, ...words] = line.replaceAll("'", "").split(" ");
      const args = [...words.map((it) => (it === "hello.yaml" ? file : it)), "-n", namespace];
      const output =
        program === "kubectl"
          ? await kubectl(sandbox, args)
          : (await keelson(args, { kubeconfig: sandbox.kubeconfig })).stdout;
      expect(linesOf(output), line).toEqual(linesOf(shown));
      commands++;
    }
  }
  expect(commands).toBe(4);
});
