// `keelson rollback` applies one of a set's stored revisions again.
import type { Command } from "commander";
import type { Invocation } from "../command.js";
import { addClusterFlags, addSetArgument } from "../flags/cluster-flags.js";
import { revisionNumber } from "../flags/flag-values.js";
import {
  addHistoryFlags,
  addPolicyFlags,
  applyOptionsOf,
  type PolicyFlags,
} from "../flags/policy-flags.js";
import { totalsLines, totalsOf } from "../output/entry-lines.js";
import type { Outcome } from "../output/outcome.js";
import { withRevision } from "../revision-run.js";
import { runOnClusters } from "../set-run.js";

export function define(command: Command): void {
  command.description(
    "Apply a stored revision again, as a new revision. It needs no source, and has apply's guards.",
  );
  addSetArgument(command);
  command.argument("[revision]", "Default: the last healthy one before this", revisionNumber);
  addPolicyFlags(command);
  addHistoryFlags(command);
  addClusterFlags(command);
}

export const examples = {
  "Undo the last change": "keelson rollback shop -n team-a",
  "See first what a rollback would do": "keelson diff shop --revision 3",
  "Return to a revision, and say why": 'keelson rollback shop 3 --message "2.1 loses orders"',
};

export function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const [, revision] = command.processedArgs as [string, number?];
  const policy = applyOptionsOf(command.opts<PolicyFlags>());
  return runOnClusters(command, invocation, {
    printsChanges: true,
    call: (set, _, progress) =>
      withRevision({ ...policy, revision, ...progress }, (options) => set.rollback(options)),
    statusOf: () => 0,
    render: ({ entries }) => totalsLines(entries),
    summaryOf: ({ entries }) => totalsOf(entries),
  });
}
