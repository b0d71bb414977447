// Reads the input that the flags name, and gives it to a run on one cluster.
import { statSync } from "node:fs";
import type { Cluster } from "../cluster/cluster.js";
import { KeelsonError } from "../objects/errors.js";
import type { ApplyOptions } from "../sets/options.js";
import type { ReadContent, SetInput } from "../sets/plan/input.js";
import type { Patch } from "../sources/patches.js";
import type { SourceContext } from "../sources/source.js";
import type { Variables } from "../sources/variables.js";
import type { Invocation } from "./command.js";
import type { Input } from "./flags/input-flags.js";
import { printWarning } from "./output/run-printer.js";

/** The content of a set, and the options that belong to it. */
export interface RunInput extends Pick<
  ApplyOptions,
  "source" | "patches" | "variables" | "implied"
> {
  content: SetInput;
}

export function sourceContextOf(invocation: Invocation): SourceContext {
  const onWarning = (message: string): void => printWarning(invocation, message);
  return { local: true, signal: invocation.signal, onWarning };
}

export async function patchesOf(
  { patchFiles }: Input,
  context: SourceContext,
): Promise<Patch[] | undefined> {
  if (patchFiles.length === 0) return undefined;
  return (await import("../sources/patches.js")).readPatches(patchFiles, context);
}

/**
 * Files and charts are read during the run. A pipe, a kustomization or a repository is read before
 * the run: its program may take long, and may change the cluster first.
 */
export async function runInputOf(
  input: Input,
  variablesFile: string | undefined,
  { config: { context: cluster } }: Cluster,
  invocation: Invocation,
): Promise<RunInput> {
  const context = sourceContextOf(invocation);
  const variables = await variablesOf(variablesFile, cluster, context);
  const patches = await patchesOf(input, context);
  const read: ReadContent = (reading) => input.source.load({ ...context, ...reading });
  const { paths = [], runsProgram } = input.source;
  return {
    content: runsProgram || paths.some(isStream) ? await read(context) : read,
    source: input.description,
    patches,
    variables,
    implied: cluster === undefined ? undefined : { cluster },
  };
}

async function variablesOf(
  path: string | undefined,
  context: string | undefined,
  options: SourceContext,
): Promise<Variables | undefined> {
  if (path === undefined) return undefined;
  if (context === undefined) {
    const message = "--variables picks values by context, and there is none; pass --kubeconfig";
    throw new KeelsonError("InvalidInput", message);
  }
  const { readVariablesFile } = await import("../fleet/variables-file.js");
  return (await readVariablesFile(path, options)).get(context) ?? {};
}

/** A path that cannot be examined counts, so that it is reported before the run. */
function isStream(path: string): boolean {
  try {
    const stats = statSync(path);
    return path === "-" || !(stats.isFile() || stats.isDirectory());
  } catch {
    return true;
  }
}
