// The flags that say what a run may do, and what its history records.
import { Option, type Command } from "commander";
import { defaultConcurrency } from "../../apply/options.js";
import { defaultOwner } from "../../apply/owner.js";
import { largestHistory } from "../../sets/history/history-options.js";
import { defaultHistoryLimit } from "../../sets/history/history.js";
import { policyOf, type ApplyOptions } from "../../sets/options.js";
import { leastDefaultLimit } from "../../sets/prune/deletion-limit.js";
import { addHealthChecksFlag, addTimeoutFlag } from "./cluster-flags.js";
import { choice, countOrShare, notEmpty, wholeNumber } from "./flag-values.js";

export type PolicyFlags = Omit<ApplyOptions, "variables" | "patches">;

export function addPolicyFlags(command: Command): void {
  command
    .optionsGroup("Policy:")
    .option("--no-wait", "Do not wait for health; prune right after applying")
    .addOption(new Option("--wait", "The default; Helm's users type it").hideHelp())
    .option("--no-prune", "Do not delete what left the set")
    .option("--create-namespace", "Create the set's namespace if it is missing")
    .option("--hooks", "Run Helm hooks as hooks (default: only those of a chart)")
    .option("--no-hooks", "Run no hooks")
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
    .option(
      "--concurrency <N>",
      `The most requests at once (default: ${defaultConcurrency})`,
      wholeNumber(1, 1000),
    );
  addHealthChecksFlag(command);
  addTimeoutFlag(command);
}

export function addHistoryFlags(command: Command): void {
  command
    .optionsGroup("History:")
    .option("--message <text>", "Why this revision was made, for keelson history")
    .option(
      "--history <N>",
      `How many revisions to keep (default: ${defaultHistoryLimit})`,
      wholeNumber(0, largestHistory),
    );
}

/** The options of a run, and none of the other flags. */
export function applyOptionsOf(flags: PolicyFlags & { plan?: string }): ApplyOptions {
  const { concurrency, timeout, skipCrds, rerender, message, rollbackOnFailure } = flags;
  return {
    // A saved plan has its own policy, which the defaults of the flags must not replace.
    ...(flags.plan === undefined && policyOf(flags)),
    concurrency,
    timeout,
    skipCrds,
    rerender,
    message,
    rollbackOnFailure,
  };
}
