// `keelson list` lists the sets on a cluster.
import type { Command } from "commander";
import { hasCode } from "../../objects/errors.js";
import { withNamespaceHint } from "../../sets/set-identity.js";
import type { Invocation } from "../command.js";
import { addClusterFlags, type ClusterFlags } from "../flags/cluster-flags.js";
import { table, type Line } from "../output/line.js";
import type { Outcome } from "../output/outcome.js";
import { connectWith } from "../set-run.js";

export function define(command: Command): void {
  command.option("-A, --all-namespaces", "List the sets of every namespace");
  addClusterFlags(command);
}

export const examples = {
  "List the sets in a namespace": "keelson list -n team-a",
  "List every set as data": "keelson list -A -o json",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const { signal, terminal, format } = invocation;
  const flags = command.opts<ClusterFlags & { allNamespaces?: boolean }>();
  const cluster = await connectWith(flags, invocation);
  const { allNamespaces, namespace = cluster.context.namespace } = flags;
  const sets = await cluster
    .listSets(allNamespaces ? { allNamespaces, signal } : { namespace, signal })
    .catch((error: unknown) => {
      const isImplied = !allNamespaces && flags.namespace === undefined;
      throw isImplied && hasCode(error, "Forbidden") ? withNamespaceHint(error, namespace) : error;
    });
  if (sets.length === 0 && format === "text") {
    const where = allNamespaces ? "" : ` in namespace ${namespace}; -A looks in all of them`;
    terminal.note({ text: `No sets${where}.` });
  }
  const rows = sets.map((set) => ({
    cells: [
      set.namespace,
      set.name,
      `${set.members}${set.deleted ? " kept" : ""}`,
      set.updatedAt,
      set.lockedBy ?? "",
    ],
  }));
  const lines = (): Line[] =>
    rows.length > 0 ? table(["NAMESPACE", "NAME", "MEMBERS", "UPDATED", "LOCKED BY"], rows) : [];
  return { status: 0, document: { sets }, lines };
}
