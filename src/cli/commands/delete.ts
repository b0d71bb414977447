import { Option, type Command } from "commander";
import type { ChangeSet, RunEvent } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import type { ObjectSet } from "../../sets/object-set.js";
import type { DeleteOptions } from "../../sets/options.js";
import { examples, type Invocation } from "../command.js";
import { canAsk, confirm } from "../confirm.js";
import {
  addClusterFlags,
  addSetArgument,
  addTimeoutFlag,
  type ClusterFlags,
} from "../flags/cluster-flags.js";
import { entryLine, totalsLines } from "../output/entry-lines.js";
import type { Outcome } from "../output/outcome.js";
import { printWarning } from "../output/run-printer.js";
import { printing, withSet } from "../set-run.js";

interface DeleteFlags extends ClusterFlags {
  yes?: boolean;
  orphan?: boolean;
  deleteData?: boolean;
  adopt?: boolean;
}

export function define(command: Command): void {
  command.description("Delete a set's objects, keeping data. It shows them and asks first.");
  addSetArgument(command);
  command
    .option("-y, --yes", "Do not ask; needed where there is no terminal")
    .addOption(
      new Option("--orphan", "Forget the set, but leave its objects").conflicts("deleteData"),
    )
    .option("--delete-data", "Delete volumes too, and what holds data")
    .option("--adopt", "Take back objects, or a set, that cannot be proved Keelson's");
  addTimeoutFlag(command);
  addClusterFlags(command);
  command.addHelpText(
    "after",
    examples(
      ["See what would go, then decide", "keelson delete shop -n team-a"],
      ["Remove everything from a script", "keelson delete preview-42 --yes --delete-data"],
      ["Hand the objects to another tool", "keelson delete shop --orphan"],
    ),
  );
}

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const [name = ""] = command.args;
  const flags = command.opts<DeleteFlags>();
  const { orphan, deleteData, adopt, timeout } = flags;
  const options = { orphan, deleteData, adopt, timeout };
  if (!flags.yes && !canAsk()) {
    const message = `there is no terminal to ask on; add --yes to delete the set ${name}`;
    throw new KeelsonError("InvalidInput", message);
  }

  return withSet(name, flags, invocation, async (set, cluster) => {
    if (!flags.yes) {
      const preview = await previewOf(set, options, invocation);
      if (!preview)
        return { status: 0, document: { set: name, namespace: set.namespace, entries: [] } };
      const { context, server } = cluster.config;
      await requireConsent(set, preview, context ?? server, invocation);
    }
    const changes = await printing(set, invocation, { printsChanges: true }, (hooks) =>
      set.delete({ ...options, ...hooks }),
    );
    return { status: 0, document: changes, lines: () => totalsLines(changes.entries) };
  });
}

/**
 * What would go; undefined if there is no such set. A set that shows no members is still asked
 * about, since a run may be about to create them.
 */
async function previewOf(
  set: ObjectSet,
  options: DeleteOptions,
  invocation: Invocation,
): Promise<ChangeSet | undefined> {
  let exists = false;
  const onEvent = (event: RunEvent): void => {
    exists ||= event.type === "phase";
    if (event.type === "warning") printWarning(invocation, event.message);
  };
  const preview = await set.delete({
    ...options,
    dryRun: true,
    signal: invocation.signal,
    onEvent,
  });
  return exists ? preview : undefined;
}

async function requireConsent(
  { name, namespace }: ObjectSet,
  { entries }: ChangeSet,
  cluster: string,
  invocation: Invocation,
): Promise<void> {
  for (const entry of entries) invocation.terminal.note(entryLine(entry, namespace, true));
  const question = `Delete the set ${name} in namespace ${namespace} on ${cluster}?`;
  if (!(await confirm(question, invocation))) {
    throw new KeelsonError("Aborted", "not confirmed; nothing was deleted");
  }
}
