import { Option, type Command } from "commander";
import { readManifests } from "../../manifests/read.js";
import { KeelsonError } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { ApplyOptions } from "../../sets/options.js";
import { addHealthChecksFlag, addTimeoutFlag } from "./cluster-flags.js";
import { countOrShare, notEmpty, once, repeated, wholeNumber } from "./flag-values.js";

/** The flags that `apply` and `diff` share: what to read, and what a run may do. */
export interface InputFlags extends Omit<ApplyOptions, "variables"> {
  filename?: string[];
  recursive?: boolean;
  kustomize?: string;
}

export function addInputFlags(command: Command): void {
  command
    .optionsGroup("Input:")
    .option("-f, --filename <path>", "A file, a folder, or - for stdin; repeatable", repeated)
    .option("-R, --recursive", "Read the folders within folders too")
    .addOption(
      new Option("-k, --kustomize <folder>", "Build a kustomization instead")
        .argParser(once)
        .conflicts(["filename", "recursive"]),
    )
    .optionsGroup("Policy:")
    .option("--no-wait", "Do not wait for health; prune right after applying")
    .addOption(new Option("--wait", "The default; Helm's users type it").hideHelp())
    .option("--no-prune", "Do not delete what left the set")
    .option("--create-namespace", "Create the set's namespace if it is missing")
    .option("--adopt", "Take over objects that exist outside the set")
    .option("--recreate", "Delete and create an object to change an immutable field")
    .addOption(
      new Option("--conflicts <mode>", "For fields that others changed; take by default").choices([
        "take",
        "fail",
      ]),
    )
    .option(
      "--max-deletes <N|P%>",
      "Allow a prune this large (default: half the set or 3, but not all of it)",
      countOrShare,
    )
    .option("--delete-data", "Allow deleting volumes, and what holds data")
    .option("--verify", "Check every object with a server dry run")
    .option("--field-manager <name>", "Apply as this manager (default: keelson)", notEmpty)
    .option("--concurrency <N>", "The most requests at once", wholeNumber(1, 1000));
  addHealthChecksFlag(command);
  addTimeoutFlag(command);
}

/** The options of a run, and none of the other flags. */
export function policyOf(flags: InputFlags): ApplyOptions {
  return {
    wait: flags.wait,
    prune: flags.prune,
    createNamespace: flags.createNamespace,
    adopt: flags.adopt,
    recreate: flags.recreate,
    conflicts: flags.conflicts,
    maxDeletes: flags.maxDeletes,
    deleteData: flags.deleteData,
    verify: flags.verify,
    concurrency: flags.concurrency,
    timeout: flags.timeout,
  };
}

/** Reads the objects that a command works on. */
export type Input = (options: {
  onWarning: (message: string) => void;
  signal: AbortSignal;
}) => Promise<readonly KubeObject[]>;

/** Checks the flags now, and reads later. */
export function inputOf(flags: InputFlags & { healthChecks?: string; variables?: string }): Input {
  const { filename = [], recursive, kustomize } = flags;
  if ([...filename, flags.healthChecks, flags.variables].filter((p) => p === "-").length > 1) {
    throw new KeelsonError("InvalidInput", "standard input can be read only once; give - once");
  }
  if (kustomize !== undefined) {
    return async (options) => {
      const { readKustomization } = await import("../../manifests/kustomize.js");
      return readKustomization(kustomize, options);
    };
  }
  if (filename.length === 0) {
    throw new KeelsonError("InvalidInput", "no input; give -f FILE, -f FOLDER, -f - or -k FOLDER");
  }
  return (options) => readManifests(filename, { ...options, recursive });
}
