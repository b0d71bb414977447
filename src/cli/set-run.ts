import { statSync } from "node:fs";
import type { Cluster } from "../cluster/cluster.js";
import { connect } from "../cluster/connect.js";
import type { ChangeSet, RunEvent } from "../objects/change-set.js";
import { KeelsonError } from "../objects/errors.js";
import type { KubeObject } from "../objects/kube-object.js";
import { markFilled } from "../objects/origin.js";
import type { ObjectSet } from "../sets/object-set.js";
import type { SetInput } from "../sets/plan/input.js";
import type { Source, SourceContext } from "../sources/source.js";
import { substitute, type Variables } from "../sources/variables.js";
import type { Invocation } from "./command.js";
import { connectOptionsOf, type ClusterFlags } from "./flags/cluster-flags.js";
import { totalsLines } from "./output/entry-lines.js";
import type { Line } from "./output/line.js";
import { failure, type Outcome } from "./output/outcome.js";
import { printWarning, runPrinter } from "./output/run-printer.js";

/** What every call on a set is given. */
export interface RunHooks {
  signal: AbortSignal;
  onEvent: (event: RunEvent) => void;
  logs: true;
}

/**
 * Runs `work` on the set that the command line names. If it throws, the outcome holds what was
 * done, which `partialLines` renders.
 */
export async function withSet(
  name: string,
  flags: ClusterFlags & { input?: Source },
  invocation: Invocation,
  work: (set: ObjectSet, cluster: Cluster) => Promise<Outcome>,
  partialLines: (changes: ChangeSet) => Line[] = ({ entries }) => totalsLines(entries),
): Promise<Outcome> {
  let { namespace } = flags;
  let cluster: Cluster | undefined;
  try {
    cluster = await connect({
      ...(await connectOptionsOf(flags, invocation.signal)),
      onWarning: (message) => printWarning(invocation, message),
    });
    const set = cluster.objectSet(name, { namespace });
    namespace = set.namespace;
    // A credential plugin may prompt, and would take what is typed as the input.
    if (!(flags.input?.paths?.includes("-") && process.stdin.isTTY)) discoverAhead(cluster);
    return await work(set, cluster);
  } catch (error) {
    const changes = error instanceof KeelsonError ? error.changes : undefined;
    return {
      ...failure(error, { set: name, namespace, entries: [] }),
      lines: () => (changes ? partialLines({ namespace, ...changes }) : []),
    };
  } finally {
    await cluster?.close();
  }
}

/** Logs in, connects and reads discovery while the input is read. The run meets any failure again. */
function discoverAhead({ client }: Cluster): void {
  client.discovery.all().catch(() => undefined);
}

/**
 * Files are read during the run. A pipe or a kustomization is read before it: the program behind it
 * may take long, and may change the cluster first.
 */
export async function setInputOf(
  input: Source,
  flags: { variables?: string },
  { config: { context } }: Cluster,
  invocation: Invocation,
): Promise<SetInput> {
  const onWarning = (message: string): void => printWarning(invocation, message);
  const variables = await variablesOf(flags.variables, context, {
    onWarning,
    signal: invocation.signal,
  });
  const implied = context === undefined ? undefined : { cluster: context };
  const read = async (signal: AbortSignal): Promise<KubeObject[]> => {
    const content = await input.load({ local: true, signal, onWarning });
    const objects = substitute(content.objects, variables, { implied });
    // Nothing changes them from here on, so the run need not search any of them again.
    objects.forEach(markFilled);
    return objects;
  };
  return input.paths?.every(isAtRest) ? read : read(invocation.signal);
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

function isAtRest(path: string): boolean {
  try {
    const stats = statSync(path);
    return path !== "-" && (stats.isFile() || stats.isDirectory());
  } catch {
    return false;
  }
}

/** Makes one call on a set, printing its events while it runs. */
export async function printing<Result>(
  set: ObjectSet,
  invocation: Invocation,
  { printsChanges }: { printsChanges: boolean },
  call: (hooks: RunHooks) => Promise<Result>,
): Promise<Result> {
  const { onEvent, stop } = runPrinter(invocation, { home: set.namespace, printsChanges });
  try {
    return await call({ signal: invocation.signal, onEvent, logs: true });
  } finally {
    stop();
  }
}
