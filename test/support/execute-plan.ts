// A program that executes the plan on its standard input, and prints the result.
import { text } from "node:stream/consumers";
import { connect } from "../../src/index.js";
import { parseJson } from "../../src/objects/json.js";
import { executePlan } from "../../src/sets/execute-plan.js";

const [kubeconfig, onStale] = process.argv.slice(2);
const plan = parseJson(await text(process.stdin));
const cluster = await connect({ kubeconfig });
const set = cluster.objectSet(plan.set.name, plan.set);
const { entries, reached, error } = await set.withRun({}, (run) =>
  executePlan(run, plan, { onStale }),
);
console.log(JSON.stringify({ entries, reached, error: error?.message }));
await cluster.close();
