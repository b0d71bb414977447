import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { throwIfAborted } from "../objects/errors.js";
import type { KubeObject } from "../objects/kube-object.js";
import { reaching, readBytes, sourceOf } from "./files.js";
import { Allowance, inputError } from "./limits.js";
import { objectsIn } from "./parse.js";

/** Options for {@link readManifests}. */
export interface ReadOptions {
  /** Whether to read the folders within a folder too. */
  recursive?: boolean;
  /** Told of what is odd but readable, such as a repeated key. */
  onWarning?: (message: string) => void;
  /** Ends the read. */
  signal?: AbortSignal;
}

/** Parsing pauses after this many milliseconds, so that signals and connections are served. */
const slice = 3;

/** Whether a file of this name is read when its folder is. */
function isManifestFile(name: string): boolean {
  return /\.(json|yaml|yml)$/.test(name);
}

/**
 * Reads the objects in files, folders and standard input (`-`), as `kubectl apply -f` does.
 * Rejects with `InvalidInput` if any of them cannot be read, so a result is never partial.
 */
export async function readManifests(
  paths: string | readonly string[],
  options: ReadOptions = {},
): Promise<KubeObject[]> {
  const { onWarning, signal } = options;
  const all = [paths].flat();
  if (all.indexOf("-") !== all.lastIndexOf("-")) {
    throw inputError("standard input", "it can be read only once; name - once");
  }
  const allowance = new Allowance();
  const objects: KubeObject[] = [];
  let sliceEnd = performance.now() + slice;
  for (const path of all) {
    const isFolder = path !== "-" && (await reaching(path, signal, () => stat(path))).isDirectory();
    const files = isFolder ? await filesIn(path, options) : [path];
    if (files.length === 0) onWarning?.(`${path}: the folder has no .yaml, .yml or .json file`);
    for (const file of files) {
      const bytes = await readBytes(file, allowance, signal);
      for (const object of objectsIn(bytes, { source: sourceOf(file), allowance, onWarning })) {
        objects.push(object);
        if (performance.now() < sliceEnd) continue;
        await setImmediate();
        throwIfAborted(signal);
        sliceEnd = performance.now() + slice;
      }
    }
  }
  return objects;
}

/** In kubectl's order, which is by bytes. Links to folders are not followed, so none can loop. */
async function filesIn(folder: string, options: ReadOptions): Promise<string[]> {
  const { recursive, onWarning, signal } = options;
  const entries = await reaching(folder, signal, () => readdir(folder, { withFileTypes: true }));
  entries.sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)));
  const files: string[][] = [];
  for (const entry of entries) {
    // A file named "-" has no extension, so no path made here can mean standard input.
    const path = join(folder, entry.name);
    if (entry.isDirectory()) {
      if (recursive) files.push(await filesIn(path, options));
      else if (onWarning && (await holdsManifests(path))) {
        // Its objects would be pruned from a set that was last applied with them.
        onWarning(`${path}: the folder holds manifests, which are read only with -R`);
      }
    } else if (isManifestFile(entry.name)) {
      const isFile = entry.isFile() || (await reaching(path, signal, () => stat(path))).isFile();
      if (!isFile) throw inputError(`cannot read ${path}`, "it is not a regular file");
      files.push([path]);
    } else if (recursive && entry.isSymbolicLink()) {
      const target = await stat(path).catch(() => undefined);
      if (target?.isDirectory()) onWarning?.(`${path}: a link to a folder is not followed`);
    }
  }
  return files.flat();
}

async function holdsManifests(folder: string): Promise<boolean> {
  return (await readdir(folder).catch(() => [])).some(isManifestFile);
}
