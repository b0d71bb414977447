// Reads the files of a chart's folder.
import { pacer } from "../../async/timers.js";
import { inputError } from "../../manifests/limits.js";
import { printable } from "../../objects/printable.js";
import { decodeText } from "../../objects/text.js";
import { childOf, type FileTree, type TreeFolder } from "../tree/file-tree.js";
import { ChartBudget } from "./chart-files.js";
import type { ChartFiles } from "./chart.js";
import { parseHelmignore } from "./helmignore.js";

/** As in Helm, links are followed, and only the top .helmignore counts. `place` names the folder. */
export async function readChartFolder(
  tree: FileTree,
  root: TreeFolder,
  place: string,
  signal: AbortSignal,
): Promise<ChartFiles> {
  if (!root.names.includes("Chart.yaml")) {
    const advice = "give plain manifests with -f, and a kustomization with -k";
    throw inputError(place, `the folder has no Chart.yaml; ${advice}`);
  }
  const shown = (path: string): string => printable(`${place.replace(/\/$/, "")}/${path}`);
  const ignoreFile = shown(".helmignore");
  const rules = tree.find(childOf(root.path, ".helmignore"));
  const text = rules?.type === "file" ? decodeText(rules.content, ignoreFile) : "";
  const ignores = parseHelmignore(text, ignoreFile);
  const budget = new ChartBudget();
  const files = new Map<string, Uint8Array>();

  const pause = pacer(signal);

  async function visit(
    folder: TreeFolder,
    prefix: string,
    above: readonly string[],
  ): Promise<void> {
    if (above.includes(folder.path))
      throw inputError(shown(prefix.slice(0, -1)), "the link forms a loop; remove it");
    for (const name of folder.names) {
      const path = prefix + name;
      budget.takeFile(shown(path));
      await pause();
      // What is ignored either way is not looked at, and may be a submodule or a socket.
      if (ignores(path, false) && ignores(path, true)) continue;
      const found = tree.find(childOf(folder.path, name));
      if (ignores(path, found?.type === "folder")) continue;
      if (!found) throw inputError(shown(path), "the link leads nowhere; remove it");
      if (found.type === "folder") {
        await visit(found, `${path}/`, [...above, folder.path]);
      } else {
        budget.takeBytes(found.content.length, shown(path));
        files.set(path, found.content);
      }
    }
  }

  await visit(root, "", []);
  if (files.has("Chart.yaml")) return files;
  throw inputError(ignoreFile, "it hides Chart.yaml; to Helm, !PATTERN hides all that differs");
}

/** What a failed command leaves. A template that is meant to give nothing has a comment. */
export function blankTemplatesIn(files: ChartFiles, place: string): string[] {
  return [...files]
    .filter(
      ([path, { length }]) => length === 0 && /^templates\/(.*\/)?[^_/][^/]*\.ya?ml$/.test(path),
    )
    .map(
      ([path]) => `${printable(`${place}/${path}`)} is blank; did the command that wrote it fail?`,
    );
}
