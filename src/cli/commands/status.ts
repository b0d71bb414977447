// `keelson status` shows the health of a set's members.
import type { Command } from "commander";
import type { SetStatus } from "../../sets/status/set-status.js";
import type { Invocation } from "../command.js";
import {
  addClusterFlags,
  addHealthChecksFlag,
  addSetArgument,
  addTimeoutFlag,
  type ClusterFlags,
} from "../flags/cluster-flags.js";
import { addContextsFlags } from "../flags/contexts-flags.js";
import { healthLines, healthTotalsOf } from "../output/entry-lines.js";
import type { Line } from "../output/line.js";
import type { Outcome } from "../output/outcome.js";
import { runOnClusters } from "../set-run.js";

export function define(command: Command): void {
  command.description(
    "Show the health of each object in a set. Exit status: 0 healthy; 1 not healthy; 2 error.",
  );
  addSetArgument(command);
  command.option("--wait", "Wait until the set is healthy, or an object fails");
  addTimeoutFlag(command);
  addHealthChecksFlag(command);
  addContextsFlags(command);
  addClusterFlags(command);
}

export const examples = {
  "See what is not healthy, and why": "keelson status shop -n team-a",
  "Wait for a set applied with --no-wait": "keelson status shop --wait --timeout 2m",
  "Check many clusters": "keelson status dns --contexts 'prod-*'",
};

export function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const { wait, timeout } = command.opts<ClusterFlags & { wait?: boolean }>();
  return runOnClusters(command, invocation, {
    call: (set, _, progress) => set.ofAnyOwner().status({ wait, timeout, ...progress }),
    statusOf: ({ healthy }) => (healthy ? 0 : 1),
    render: ({ entries, namespace }) => [
      ...healthLines(entries, namespace),
      { text: healthTotalsOf(entries), style: "bold" },
    ],
    summaryOf: ({ entries }) => healthTotalsOf(entries),
    linesOf: (reports) => [...reports].flatMap(unhealthyLines),
  });
}

function unhealthyLines([context, { healthy, entries, namespace }]: [string, SetStatus]): Line[] {
  if (healthy) return [];
  const unhealthy = entries.filter(({ status }) => status !== "Current");
  return [
    { text: `=== ${context}`, style: "cyan" },
    ...healthLines(unhealthy, namespace),
    { text: "" },
  ];
}
