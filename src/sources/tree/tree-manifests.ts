// Lists the plain manifests in a folder of a tree, and in the folders within it.
import { pacer } from "../../async/timers.js";
import { inputError } from "../../manifests/limits.js";
import { hasCode } from "../../objects/errors.js";
import { isManifestName, mayDeclareObjects } from "../../objects/text.js";
import type { SourceFile } from "../parse-files.js";
import { childOf, shownPath, type FileTree, type TreeFolder } from "./file-tree.js";
import { markerIn } from "./folder-kind.js";

/**
 * Each file is read once, however many links lead to it. What is hidden or has another extension is
 * listed as skipped, so that what it declares is not pruned.
 */
export async function manifestsIn(
  tree: FileTree,
  root: TreeFolder,
  signal: AbortSignal,
): Promise<SourceFile[]> {
  const pause = pacer(signal);
  const files = new Map<string, SourceFile>();
  const seen = new Set([root.path]);
  const [visible, hidden] = [[root], [] as string[]];

  // A broken link is an error: its target may have held manifests.
  for (const folder of visible) {
    const marker = markerIn(tree, folder);
    if (marker) throw notPlain(folder, marker);
    for (const name of folder.names) {
      await pause();
      const path = childOf(folder.path, name);
      if (name.startsWith(".")) {
        hidden.push(path);
        continue;
      }
      const found = tree.find(path);
      if (!found) throw inputError(shownPath(path), "the link leads nowhere; remove it");
      if (found.type === "folder" && !seen.has(found.path)) {
        if (`${root.path}/`.startsWith(childOf(found.path, "")))
          throw inputError(shownPath(path), "the link leads to a folder above it; remove it");
        seen.add(found.path);
        visible.push(found);
      } else if (found.type === "file" && isManifestName(name)) {
        files.set(found.path, { name: shownPath(path), content: found.content });
      } else if (found.type === "file") {
        hidden.push(path);
      }
    }
  }
  if (files.size === 0)
    throw inputError(shownPath(root.path), "the folder holds no .yaml, .yml or .json file");

  for (const path of hidden) {
    await pause();
    try {
      const found = tree.find(path);
      if (!found || seen.has(found.path) || files.has(found.path)) continue;
      seen.add(found.path);
      if (found.type === "folder") {
        for (const name of found.names) hidden.push(childOf(path, name));
      } else if (mayDeclareObjects(found.content)) {
        const skip = /(^|\/)\./.test(path.slice(root.path.length)) ? "hidden" : "extension";
        files.set(found.path, { name: shownPath(path), content: found.content, skip });
      }
    } catch (error) {
      if (!hasCode(error, "InvalidInput")) throw error;
    }
  }
  return [...files.values()];
}

/** Its files are no manifests by themselves: a patch would be applied as an object. */
function notPlain({ path }: TreeFolder, name: string): Error {
  const advice = name === "Chart.yaml" ? "" : ", or list it in a kustomization.yaml above it";
  return inputError(
    shownPath(path),
    `the folder has a ${name}, and is among plain manifests; give it as the path${advice}`,
  );
}
