// Connects to the cluster, reads the input, and runs a command on one set.
import type { Command } from "commander";
import type { Cluster } from "../cluster/cluster.js";
import { connect } from "../cluster/connect.js";
import { KeelsonError } from "../objects/errors.js";
import type { ObjectSet } from "../sets/object-set.js";
import type { Invocation } from "./command.js";
import { connectOptionsOf, type ClusterFlags } from "./flags/cluster-flags.js";
import { hasContexts, type ContextsFlags } from "./flags/contexts-flags.js";
import type { Input } from "./flags/input-flags.js";
import type { ContextsWork } from "./contexts-run.js";
import { totalsLines } from "./output/entry-lines.js";
import type { Line } from "./output/line.js";
import { failure, type Outcome } from "./output/outcome.js";
import { printWarning, withProgress } from "./output/run-printer.js";
import { runInputOf, type RunInput } from "./read-input.js";

/** A command that runs on one cluster, or on many with `--contexts`. */
interface SetWork<Result> extends ContextsWork<Result> {
  printsChanges?: boolean;
  /** Renders the result of a run on one cluster. */
  render: (result: Result) => Line[];
  /** The same for `-o markdown`. */
  renderMarkdown?: (result: Result) => string;
  /** What a person at a terminal is shown after that. */
  notesOf?: (set: ObjectSet, result: Result) => Promise<Line[]>;
}

const noInput: RunInput = { content: [] };

export async function runOnClusters<Result extends object>(
  command: Command,
  invocation: Invocation,
  work: SetWork<Result>,
): Promise<Outcome> {
  const [name = ""] = command.args;
  const flags = command.opts<ClusterFlags & ContextsFlags>();
  if (hasContexts(flags)) {
    return (await import("./contexts-run.js")).runOnContexts(name, flags, invocation, work);
  }
  const { input, printsChanges, renderMarkdown } = work;
  const outcome = await withSet(name, { ...flags, input }, invocation, async (set, cluster) => {
    const given = input ? await runInputOf(input, flags.variables, cluster, invocation) : noInput;
    const { content, ...options } = given;
    const view = { namespace: set.namespace, printsChanges };
    const result = await withProgress(invocation, view, (progress) =>
      work.call(set, content, { ...options, ...progress }),
    );
    await work.finish?.();
    const isWatched = invocation.format === "text" && invocation.terminal.showsResults;
    const notes = (isWatched && (await work.notesOf?.(set, result))) || [];
    const lines = (): Line[] => [...work.render(result), ...notes];
    const markdown = renderMarkdown && (() => renderMarkdown(result));
    return { status: work.statusOf(result), document: result, lines, markdown };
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
  flags: ClusterFlags & { input?: Input },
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
    if (!(flags.input?.readsStdin && process.stdin.isTTY)) discoverAhead(cluster);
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
