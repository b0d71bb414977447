// `keelson fleet diff` shows what a changed Fleet would do, by groups of clusters.
import type { Command } from "commander";
import { defaultTimeout } from "../../apply/options.js";
import { connect } from "../../cluster/connect.js";
import type { FleetEvent } from "../../fleet/rollout.js";
import { maskQuoted } from "../../masking/text-masking.js";
import { formatDuration } from "../../objects/duration.js";
import { throwIfAborted } from "../../objects/errors.js";
import { listOf, someOf } from "../../objects/phrases.js";
import type { Invocation } from "../command.js";
import {
  addClusterFlags,
  allowExecFlag,
  connectOptionsOf,
  type ClusterFlags,
} from "../flags/cluster-flags.js";
import { repeated, timeout } from "../flags/flag-values.js";
import { addViewFlags, type ViewFlags } from "../flags/view-flags.js";
import { contextsPrinter } from "../output/contexts-progress.js";
import type { Outcome } from "../output/outcome.js";
import { printWarning } from "../output/run-printer.js";

export function define(command: Command): void {
  command
    .description(
      "Show what applying a Fleet would do on its clusters, and write nothing. " +
        "Exit status: 0 no change; 1 changes; 2 error.",
    )
    .requiredOption("-f, --filename <path>", "A file with Fleets, or -; repeatable", repeated)
    .option(...allowExecFlag)
    .option(
      "--timeout <duration>",
      `Give up on a cluster after this long (default: ${formatDuration(defaultTimeout)})`,
      timeout,
    );
  addClusterFlags(command, "For a Fleet that names none (default: the context's)", ["markdown"]);
  addViewFlags(command);
}

type Flags = ClusterFlags & ViewFlags & { filename: string[]; allowExec?: string[] };

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = command.opts<Flags>();
  const { signal } = invocation;
  // The other subcommands of `fleet` need none of the engine.
  const [{ readManifests }, { previewFile }, { fleetDiffOutcome }] = await Promise.all([
    import("../../sources/read-manifests.js"),
    import("../../controller/fleet/preview/preview-file.js"),
    import("../output/fleet-diff-outcome.js"),
  ]);
  const onWarning = (message: string): void => printWarning(invocation, message);
  const objects = await readManifests(flags.filename, { signal, onWarning });
  const cluster = await connect({
    ...(await connectOptionsOf(flags, invocation)),
    // The hub's warning may quote a value, which may be a Secret's.
    onWarning: (text) => onWarning(maskQuoted(text)),
  });
  const { fleets, ignored } = await previewFile(objects, cluster, {
    namespace: flags.namespace ?? cluster.context.namespace,
    allowExec: flags.allowExec,
    timeout: flags.timeout,
    signal,
    onWarning,
    listen: (clusters) => groupingPrinter(invocation, clusters),
  }).finally(() => cluster.close());
  throwIfAborted(signal);
  if (ignored.length > 0 && fleets.every(({ preview }) => preview))
    onWarning(`not compared, since no Fleet reads it: ${someOf(ignored, 10)}`);
  return fleetDiffOutcome(
    fleets,
    { summary: flags.summary, full: flags.full },
    invocation.warnings,
  );
}

/** Shows the progress, and at the end each warning once, with the clusters that gave it. */
function groupingPrinter(
  invocation: Invocation,
  total: number,
): { onEvent: (event: FleetEvent) => void; stop: () => void } {
  const printer = contextsPrinter(invocation, total);
  const warned = new Map<string, Set<string>>();
  return {
    onEvent(event) {
      if (event.type !== "warning") return printer.onEvent(event);
      warned.set(
        event.message,
        (warned.get(event.message) ?? new Set<string>()).add(event.context),
      );
    },
    stop() {
      printer.stop?.();
      for (const [message, clusters] of warned)
        printWarning(invocation, `${listOf([...clusters].sort(), 5)}: ${message}`);
    },
  };
}
