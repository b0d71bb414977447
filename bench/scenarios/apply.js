import { join } from "node:path";
import { compare } from "../comparison.js";
import { save, workload } from "../workload.js";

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
