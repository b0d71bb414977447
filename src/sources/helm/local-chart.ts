// Loads the chart that a user names on their own machine, with their files and their logins.
import { readFileSync, statSync } from "node:fs";
import { withFileErrors } from "../../manifests/files.js";
import { inputError } from "../../manifests/limits.js";
import { granted, type Content, type SourceContext } from "../source.js";
import { ChartBudget, chartOf, type FoundChart } from "./chart-files.js";
import { readChartFolder } from "./chart-folder.js";
import type { ChartOptions } from "./chart-source.js";
import { readValues, type GivenValues } from "./given-values.js";

export async function loadChart(
  ref: string,
  options: ChartOptions & GivenValues,
  context: SourceContext,
): Promise<Content> {
  granted(context, "local");
  const values = await readValues(options, context);
  return { objects: [], chart: { ...(await readChart(ref, context)), ...values } };
}

async function readChart(path: string, { signal }: SourceContext): Promise<FoundChart> {
  const files = await withFileErrors(path, signal, async () => {
    const stats = statSync(path);
    if (stats.isDirectory()) return readChartFolder(path, new ChartBudget());
    if (!stats.isFile()) throw inputError(path, "it is neither a folder nor a regular file");
    new ChartBudget().takeBytes(stats.size, path);
    return (await import("./chart-archive.js")).unpackChart(readFileSync(path), path, signal);
  });
  return chartOf(files, path);
}
