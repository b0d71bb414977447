import type { ExecFileException } from "node:child_process";
import { readdir } from "node:fs/promises";
import { resolve } from "node:path";
import { throwIfAborted } from "../objects/errors.js";
import type { KubeObject } from "../objects/kube-object.js";
import { setOmissions } from "../objects/origin.js";
import { formatSize } from "../objects/size.js";
import { reaching } from "./files.js";
import { checkKustomization, kustomizationNames } from "./kustomization-files.js";
import { inputError, maxBytes } from "./limits.js";
import { parseManifests } from "./parse.js";
import type { ReadOptions } from "./read.js";

const builders = [
  ["kustomize", "build"],
  ["kubectl", "kustomize"],
] as const;

interface Outcome {
  error: ExecFileException | null;
  stdout: Buffer;
  stderr: string;
}

/**
 * Builds a local kustomization and reads the result, as `kubectl apply -k` does. It runs
 * `kustomize` from PATH, or else `kubectl kustomize`. Rejects if the result holds no object.
 */
export async function readKustomization(
  folder: string,
  { onWarning, signal }: Pick<ReadOptions, "onWarning" | "signal"> = {},
): Promise<KubeObject[]> {
  const names = await reaching(folder, signal, () => readdir(folder));
  if (!kustomizationNames.some((name) => names.includes(name))) {
    throw inputError(folder, "the folder has no kustomization.yaml; read plain files with -f");
  }
  for (const [program, verb] of builders) {
    // An absolute path can be taken for neither a flag nor a repository's address.
    const { error, stdout, stderr } = await run(program, [verb, resolve(folder)], signal);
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
    const empty = await reaching(folder, signal, () => checkKustomization(folder, signal));
    for (const message of empty) onWarning?.(message);
    if (empty.length > 0) setOmissions(objects, [{ empty, skipped: () => [] }]);
    return objects;
  }
  throw inputError(folder, "building a kustomization needs kustomize or kubectl on PATH");
}

async function run(program: string, args: string[], signal?: AbortSignal): Promise<Outcome> {
  const { execFile } = await import("node:child_process");
  return await new Promise((done) => {
    const options = { encoding: "buffer", maxBuffer: maxBytes, signal } as const;
    execFile(program, args, options, (error, stdout, stderr) =>
      done({ error, stdout, stderr: stderr.toString() }),
    ).stdin?.end();
  });
}

/** kustomize's errors can quote whole Secrets, so only the causes known to be safe are passed on. */
function causeOf({ code }: ExecFileException, stderr: string): string {
  if (code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
    return `: its output is past the limit of ${formatSize(maxBytes)}`;
  }
  if (typeof code === "string") return `: it could not be started (${code})`;
  const [, missing] = /lstat (\/[^:\n]{1,500}): no such file or directory/.exec(stderr) ?? [];
  if (missing) return `: ${missing} does not exist`;
  const [, line, file] = /yaml: line (\d+): [^\n]{1,200} in File: ([^\s']+)/.exec(stderr) ?? [];
  return file ? `: invalid YAML near ${file}:${line}` : "";
}
