import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, it } from "vitest";
import { writeFiles } from "../support/charts.js";
import { keelson, transcriptOf } from "../support/command.js";
import { kubectl } from "../support/programs.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";

/** The objects of one stage are written concurrently, so their lines come in any order. */
const linesOf = (text: string) =>
  text
    .replace(/\d{4}-\S+Z/g, "TIME")
    .trim()
    .split("\n")
    .sort();

it.each([
  [["start"], 9],
  [["concepts/how-apply-works"], 4],
  [["guides/install-a-chart", "guides/roll-back"], 8],
])("prints what the console blocks of %s show", async (pages, count) => {
  const [sandbox, namespace] = [sharedSandbox(), await freshNamespace()];
  const file = join(await writeFiles({}), "hello.yaml");
  const texts = await Promise.all(pages.map((page) => readFile(`docs/${page}.md`, "utf8")));

  let commands = 0;
  for (const [, language, block] of texts.join("").matchAll(/^```(\w+)\n(.*?)^```/gms)) {
    if (language === "yaml" && block.startsWith("apiVersion:")) await writeFile(file, block);
    if (language !== "console") continue;
    for (const [, line, shown] of block.matchAll(/^\$ (.*)\n([^$]*)/gm)) {
      const [program, ...words] = line
        .match(/'[^']*'|"[^"]*"|\S+/g)
        .map((word) => word.replace(/^['"]|['"]$/g, ""));
      const args = [...words.map((it) => (it === "hello.yaml" ? file : it)), "-n", namespace];
      const output =
        program === "kubectl"
          ? await kubectl(sandbox, args)
          : transcriptOf(await keelson(args, { kubeconfig: sandbox.kubeconfig }));
      const printed = output.replaceAll(namespace, "default").replaceAll(file, "hello.yaml");
      expect(linesOf(printed), line).toEqual(linesOf(shown));
      commands++;
    }
  }
  expect(commands).toBe(count);
});
