// The flags that `apply` and `diff` share: what to read, and what a run may do.
import { Option, type Command } from "commander";
import { defaultOwner } from "../../apply/owner.js";
import { KeelsonError } from "../../objects/errors.js";
import { policyOf, type ApplyOptions } from "../../sets/options.js";
import { leastDefaultLimit } from "../../sets/prune/deletion-limit.js";
import { sourceKinds } from "../../sources/source-kinds.js";
import type { Source } from "../../sources/source.js";
import { addHealthChecksFlag, addTimeoutFlag } from "./cluster-flags.js";
import { choice, countOrShare, notEmpty, wholeNumber } from "./flag-values.js";
import { addSourceFlags, kindNamedBy } from "./source-flags.js";

export type InputFlags = Omit<ApplyOptions, "variables">;

export function addInputFlags(command: Command): void {
  command.optionsGroup("Input:");
  addSourceFlags(command);
  command
    .optionsGroup("Policy:")
    .option("--no-wait", "Do not wait for health; prune right after applying")
    .addOption(new Option("--wait", "The default; Helm's users type it").hideHelp())
    .option("--no-prune", "Do not delete what left the set")
    .option("--create-namespace", "Create the set's namespace if it is missing")
    .option("--adopt", "Take over objects that exist outside the set")
    .option("--recreate", "Delete and create an object to change an immutable field")
    .addOption(
      choice("--conflicts <mode>", "For fields that others changed; take by default", [
        "take",
        "fail",
      ]),
    )
    .option(
      "--max-deletes <N|P%>",
      `Allow a prune this large (default: half the set or ${leastDefaultLimit}, but not all of it)`,
      countOrShare,
    )
    .option("--delete-data", "Allow deleting volumes, and what holds data")
    .option("--verify", "Check every object with a server dry run")
    .option(
      "--field-manager <name>",
      `Apply as this manager (default: ${defaultOwner.field})`,
      notEmpty,
    )
    .option("--concurrency <N>", "The most requests at once", wholeNumber(1, 1000));
  addHealthChecksFlag(command);
  addTimeoutFlag(command);
}

/** The options of a run, and none of the other flags. */
export function applyOptionsOf(flags: InputFlags): ApplyOptions {
  return { ...policyOf(flags), concurrency: flags.concurrency, timeout: flags.timeout };
}

/** The source that the flags name. Nothing is read yet. */
export function inputOf(flags: { healthChecks?: string; variables?: string }): Source {
  const source = kindNamedBy(flags)?.open(flags);
  const paths = [...(source?.paths ?? []), flags.healthChecks, flags.variables];
  if (paths.filter((path) => path === "-").length > 1) {
    throw new KeelsonError("InvalidInput", "standard input can be read only once; give - once");
  }
  if (source) return source;
  const usages = sourceKinds.flatMap(({ flags = [] }) => flags.flatMap(({ usage = [] }) => usage));
  const message = `no input; give ${usages.slice(0, -1).join(", ")} or ${usages.at(-1)}`;
  throw new KeelsonError("InvalidInput", message);
}
