// Reads the files of a chart's folder on the user's own machine.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { inputError } from "../../manifests/limits.js";
import { decodeText } from "../../objects/text.js";
import type { ChartBudget } from "./chart-files.js";
import type { ChartFiles } from "./chart.js";
import { parseHelmignore } from "./helmignore.js";

/**
 * As in Helm, links are followed, and only the top .helmignore counts. The calls block, since a
 * hand-off to a thread takes longer than reading a template.
 */
export function readChartFolder(root: string, budget: ChartBudget): ChartFiles {
  if (!existsSync(join(root, "Chart.yaml"))) {
    const advice = "give plain manifests with -f, and a kustomization with -k";
    throw inputError(root, `the folder has no Chart.yaml; ${advice}`);
  }
  const ignoreFile = join(root, ".helmignore");
  const rules = existsSync(ignoreFile) ? decodeText(readFileSync(ignoreFile), ignoreFile) : "";
  const ignores = parseHelmignore(rules, ignoreFile);
  const files = new Map<string, Uint8Array>();

  function visit(prefix: string, above: readonly string[]): void {
    const folder = join(root, prefix, ".");
    const real = realpathSync.native(folder);
    if (above.includes(real)) throw inputError(folder, "the link forms a loop; remove it");
    for (const name of readdirSync(folder)) {
      const [path, place] = [prefix + name, join(folder, name)];
      const stats = statSync(place, { throwIfNoEntry: false });
      if (ignores(path, stats?.isDirectory() ?? false)) continue;
      if (!stats) throw inputError(place, "the link leads nowhere; remove it");
      budget.takeFile(place);
      if (stats.isDirectory()) {
        visit(`${path}/`, [...above, real]);
      } else if (stats.isFile()) {
        budget.takeBytes(stats.size, place);
        files.set(path, readFileSync(place));
      } else {
        throw inputError(place, "it is not a regular file; list it in .helmignore");
      }
    }
  }

  visit("", []);
  if (files.has("Chart.yaml")) return files;
  throw inputError(ignoreFile, "it hides Chart.yaml; to Helm, !PATTERN hides all that differs");
}
