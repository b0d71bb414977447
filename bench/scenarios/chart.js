import { execFileSync } from "node:child_process";
import { basename, resolve } from "node:path";
import { pathWithHelm, program } from "../../test/support/programs.ts";
import { compare } from "../comparison.js";

/**
 * Installs the chart of --chart, applies it unchanged, then applies it with the value of --set.
 * Neither tool waits for health, both wait for hooks, and Keelson renders with the same helm.
 */
export async function run(options) {
  const tools = options.tools.filter((tool) => tool === "keelson" || tool === "helm");
  if (!options.chart || !options.set)
    throw new Error("the chart scenario needs --chart PATH, and --set KEY=VALUE to change it");
  if (tools.length === 0) throw new Error("the chart scenario needs keelson or helm in --tools");
  process.env.PATH = await pathWithHelm();

  const chart = resolve(options.chart);
  const cases = [
    { name: "First install", input: { chart } },
    { name: "No change", input: { chart } },
    { name: "One value changed", input: { chart, chartFlags: ["--set", options.set] } },
  ];
  // A hook's Job needs its controller, which otherwise would only compete for the cores.
  const rendered = execFileSync(await program("helm"), ["template", chart, "--skip-tests"], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  const controllerManager = /^\s+"?helm\.sh\/hook"?:/m.test(rendered);
  const title = `The chart ${basename(chart)}, with no wait for health`;
  return compare(title, cases, { ...options, tools, baseline: "helm", controllerManager });
}
