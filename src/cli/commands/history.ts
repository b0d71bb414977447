// `keelson history` lists a set's revisions.
import type { Command } from "commander";
import type { Invocation } from "../command.js";
import { addClusterFlags, addSetArgument, type ClusterFlags } from "../flags/cluster-flags.js";
import { table } from "../output/line.js";
import type { Outcome } from "../output/outcome.js";
import { withProgress } from "../output/run-printer.js";
import { withSet } from "../set-run.js";

export function define(command: Command): void {
  command.description("List a set's revisions, oldest first: who applied what, and how it ended.");
  addSetArgument(command);
  addClusterFlags(command);
}

export const examples = {
  "See who changed what": "keelson history shop -n team-a",
  "Get the revisions as data": "keelson history shop -o json",
};

export function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const [name = ""] = command.args;
  return withSet(name, command.opts<ClusterFlags>(), invocation, async (set) => {
    const history = await withProgress(invocation, set, (progress) =>
      set.ofAnyOwner().history(progress),
    );
    const rows = history.revisions.map(({ revision, time, user, source, outcome, message }) => ({
      cells: [String(revision), time.replace(/\.\d+Z$/, "Z"), user, source, outcome, message],
      style: outcome === "Failed" ? ("red" as const) : undefined,
    }));
    const whenEmpty =
      "No revisions yet; the next apply that changes the set, or has --message, stores one.";
    const heading = ["REVISION", "TIME", "USER", "SOURCE", "OUTCOME", "MESSAGE"];
    return { status: 0, document: history, lines: () => table(heading, rows), whenEmpty };
  });
}
