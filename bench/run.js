// A scenario is a file in scenarios/ whose run(options) lists or yields { title, rows, groups? }:
// rows become a table, and groups a panel of the chart. It may export its own default `clusters`.
import { readdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { Workspace } from "../src/sandbox/workspace.ts";
import { chart, markdown } from "./report.js";
import { tools } from "./tools.js";

const scenarios = readdirSync(new URL("scenarios", import.meta.url)).map((file) =>
  basename(file, ".js"),
);
const toolNames = Object.keys(tools);

const atLeast = (least) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
};
const tool = (name) => {
  if (toolNames.includes(name)) return name;
  throw new InvalidArgumentError(`The tools are ${toolNames.join(", ")}.`);
};
const list = (flags, description, parse, initial) =>
  new Option(flags, description)
    .argParser((text) => [...new Set(text.split(",").map(parse))])
    .default(initial, initial?.join(","));

const command = new Command("npm run bench --")
  .addArgument(
    new Argument(
      "[scenario...]",
      "default: apply and startup; folder with --folder; chart with --chart",
    ).choices(scenarios),
  )
  .option("--runs <n>", "how many runs to take the median of", atLeast(1), 5)
  .addOption(list("--objects <n,...>", "sizes of the generated workload", atLeast(10), [1000]))
  .addOption(list("--tools <name,...>", "the tools to compare", tool, toolNames))
  .addOption(list("--rtt <ms,...>", "round-trip times; 0 is plain loopback", atLeast(0), [0, 20]))
  .addOption(
    list(
      "--clusters <few,many>",
      "sizes for clusters and page (default: 20,200), and fleets (default: 100,1000)",
      atLeast(1),
    ),
  )
  .option("--minutes <n>", "how long the soak scenario runs", atLeast(1), 30)
  .option("--concurrency <n>", "the controller's, in the fleets scenario", atLeast(1))
  .option("--kills <n>", "how many runs the model scenario kills", atLeast(1), 1000)
  .option("--seed <n>", "the first seed of the model scenario", atLeast(0), 1)
  .option("--folder <dir>", "manifests for the folder scenario, read recursively")
  .option("--chart <path>", "the Helm chart for the chart scenario")
  .option("--set <key=value>", "the changed value of the chart scenario")
  .option("--against <file>", "another build's keelson.js, for the history scenario")
  .option("--svg <file>", "draw the wall times as an SVG")
  .parse();

const options = command.opts();
const usual = options.folder ? ["folder"] : options.chart ? ["chart"] : ["apply", "startup"];
const scratch = await Workspace.create(join(tmpdir(), "keelson-bench-"));
try {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
  console.log(`Median of ${options.runs}, on ${machine}, with Node ${process.versions.node}.\n`);
  const results = [];
  for (const name of command.args.length > 0 ? command.args : usual) {
    const scenario = await import(`./scenarios/${name}.js`);
    const given = { clusters: scenario.clusters ?? [20, 200], ...options, scratch: scratch.folder };
    for await (const result of await scenario.run(given)) {
      console.log(markdown(result));
      results.push(result);
    }
  }
  if (options.svg) await writeFile(options.svg, chart(results));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await scratch.close();
}
