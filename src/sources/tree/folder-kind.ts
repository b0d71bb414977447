// Tells a chart or a kustomization from a folder of plain manifests.
import { kustomizationNames } from "../kustomize/names.js";
import { childOf, type FileTree, type TreeFolder } from "./file-tree.js";

/** A manifest may be named after its kind, as Flux's Kustomizations are. */
const manifestIn: Record<string, RegExp> = {
  "Chart.yaml": /^kind:/m,
  ...Object.fromEntries(
    kustomizationNames.map((name) => [name, /^apiVersion:\W*kustomize\.toolkit\./m]),
  ),
};

/** The name of the file that makes the folder one or the other. */
export function markerIn(tree: FileTree, { path }: TreeFolder): string | undefined {
  return Object.keys(manifestIn).find((name) => {
    const file = tree.find(childOf(path, name));
    return file?.type === "file" && !manifestIn[name]?.test(file.content.toString());
  });
}
