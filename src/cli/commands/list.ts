// `keelson list` lists the sets on a cluster.
import type { Command } from "commander";
import { hasCode } from "../../objects/errors.js";
import { listSets, type SetOutcome, type SetSummary } from "../../sets/inventory/list-sets.js";
import { withNamespaceHint } from "../../sets/set-identity.js";
import type { Invocation } from "../command.js";
import { addClusterFlags, type ClusterFlags } from "../flags/cluster-flags.js";
import { table, type Line, type Style } from "../output/line.js";
import { noneFound, type Outcome } from "../output/outcome.js";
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
  const { signal } = invocation;
  const flags = command.opts<ClusterFlags & { allNamespaces?: boolean }>();
  const cluster = await connectWith(flags, invocation);
  const { allNamespaces, namespace = cluster.context.namespace } = flags;
  const sets = await listSets(
    { ...cluster.context, anyOwner: true },
    { namespace: allNamespaces ? undefined : namespace, signal },
  ).catch((error: unknown) => {
    const isImplied = !allNamespaces && flags.namespace === undefined;
    throw isImplied && hasCode(error, "Forbidden") ? withNamespaceHint(error, namespace) : error;
  });
  const whenEmpty = noneFound("sets", allNamespaces ? undefined : namespace);
  return { status: 0, document: { sets }, lines: () => setLines(sets), whenEmpty };
}

const styles: Partial<Record<SetOutcome, Style>> = {
  Running: "yellow",
  NewerFormat: "yellow",
  Failed: "red",
  Interrupted: "red",
  Damaged: "red",
};

const unread: (SetOutcome | undefined)[] = ["Damaged", "NewerFormat"];

/** By heading. A column in which every cell is undefined is left out. */
const columns: Record<string, (set: SetSummary) => string | undefined> = {
  NAMESPACE: (set) => set.namespace,
  NAME: (set) => set.name,
  MEMBERS: (set) => `${set.members}${set.deleted ? " kept" : ""}`,
  REVISION: (set) => String(set.revision ?? (unread.includes(set.outcome) ? "?" : "none")),
  OUTCOME: (set) => set.outcome ?? (set.deleted ? "Deleted" : "Unknown"),
  "OWNER GROUP": (set) => set.ownerGroup,
  PROJECT: (set) => set.project && `${set.project}/${set.environment}`,
  UPDATED: (set) => set.updatedAt,
  "LOCKED BY": (set) => set.lockedBy,
  // Last, since it may be long.
  SOURCE: (set) => set.source ?? "",
};

function setLines(sets: readonly SetSummary[]): Line[] {
  const shown = Object.entries(columns).filter(([, cellOf]) =>
    sets.some((set) => cellOf(set) !== undefined),
  );
  const rows = sets.map((set) => ({
    cells: shown.map(([, cellOf]) => cellOf(set) ?? ""),
    style: set.outcome && styles[set.outcome],
  }));
  const causes = sets.flatMap(({ namespace, name, cause }) =>
    cause ? [{ text: `${namespace}/${name}: ${cause}` }] : [],
  );
  const headings = shown.map(([heading]) => heading);
  return [...table(headings, rows), ...(causes.length > 0 ? [{ text: "" }] : []), ...causes];
}
