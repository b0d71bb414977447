// `keelson delete` deletes a set and its members.
import { Option, type Command } from "commander";
import type { ChangeEntry, RunEvent } from "../../objects/change-set.js";
import type { ObjectSet } from "../../sets/object-set.js";
import type { DeleteOptions } from "../../sets/options.js";
import type { Invocation } from "../command.js";
import { confirmDeletion, requireTerminal } from "../confirm.js";
import {
  addClusterFlags,
  addSetArgument,
  addTimeoutFlag,
  yesFlag,
  type ClusterFlags,
} from "../flags/cluster-flags.js";
import { notEmpty } from "../flags/flag-values.js";
import type { Outcome } from "../output/outcome.js";
import { printWarning, withPrintedChanges } from "../output/run-printer.js";
import { withSet } from "../set-run.js";

interface DeleteFlags extends ClusterFlags {
  yes?: boolean;
  orphan?: boolean;
  deleteData?: boolean;
  adopt?: boolean;
  hooks: boolean;
}

export function define(command: Command): void {
  command.description(
    "Delete a set's objects and its history, keeping data. It shows them and asks first.",
  );
  addSetArgument(command);
  command
    .option(...yesFlag)
    .addOption(
      new Option("--orphan", "Forget the set, but leave its objects").conflicts("deleteData"),
    )
    .option("--delete-data", "Delete volumes too, and what holds data")
    .option("--adopt", "Take back objects, or a set, that cannot be proved Keelson's")
    .option("--no-hooks", "Do not run the chart's delete hooks")
    .option("--owner-group <group>", "The prefix of its labels, if the inventory is lost", notEmpty)
    .option("--field-manager <name>", "Who applied it, if the inventory is lost", notEmpty);
  addTimeoutFlag(command);
  addClusterFlags(command);
}

export const examples = {
  "See what would go, then decide": "keelson delete shop -n team-a",
  "Remove everything from a script": "keelson delete preview-42 --yes --delete-data",
  "Hand the objects to another tool": "keelson delete shop --orphan",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const [name = ""] = command.args;
  const flags = command.opts<DeleteFlags>();
  const { orphan, deleteData, adopt, timeout } = flags;
  const options = { orphan, deleteData, adopt, timeout, hooks: flags.hooks ? undefined : false };
  if (!flags.yes) requireTerminal(`delete the set ${name}`);

  return withSet(name, flags, invocation, async (named, cluster) => {
    const set = named.ofAnyOwner();
    const { namespace } = set;
    if (!flags.yes) {
      const entries = await previewOf(set, options, invocation);
      if (!entries) return { status: 0, document: { set: name, namespace, entries: [] } };
      const question = `Delete the set ${name} in namespace ${namespace}`;
      await confirmDeletion(question, { entries, namespace }, cluster, invocation);
    }
    return withPrintedChanges(invocation, namespace, (progress) =>
      set.delete({ ...options, ...progress }),
    );
  });
}

/**
 * What would be deleted; undefined if there is no such set. The user is asked even about an empty
 * set, since a run may be about to create its members.
 */
async function previewOf(
  set: ObjectSet,
  options: DeleteOptions,
  invocation: Invocation,
): Promise<readonly ChangeEntry[] | undefined> {
  let exists = false;
  const onEvent = (event: RunEvent): void => {
    exists ||= event.type === "phase";
    if (event.type === "warning") printWarning(invocation, event.message);
  };
  const { signal } = invocation;
  const { entries } = await set.delete({ ...options, dryRun: true, signal, onEvent });
  return exists ? entries : undefined;
}
