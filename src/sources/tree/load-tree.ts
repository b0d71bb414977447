// Makes objects or a chart of a folder in a tree of files. What is decrypted and built is shared.
import { inputError } from "../../manifests/limits.js";
import { digestOfJson } from "../../objects/digest.js";
import { invalidInput, withPlace } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { setOmissions, setSensitive } from "../../objects/origin.js";
import { listOf } from "../../objects/phrases.js";
import { digestOfFiles } from "../helm/chart-files.js";
import type { Chart } from "../helm/chart.js";
import { parseFiles, type SourceFile } from "../parse-files.js";
import { downloadsOf, type SharedDownloads } from "../shared-downloads.js";
import { Decryptor } from "../sops/decryptor.js";
import type { Content, SourceContext } from "../source.js";
import { parentOf, shownPath, type FileTree, type TreeFolder } from "./file-tree.js";
import { markerIn } from "./folder-kind.js";
import { notAChart, type FolderSpec } from "./folder-spec.js";
import { manifestsIn } from "./tree-manifests.js";

/** A commit or an artifact. */
interface StoredTree {
  /** Its repository and the credentials for that. */
  key: string;
  /** Fixes its files. */
  version: string;
  /** What messages call it. */
  subject: string;
  /** Archives often wrap their files in one folder, which then stands for the root. */
  isArchive?: boolean;
  tree(signal: AbortSignal): Promise<FileTree>;
}

interface LoadedTree {
  objects: KubeObject[];
  chart?: Chart;
  folder: NonNullable<Content["folder"]>;
  /** Of the files that were read, as they are stored. */
  digest: string;
}

/** All that is left to do for each reader is to parse `files`, so that none shares an object. */
interface Prepared extends Pick<LoadedTree, "chart" | "digest"> {
  files: SourceFile[];
  sensitive: string[];
  warnings: string[];
  /** A message for each file of a kustomization that holds no objects. */
  empty?: string[];
  /** What it holds in memory besides `files`. */
  parts?: { length: number }[];
}

const mostNamesListed = 10;

export async function loadTree(
  stored: StoredTree,
  spec: FolderSpec,
  given: SourceContext,
): Promise<LoadedTree> {
  // Read once, so that nothing is kept under other keys than it was decrypted with.
  const keys = await new Decryptor(given).keys();
  const context = { ...given, decryption: given.decryption && { ...given.decryption, keys } };
  const { signal, onWarning } = context;
  const downloads = downloadsOf(context);
  const scope = `${stored.key} keys ${digestOfJson([keys])}`;
  const inSubject = <T>(work: () => Promise<T>): Promise<T> =>
    work().catch((error: unknown) => {
      throw withPlace(error, stored.subject);
    });

  const prepare = async (signal: AbortSignal): Promise<Prepared & Pick<LoadedTree, "folder">> => {
    const tree = await stored.tree(signal);
    // The work is shared, so it must not end with the caller that happened to start it.
    const shared = { ...context, signal };
    return inSubject(async () => {
      const folder = folderAt(tree, spec.path, stored.isArchive);
      const marker = markerIn(tree, folder);
      const at = { tree, folder, scope, downloads, context: shared };
      const prepared = await prepareFolder(at, marker, spec);
      return { ...prepared, folder: { path: folder.path || ".", isBuilt: !!marker } };
    });
  };
  const key = `${scope} ${stored.version} ${JSON.stringify([spec.path, spec.valuesFiles])}`;
  const prepared = await downloads.once(key, signal, prepare, partsOf);

  const { files, sensitive, warnings, empty = [], chart, digest, folder } = prepared;
  for (const message of [...warnings, ...empty]) onWarning?.(message);
  if (chart) return { objects: [], chart, digest, folder };
  return inSubject(async () => {
    const objects = await parseFiles(files, "", context);
    if (objects.length === 0) throw inputError(shownPath(spec.path ?? ""), "it holds no objects");
    if (empty.length > 0) setOmissions(objects, [{ empty }]);
    setSensitive(objects, sensitive);
    return { objects, digest, folder };
  });
}

interface Preparing {
  tree: FileTree;
  folder: TreeFolder;
  /** The start of a cache key. */
  scope: string;
  downloads: SharedDownloads;
  context: SourceContext;
}

async function prepareFolder(
  at: Preparing,
  marker: string | undefined,
  { valuesFiles = [] }: FolderSpec,
): Promise<Prepared> {
  const { tree, folder, context } = at;
  if (marker === "Chart.yaml") {
    const { chartIn } = await import("./tree-chart.js");
    return { ...(await chartIn(tree, folder, valuesFiles, context)), files: [], sensitive: [] };
  }
  if (valuesFiles.length > 0) throw notAChart("valuesFiles");
  if (marker) return built(at);
  const files = await manifestsIn(tree, folder, context.signal);
  // What a skipped file declares can refuse a prune, so its removal is a change too.
  const read = files.map((it) => [it.name, it.content] as const);
  // The decryptor has a cache of its own.
  return { files, digest: digestOfFiles(read), sensitive: [], warnings: [] };
}

/** A commit that changes none of a kustomization's files starts no kustomize. */
async function built({ tree, folder, scope, downloads, context }: Preparing): Promise<Prepared> {
  const { kustomizationIn } = await import("../kustomize/tree-kustomization.js");
  const decryptor = new Decryptor(context);
  const kustomization = await kustomizationIn(tree, folder.path, decryptor, context.signal);
  const { digest } = kustomization;
  const build = async (signal: AbortSignal): Promise<Prepared> => {
    const { yaml, ...rest } = await kustomization.build({
      signal,
      tenant: context.cluster?.namespace,
    });
    const files = [{ name: `${shownPath(folder.path)} (built)`, content: yaml }];
    return { ...rest, files, digest, sensitive: decryptor.sensitive };
  };
  return downloads.once(`${scope} build ${digest} ${folder.path}`, context.signal, build, partsOf);
}

/** A leading slash means the tree's root, as it does to Flux. */
function folderAt(tree: FileTree, given: string | undefined, isArchive = false): TreeFolder {
  const path = given?.replace(/^\/+/, "") ?? "";
  const found = tree.find(path);
  if (found?.type === "file") throw inputError(shownPath(path), "it is a file; give its folder");
  if (!found) {
    let above = parentOf(path);
    while (tree.find(above)?.type !== "folder") above = parentOf(above);
    const names = (tree.find(above) as TreeFolder).names
      .filter((it) => !it.startsWith("."))
      .map(shownPath);
    const has = `${above === "" ? "the root" : shownPath(above)} has ${listOf(names, mostNamesListed) || "no files"}`;
    throw invalidInput(`there is no folder ${shownPath(path)}; ${has}`);
  }
  const [only, second] = isArchive && given === undefined ? found.names : [];
  const inner = only && !second && !only.startsWith(".") && tree.find(only);
  return inner && inner.type === "folder" ? inner : found;
}

function partsOf({ files, sensitive, parts = [] }: Prepared): { length: number }[] {
  return [...files.map(({ content }) => content), ...sensitive, ...parts];
}
