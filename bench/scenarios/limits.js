import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import { build } from "rolldown";
import { pathWithHelm } from "../../test/support/programs.ts";
import { cases } from "../limits/cases.js";
import { measure } from "../measure.js";

const heapMegabytes = 384;
const mostSeconds = 120;

/**
 * Gives each limit, at its real value, input that is past it: in a process with a capped heap and
 * time. It needs GNU time and timeout.
 */
export async function run({ scratch }) {
  const reader = join(scratch, "reader.mjs");
  await build({
    input: fileURLToPath(new URL("../limits/reader.js", import.meta.url)),
    platform: "node",
    output: { file: reader, codeSplitting: false },
  });
  const env = { PATH: await pathWithHelm(), HOME: scratch };
  const rows = await pLimit(2).map(Object.entries(cases), async ([name, it], index) => {
    const [input, output] = ["input", "output"].map((it) => join(scratch, `${it}-${index}`));
    const content = await it.input?.(input);
    if (content !== undefined) await writeFile(input, content);
    const node = [process.execPath, `--max-old-space-size=${heapMegabytes}`];
    const argv = ["timeout", `${mostSeconds}`, ...node, reader, name, input, output];
    const { processorSeconds, megabytes, failure } = await measure(argv, env);
    await rm(input, { recursive: true, force: true });
    const outcome = failure ?? (await readFile(output, "utf8"));
    const isRefused = !failure && it.refusal.test(outcome);
    if (!isRefused) {
      console.error(`${name} was not refused as it should be: ${outcome.slice(0, 500)}`);
      process.exitCode = 1;
    }
    return {
      Input: name,
      Refusal: isRefused ? outcome.split(" ")[0] : "NONE",
      "Processor (s)": processorSeconds.toFixed(1),
      "Peak MB": megabytes.toFixed(0),
    };
  });
  return [{ title: `Input past each limit, with a heap of ${heapMegabytes} MB`, rows }];
}
