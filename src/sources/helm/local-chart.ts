// Loads the chart that a user names on their own machine, with their files and their logins.
import { existsSync, readFileSync, statSync } from "node:fs";
import { withFileErrors } from "../../manifests/files.js";
import { inputError } from "../../manifests/limits.js";
import { invalidInput, messageOf } from "../../objects/errors.js";
import { granted, type Content, type SourceContext } from "../source.js";
import { ChartBudget, chartOf, type FoundChart } from "./chart-files.js";
import { readChartFolder } from "./chart-folder.js";
import type { ChartOptions } from "./chart-options.js";
import { readValues, type GivenValues } from "./given-values.js";

export async function loadChart(
  ref: string,
  options: ChartOptions & GivenValues,
  context: SourceContext,
): Promise<Content> {
  granted(context, "local");
  const values = await readValues(options, context);
  return { objects: [], chart: { ...(await findChart(ref, options, context)), ...values } };
}

async function findChart(
  ref: string,
  options: ChartOptions,
  context: SourceContext,
): Promise<FoundChart> {
  if (/^(?!oci:)[a-z][\w+]+:\/\//i.test(ref)) {
    // Not quoted: a URL may hold a password.
    throw invalidInput("only an oci:// URL names a chart; give its name, and the URL with --repo");
  }
  const mayBeRemote = /^\w[^/\\]*(\/[^/]+)?$/.test(ref) && !ref.endsWith(".tgz");
  if (options.repo !== undefined || ref.startsWith("oci://") || (mayBeRemote && !existsSync(ref))) {
    const { findWithLocalLogins } = await import("./local-access.js");
    const isHighest = options.version === undefined && !/[:@][^/]*$/.test(ref);
    return {
      ...(await findWithLocalLogins(ref, options, context)),
      ...(isHighest && { isHighest }),
    };
  }
  const chart = await withFileErrors(ref, context.signal, () => readChart(ref, context.signal));
  if (options.version === undefined) return chart;
  const { pickVersion } = await import("./version-range.js");
  try {
    return { ...chart, version: pickVersion([chart.version], options.version) };
  } catch (error) {
    throw inputError(ref, messageOf(error));
  }
}

async function readChart(path: string, signal: AbortSignal): Promise<FoundChart> {
  const stats = statSync(path);
  const budget = new ChartBudget();
  if (stats.isFile()) {
    budget.takeBytes(stats.size, path);
    const { unpackChart } = await import("./chart-archive.js");
    return chartOf(await unpackChart(readFileSync(path), path, signal), path);
  }
  if (!stats.isDirectory()) throw inputError(path, "it is neither a folder nor a regular file");
  return chartOf(readChartFolder(path, budget), path);
}
