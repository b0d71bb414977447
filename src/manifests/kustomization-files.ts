import { readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { hasCode, throwIfAborted } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import { parseDocuments } from "./documents.js";
import { Allowance, maxBytes } from "./limits.js";
import { LostValueError } from "./lost-values.js";
import { emptyFile } from "./omissions.js";
import { objectsIn } from "./parse.js";

export const kustomizationNames = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** A file without any of these starts of a value loses none, and need not be parsed for it. */
const suspect = /[:,[-]\s+[!&]|: +#+[^\s#]/;

/**
 * kustomize drops tags and reads past empty files, so its output shows neither. This looks at the
 * local files that a kustomization names, after it was built. It rejects if one loses a value, and
 * gives a sentence for each resource file that is empty. Any other oddity is kustomize's to judge.
 */
export async function checkKustomization(folder: string, signal?: AbortSignal): Promise<string[]> {
  const empty: string[] = [];
  const seen = new Set<string>();
  const queue = [{ path: folder, isResource: true }];
  for (const { path, isResource } of queue) {
    throwIfAborted(signal);
    // What is no local path is a repository's address, or a patch written in place.
    const real = await realpath(path).catch(() => undefined);
    if (!real || seen.has(real)) continue;
    seen.add(real);
    const stats = await stat(real);
    if (stats.isDirectory()) {
      const { resources, patches } = await pathsNamedIn(path);
      for (const name of resources) queue.push({ path: join(path, name), isResource: true });
      for (const name of patches) queue.push({ path: join(path, name), isResource: false });
    } else if (stats.isFile() && stats.size <= maxBytes) {
      const content = await readFile(real);
      if (suspect.test(content.toString())) documentsIn(content, path);
      const message = isResource && holdsNoObject(content, path) && emptyFile(content, path);
      if (message) empty.push(message);
    }
  }
  return empty;
}

async function pathsNamedIn(folder: string): Promise<{ resources: string[]; patches: string[] }> {
  let kustomization: unknown;
  for (const name of kustomizationNames) {
    const content = await readFile(join(folder, name)).catch(() => undefined);
    if (content) [kustomization] = documentsIn(content, join(folder, name));
  }
  const pathsAt = (...fields: string[]): string[] =>
    fields
      .flatMap((field) => fieldAt(kustomization, field))
      .map((entry) => fieldAt(entry, "path") ?? entry)
      .filter((path) => typeof path === "string");
  return {
    resources: pathsAt("resources", "bases", "components"),
    patches: pathsAt("patches", "patchesStrategicMerge", "patchesJson6902"),
  };
}

function documentsIn(content: Buffer, source: string): unknown[] {
  try {
    return [...parseDocuments(content, { source, allowance: new Allowance() })].map(
      (it) => it.value,
    );
  } catch (error) {
    if (error instanceof LostValueError || !hasCode(error, "InvalidInput")) throw error;
    return [];
  }
}

function holdsNoObject(content: Buffer, source: string): boolean {
  // The server's empty List has no name in it, and nearly every other file is spared the parser.
  if (content.includes("name:")) return false;
  try {
    return objectsIn(content, { source, allowance: new Allowance() }).next().done === true;
  } catch {
    return false;
  }
}
