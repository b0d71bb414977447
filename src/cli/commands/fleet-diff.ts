// `keelson fleet diff` shows what a changed Fleet would do, by groups of clusters.
import type { Command } from "commander";
import { invalidInput } from "../../objects/errors.js";
import type { Invocation } from "../command.js";
import { addClusterFlags, addTimeoutFlag } from "../flags/cluster-flags.js";
import { repeated } from "../flags/flag-values.js";
import { addViewFlags } from "../flags/view-flags.js";
import type { Outcome } from "../output/outcome.js";

export function define(command: Command): void {
  command
    .description(
      "Show what applying a Fleet would do on its clusters, and write nothing. " +
        "Exit status: 0 no change; 1 changes; 2 error.",
    )
    .requiredOption("-f, --filename <path>", "A file with Fleets, or -; repeatable", repeated)
    .option(
      "--allow-exec <command>",
      "Let kubeconfig Secrets run this plugin; repeatable",
      repeated,
    );
  addTimeoutFlag(command);
  addClusterFlags(command, "For a Fleet that names none (default: the context's)", ["markdown"]);
  addViewFlags(command);
}

export function run(_command: Command, _invocation: Invocation): Promise<Outcome> {
  return Promise.reject(invalidInput("fleet diff is not implemented yet"));
}
