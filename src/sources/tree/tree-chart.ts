// Reads a chart, and files of its values, from a tree.
import { inputError } from "../../manifests/limits.js";
import { chartOf, decryptedFiles, digestOfFiles } from "../helm/chart-files.js";
import { blankTemplatesIn, readChartFolder } from "../helm/chart-folder.js";
import type { Chart } from "../helm/chart.js";
import { mergeValues, parseValues } from "../helm/values.js";
import { Decryptor } from "../sops/decryptor.js";
import type { SourceContext } from "../source.js";
import { shownPath, type FileTree, type TreeFolder } from "./file-tree.js";

interface TreeChart {
  chart: Chart;
  /** Of the chart's files and those of the values, as they are stored. */
  digest: string;
  warnings: string[];
  /** What the chart holds in memory. */
  parts: Uint8Array[];
}

export async function chartIn(
  tree: FileTree,
  folder: TreeFolder,
  valuesFiles: readonly string[],
  context: SourceContext,
): Promise<TreeChart> {
  const decryptor = new Decryptor(context);
  const place = shownPath(folder.path);
  const stored = await readChartFolder(tree, folder, place, context.signal);
  const files = await decryptedFiles(stored, place, decryptor);
  const warnings: string[] = [];
  const layers = [];
  const given: [string, Uint8Array][] = [];
  for (const path of valuesFiles) {
    const name = shownPath(path);
    const file = tree.find(path.replace(/^\/+/, ""));
    if (file?.type !== "file")
      throw inputError(name, "there is no such file of values; its path starts at the root");
    // What a failed command leaves would put the set back to the chart's defaults.
    if (file.content.toString().trim() === "")
      throw inputError(name, "the file is empty; for no values, write {}");
    given.push([`/${given.length}`, file.content]);
    const content = await decryptor.decrypt(file.content, name);
    layers.push(parseValues(content, name, (message) => warnings.push(message)));
  }
  const { sensitive } = decryptor;
  return {
    chart: {
      ...chartOf(files, place),
      values: mergeValues(...layers),
      sensitive,
      hasGivenValues: layers.length > 0 || undefined,
      empty: blankTemplatesIn(files, place),
    },
    digest: digestOfFiles([...stored, ...given]),
    warnings,
    parts: [...files.values(), ...given.map(([, content]) => content)],
  };
}
