// Builds a kustomization, and checks its files for mistakes that kustomize hides.
import type { ExecFileException } from "node:child_process";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { hasCode, throwIfAborted } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import type { KubeObject } from "../objects/kube-object.js";
import { setOmissions } from "../objects/origin.js";
import { formatSize } from "../objects/size.js";
import { parseDocuments } from "./documents.js";
import { withFileErrors } from "./files.js";
import { causeIn } from "./kustomize-errors.js";
import { InputBudget, inputError, maxBytes } from "./limits.js";
import { LostValueError } from "./lost-values.js";
import { emptyFileWarning } from "./omissions.js";
import { objectsIn, parseManifests } from "./parse.js";
import type { ReadOptions } from "./read.js";

const kustomizationNames = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/** The programs that can build a kustomization, each with its verb, in the order of preference. */
export const builders = [
  ["kustomize", "build"],
  ["kubectl", "kustomize"],
] as const;

/**
 * Builds a local kustomization and reads the result, as `kubectl apply -k` does. It runs
 * `kustomize` from PATH, or else `kubectl kustomize`. Rejects if the result holds no object.
 */
export async function readKustomization(
  folder: string,
  { onWarning, signal }: Pick<ReadOptions, "onWarning" | "signal"> = {},
): Promise<KubeObject[]> {
  const names = await withFileErrors(folder, signal, () => readdir(folder));
  if (!kustomizationNames.some((name) => names.includes(name))) {
    const advice = names.includes("Chart.yaml")
      ? "give a Helm chart with --chart"
      : "read plain files with -f";
    throw inputError(folder, `the folder has no kustomization.yaml; ${advice}`);
  }
  for (const [program, verb] of builders) {
    // An absolute path can be taken for neither a flag nor a repository's address.
    const [error, stdout, stderr] = await run(program, [verb, resolve(folder)], signal);
    throwIfAborted(signal);
    if (error?.code === "ENOENT") continue;
    if (error) {
      const advice = `run "${program} ${verb}" on the folder to see more`;
      throw inputError(folder, `${program} failed${causeOf(error, stderr)}; ${advice}`);
    }
    for (const [, warning] of stderr.matchAll(/^# Warning: (.*)$/gm)) {
      onWarning?.(`${folder}: ${warning}`);
    }
    const objects = parseManifests(stdout, { source: `${folder} (built)`, onWarning });
    if (objects.length === 0) {
      throw inputError(folder, "the kustomization holds no objects; does it list its resources?");
    }
    const empty = await withFileErrors(folder, signal, () => checkKustomization(folder, signal));
    for (const message of empty) onWarning?.(message);
    if (empty.length > 0) setOmissions(objects, [{ empty, skipped: () => [] }]);
    return objects;
  }
  throw inputError(folder, "building a kustomization needs kustomize or kubectl on PATH");
}

async function run(
  program: string,
  args: string[],
  signal?: AbortSignal,
): Promise<[error: ExecFileException | null, stdout: Buffer, stderr: string]> {
  const { execFile } = await import("node:child_process");
  return await new Promise((done) => {
    const options = { encoding: "buffer", maxBuffer: maxBytes, signal } as const;
    execFile(program, args, options, (error, out, err) =>
      done([error, out, err.toString()]),
    ).stdin?.end();
  });
}

function causeOf({ code }: ExecFileException, stderr: string): string {
  if (code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
    return `: its output is past the limit of ${formatSize(maxBytes)}`;
  }
  if (typeof code === "string") return `: it could not be started (${code})`;
  const cause = causeIn(stderr);
  return cause && `: ${cause}`;
}

/** Only a file that matches can lose a value, so no other is parsed for that. */
const suspect = /[:,[-]\s+[!&]|: +#+[^\s#]/;

/**
 * kustomize silently drops tags and skips empty files. Rejects if a local file of the kustomization
 * loses a value, and returns a message for each empty resource file.
 */
async function checkKustomization(folder: string, signal?: AbortSignal): Promise<string[]> {
  const empty: string[] = [];
  const seen = new Set<string>();
  const queue = [{ path: folder, isResource: true }];
  for (const { path, isResource } of queue) {
    throwIfAborted(signal);
    // Anything but a local path is a repository's URL or an inline patch.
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
      const message = isResource && holdsNoObject(content, path) && emptyFileWarning(content, path);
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
    const documents = parseDocuments(content, { source, budget: new InputBudget() });
    return [...documents].map((it) => it.value);
  } catch (error) {
    if (error instanceof LostValueError || !hasCode(error, "InvalidInput")) throw error;
    return [];
  }
}

function holdsNoObject(content: Buffer, source: string): boolean {
  // Saves parsing nearly every file. An empty List has no name.
  if (content.includes("name:")) return false;
  try {
    return objectsIn(content, { source, budget: new InputBudget() }).next().done === true;
  } catch {
    return false;
  }
}
