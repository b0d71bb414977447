import type { Command } from "commander";
import type { SetStatus } from "../../sets/status/set-status.js";
import { examples, type Invocation } from "../command.js";
import {
  addClusterFlags,
  addHealthChecksFlag,
  addSetArgument,
  addTimeoutFlag,
  type ClusterFlags,
} from "../flags/cluster-flags.js";
import { addFleetFlags, isFleet, type FleetFlags } from "../flags/fleet-flags.js";
import { healthLines, healthTotalsOf } from "../output/entry-lines.js";
import type { Line } from "../output/line.js";
import type { ExitStatus, Outcome } from "../output/outcome.js";
import { printing, withSet } from "../set-run.js";

export function define(command: Command): void {
  command.description(
    "Show the health of each object in a set. Exit status: 0 healthy; 1 not healthy; 2 error.",
  );
  addSetArgument(command);
  command.option("--wait", "Wait until the set is healthy, or an object fails");
  addTimeoutFlag(command);
  addHealthChecksFlag(command);
  addFleetFlags(command);
  addClusterFlags(command);
  command.addHelpText(
    "after",
    examples(
      ["See what is not healthy, and why", "keelson status shop -n team-a"],
      ["Wait for a set applied with --no-wait", "keelson status shop --wait --timeout 2m"],
      ["Check many clusters", "keelson status dns --contexts 'prod-*'"],
    ),
  );
}

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const [name = ""] = command.args;
  const flags = command.opts<ClusterFlags & FleetFlags & { wait?: boolean }>();
  const options = { wait: flags.wait, timeout: flags.timeout };

  if (isFleet(flags)) {
    const { runOnFleet } = await import("../fleet-run.js");
    return runOnFleet(name, flags, invocation, {
      call: (set, _, hooks) => set.status({ ...options, ...hooks }),
      statusOf,
      summaryOf: ({ entries }) => healthTotalsOf(entries),
      linesOf: (reports) => [...reports].flatMap(([context, report]) => trouble(context, report)),
    });
  }

  return withSet(name, flags, invocation, async (set) => {
    const report = await printing(set, invocation, { printsChanges: false }, (hooks) =>
      set.status({ ...options, ...hooks }),
    );
    const lines = (): Line[] => [
      ...healthLines(report.entries, set.namespace),
      { text: healthTotalsOf(report.entries), style: "bold" },
    ];
    return { status: statusOf(report), document: report, lines };
  });
}

function statusOf({ healthy }: SetStatus): ExitStatus {
  return healthy ? 0 : 1;
}

function trouble(context: string, { healthy, entries, namespace }: SetStatus): Line[] {
  if (healthy) return [];
  const unhealthy = entries.filter(({ status }) => status !== "Current");
  return [
    { text: `=== ${context}`, style: "cyan" },
    ...healthLines(unhealthy, namespace),
    { text: "" },
  ];
}
