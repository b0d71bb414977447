// Small charts, written inline by a test.
import { createHash } from "node:crypto";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { Chart } from "../../src/sources/helm/chart.js";

/** Contents by path, such as `templates/web.yaml`. `Chart.yaml` is "shop 1.0.0" unless given. */
export type InlineChart = Record<string, string | Uint8Array>;

export function chartYaml(name = "shop", version = "1.0.0", more = ""): string {
  return `apiVersion: v2\nname: ${name}\nversion: ${version}\n${more}`;
}

export function writeChart(files: InlineChart, folder?: string): Promise<string> {
  return writeFiles({ "Chart.yaml": chartYaml(), ...files }, folder);
}

/** Writes files into `folder`, or into a new one that is removed after the test. Returns it. */
export async function writeFiles(files: InlineChart, folder?: string): Promise<string> {
  const root = folder ?? (await mkdtemp(join(tmpdir(), "keelson-chart-")));
  if (!folder) onTestFinished(() => rm(root, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
  }
  return root;
}

/** A chart in memory, as the engine takes it. */
export function inlineChart(files: InlineChart, more: Partial<Chart> = {}): Chart {
  const entries = Object.entries({ "Chart.yaml": chartYaml(), ...files });
  const contents = new Map(entries.map(([path, content]) => [path, Buffer.from(content)]));
  const field = (name: string) =>
    new RegExp(`^${name}: (.*)`, "m").exec(String(contents.get("Chart.yaml")))?.[1] ?? "";
  return {
    name: field("name"),
    version: field("version"),
    digest: createHash("sha256").update(JSON.stringify(entries)).digest("hex"),
    files: () => Promise.resolve(contents),
    values: {},
    async load() {
      return { objects: [], chart: this };
    },
    ...more,
  };
}

/** A chart with these objects as its templates, and `files` beside them. */
export function chartOf(objects: object[], values = {}, files: InlineChart = {}): Chart {
  const templates = objects.map((it, at) => [`templates/${at}.yaml`, JSON.stringify(it)]);
  return inlineChart({ ...Object.fromEntries(templates), ...files }, { values });
}

/** The same chart, for a run that must not render it. */
export const unreadable = (chart: Chart): Chart => ({
  ...chart,
  files: () => Promise.reject(new Error("the chart was rendered again")),
});

/** The writes to members and hooks, in order, as "PATCH jobs/migrate". */
export const objectWrites = (link): string[] =>
  link
    .writes()
    .map(({ method, path }) => `${method} ${path.split("?")[0].split("/").slice(-2).join("/")}`)
    .filter((line) => !line.includes("secrets/keelson."));
