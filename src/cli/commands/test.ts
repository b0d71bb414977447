// `keelson test` runs the tests of a set's chart.
import type { Command } from "commander";
import { count } from "../../objects/phrases.js";
import type { Invocation } from "../command.js";
import {
  addClusterFlags,
  addSetArgument,
  addTimeoutFlag,
  type ClusterFlags,
} from "../flags/cluster-flags.js";
import type { Line } from "../output/line.js";
import type { Outcome } from "../output/outcome.js";
import { withProgress } from "../output/run-printer.js";
import { withSet } from "../set-run.js";

export function define(command: Command): void {
  command.description(
    "Run the test hooks of a set's current revision. Exit status: 0 passed; 1 failed; 2 error.",
  );
  addSetArgument(command);
  addTimeoutFlag(command);
  addClusterFlags(command);
}

export const examples = {
  "Run a chart's tests": "keelson test shop -n team-a",
  "Test an upgrade, and undo it if that fails": "keelson test shop || keelson rollback shop",
};

export function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const [name = ""] = command.args;
  const flags = command.opts<ClusterFlags>();
  return withSet(name, flags, invocation, async (set) => {
    const view = { namespace: set.namespace, printsChanges: true };
    const changes = await withProgress(invocation, view, (progress) =>
      set.ofAnyOwner().test({ timeout: flags.timeout, ...progress }),
    );
    const { length } = changes.entries;
    const lines = (): Line[] =>
      length > 0 ? [{ text: `${count(length, "test hook")} passed`, style: "bold" }] : [];
    return { status: 0, document: changes, lines };
  });
}
