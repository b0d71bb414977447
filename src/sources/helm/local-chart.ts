// Loads the chart that a user names on their own machine, with their files and their logins.
import { existsSync, readFileSync, statSync } from "node:fs";
import { withFileErrors } from "../../manifests/files.js";
import { inputError } from "../../manifests/limits.js";
import { invalidInput, messageOf } from "../../objects/errors.js";
import { Decryptor } from "../sops/decryptor.js";
import { granted, type Content, type SourceContext } from "../source.js";
import { localTree } from "../tree/local-tree.js";
import { withGivenValues } from "../tree/tree-values.js";
import { ChartBudget, chartOf, decryptedFiles, type FoundChart } from "./chart-files.js";
import { blankTemplatesIn, readChartFolder } from "./chart-folder.js";
import type { ChartOptions } from "./chart-options.js";
import type { ChartFiles } from "./chart.js";
import type { GivenValues } from "./given-values.js";

export async function loadChart(
  ref: string,
  options: ChartOptions & GivenValues,
  context: SourceContext,
): Promise<Content> {
  granted(context, "local");
  return withGivenValues(options, context, async () => {
    const decryptor = new Decryptor(context);
    const chart = await findChart(ref, options, decryptor, context);
    return { objects: [], chart: { ...chart, values: {}, sensitive: decryptor.sensitive } };
  });
}

async function findChart(
  ref: string,
  options: ChartOptions,
  decryptor: Decryptor,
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
  if (options.signedBy !== undefined)
    throw inputError(ref, "only a chart in an OCI registry has a signature to verify");
  const files = await withFileErrors(ref, context.signal, () => readChart(ref, context.signal));
  const empty = statSync(ref).isFile() ? [] : blankTemplatesIn(files, ref);
  const chart = { ...chartOf(await decryptedFiles(files, ref, decryptor), ref), empty };
  if (options.version === undefined) return chart;
  const { pickVersion } = await import("./version-range.js");
  try {
    return { ...chart, version: pickVersion([chart.version], options.version) };
  } catch (error) {
    throw inputError(ref, messageOf(error));
  }
}

async function readChart(path: string, signal: AbortSignal): Promise<ChartFiles> {
  const stats = statSync(path);
  if (stats.isFile()) {
    new ChartBudget().takeBytes(stats.size, path);
    return (await import("./chart-archive.js")).unpackChart(readFileSync(path), path, signal);
  }
  const { tree, pathOf } = localTree(path);
  const folder = stats.isDirectory() ? tree.find(pathOf(path)) : undefined;
  if (folder?.type === "folder") return readChartFolder(tree, folder, path, signal);
  throw inputError(path, "it is neither a folder nor a regular file");
}
