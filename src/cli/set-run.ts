// Connects to the cluster, reads the input, and runs a command on one set.
import { statSync } from "node:fs";
import type { Command } from "commander";
import type { Cluster } from "../cluster/cluster.js";
import { connect } from "../cluster/connect.js";
import { KeelsonError } from "../objects/errors.js";
import type { KubeObject } from "../objects/kube-object.js";
import { markFilled } from "../objects/origin.js";
import type { ObjectSet } from "../sets/object-set.js";
import type { SetInput } from "../sets/plan/input.js";
import type { Source, SourceContext } from "../sources/source.js";
import { substitute, type Variables } from "../sources/variables.js";
import type { Invocation } from "./command.js";
import { connectOptionsOf, type ClusterFlags } from "./flags/cluster-flags.js";
import { hasContexts, type FleetFlags } from "./flags/fleet-flags.js";
import type { FleetWork } from "./fleet-run.js";
import { totalsLines } from "./output/entry-lines.js";
import type { Line } from "./output/line.js";
import { failure, type Outcome } from "./output/outcome.js";
import { printWarning, withProgress } from "./output/run-printer.js";

/** A command that runs on one cluster, or on many with `--contexts`. */
interface SetWork<Result> extends FleetWork<Result> {
  printsChanges?: boolean;
  /** Renders the result of a run on one cluster. */
  render: (result: Result) => Line[];
}

export async function runOnClusters<Result extends object>(
  command: Command,
  invocation: Invocation,
  work: SetWork<Result>,
): Promise<Outcome> {
  const [name = ""] = command.args;
  const flags = command.opts<ClusterFlags & FleetFlags>();
  if (hasContexts(flags)) {
    return (await import("./fleet-run.js")).runOnFleet(name, flags, invocation, work);
  }
  const { input, printsChanges } = work;
  const outcome = await withSet(name, { ...flags, input }, invocation, async (set, cluster) => {
    const objects = input ? await setInputOf(input, flags.variables, cluster, invocation) : [];
    const view = { namespace: set.namespace, printsChanges };
    const result = await withProgress(invocation, view, (hooks) => work.call(set, objects, hooks));
    return { status: work.statusOf(result), document: result, lines: () => work.render(result) };
  });
  // A refused plan is not shown: half a diff reads too much like a whole one.
  return outcome.error && !printsChanges ? { ...outcome, lines: undefined } : outcome;
}

export async function connectWith(flags: ClusterFlags, invocation: Invocation): Promise<Cluster> {
  const options = await connectOptionsOf(flags, invocation);
  return connect({ ...options, onWarning: (message) => printWarning(invocation, message) });
}

/** Runs `work` on the named set. If `work` throws, the outcome holds the changes made so far. */
export async function withSet(
  name: string,
  flags: ClusterFlags & { input?: Source },
  invocation: Invocation,
  work: (set: ObjectSet, cluster: Cluster) => Promise<Outcome>,
): Promise<Outcome> {
  let { namespace } = flags;
  let cluster: Cluster | undefined;
  try {
    cluster = await connectWith(flags, invocation);
    const set = cluster.objectSet(name, { namespace });
    namespace = set.namespace;
    // A credential plugin may prompt, and would take what is typed as the input.
    if (!(flags.input?.paths?.includes("-") && process.stdin.isTTY)) discoverAhead(cluster);
    return await work(set, cluster);
  } catch (error) {
    const changes = error instanceof KeelsonError ? error.changes : undefined;
    return {
      ...failure(error, { set: name, namespace, entries: [] }),
      lines: () => totalsLines(changes?.entries ?? []),
    };
  } finally {
    await cluster?.close();
  }
}

/** Connects and reads discovery while the input is read. A failure recurs in the run itself. */
function discoverAhead({ client }: Cluster): void {
  client.discovery.all().catch(() => undefined);
}

/**
 * Files are read during the run. A pipe or a kustomization is read before the run: its program
 * may take long, and may change the cluster first.
 */
async function setInputOf(
  input: Source,
  variablesFile: string | undefined,
  { config: { context } }: Cluster,
  invocation: Invocation,
): Promise<SetInput> {
  const { signal } = invocation;
  const onWarning = (message: string): void => printWarning(invocation, message);
  const variables = await variablesOf(variablesFile, context, { onWarning, signal });
  const implied = context === undefined ? undefined : { cluster: context };
  const read = async (signal: AbortSignal): Promise<KubeObject[]> => {
    const content = await input.load({ local: true, signal, onWarning });
    const objects = substitute(content.objects, variables, { implied });
    // Saves the run from searching each object for variables again.
    objects.forEach(markFilled);
    return objects;
  };
  return input.paths?.every(isOnDisk) ? read : read(signal);
}

async function variablesOf(
  path: string | undefined,
  context: string | undefined,
  options: SourceContext,
): Promise<Variables | undefined> {
  if (path === undefined) return undefined;
  if (context === undefined) {
    const message = "--variables picks values by context, and there is none; pass --kubeconfig";
    throw new KeelsonError("InvalidInput", message);
  }
  const { readVariablesFile } = await import("../fleet/variables-file.js");
  return (await readVariablesFile(path, options)).get(context) ?? {};
}

function isOnDisk(path: string): boolean {
  try {
    const stats = statSync(path);
    return path !== "-" && (stats.isFile() || stats.isDirectory());
  } catch {
    return false;
  }
}
