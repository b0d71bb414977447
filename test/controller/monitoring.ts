// The shipped alert rules and dashboard, and promtool to check them with.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { load } from "js-yaml";
import { findOnPath } from "../../src/sources/programs/find-program.js";
import { debianFiles } from "../support/debian.js";

export const alerts = load(readFileSync("monitoring/alerts.yaml", "utf8")).groups[0].rules;
const dashboard = JSON.parse(readFileSync("monitoring/dashboard.json", "utf8"));

/** As Grafana sends it, with every Fleet chosen. */
const filledIn = (query: string) =>
  query
    .replaceAll("$__rate_interval", "5m")
    .replace(/\$(namespace|fleet)\b/g, ".*")
    .replace(/^label_values\((.*), (\w+)\)$/, "count by ($2) ($1)");

export const dashboardQueries: { title: string; expr: string }[] = [
  ...dashboard.panels.flatMap(({ title, targets }) => targets.map(({ expr }) => [title, expr])),
  ...dashboard.templating.list.filter((it) => it.type === "query").map((it) => [it.name, it.query]),
].map(([title, query]) => ({ title, expr: filledIn(query) }));

/** conda-forge's prometheus lacks it. Debian has it in that package, and later in one of its own. */
async function findPromtool(): Promise<string> {
  const packages = ["?or(?exact-name(prometheus),?exact-name(promtool))"];
  return (
    findOnPath("promtool") ?? join(await debianFiles("promtool", packages), "usr/bin/promtool")
  );
}

/** Gives its output, or throws it. `file` is written out, and becomes the last argument. */
export async function promtool(args: string[], file?: object): Promise<string> {
  const [path, folder] = [await findPromtool(), mkdtempSync(join(tmpdir(), "keelson-rules-"))];
  const given = join(folder, "given.yaml");
  writeFileSync(given, JSON.stringify(file ?? {}));
  try {
    return execFileSync(path, file ? [...args, given] : args, { encoding: "utf8", stdio: "pipe" });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
