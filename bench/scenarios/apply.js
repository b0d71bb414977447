import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { compare } from "../comparison.js";
import { workload } from "../workload.js";

/** Creates the generated workload, applies it unchanged, then applies it with 1% changed. */
export async function run(options) {
  const results = [];
  for (const count of options.objects) {
    const [first, second] = [workload(count, 0), workload(count, 1)];
    const changed = [...second.keys()].filter((index) => second[index] !== first[index]);
    const before = await save(join(options.scratch, `${count}-before`), first);
    const after = await save(join(options.scratch, `${count}-after`), second);
    const cases = [
      { name: "Create", input: before },
      { name: "No change", input: { ...before, changed: [] } },
      { name: "1% changed", input: { ...after, changed } },
    ];
    results.push(...(await compare(`${count.toLocaleString("en")} objects`, cases, options)));
  }
  return results;
}

/** One file serves every tool: for Helm, it is the only template of a chart. */
async function save(chart, documents) {
  const path = join(chart, "templates", "objects.yaml");
  await mkdir(join(chart, "templates"), { recursive: true });
  await writeFile(join(chart, "Chart.yaml"), "apiVersion: v2\nname: bench\nversion: 1.0.0\n");
  await writeFile(path, `${documents.join("\n---\n")}\n`);
  return { path, chart };
}
