// `keelson apply` applies a set, waits for its health, and prunes.
import type { Command } from "commander";
import type { Invocation } from "../command.js";
import { addClusterFlags, addSetArgument } from "../flags/cluster-flags.js";
import {
  addFleetFlags,
  addRolloutFlags,
  rolloutOf,
  type FleetFlags,
} from "../flags/fleet-flags.js";
import { addInputFlags, applyOptionsOf, inputOf, type InputFlags } from "../flags/input-flags.js";
import { totalsLines, totalsOf } from "../output/entry-lines.js";
import type { Outcome } from "../output/outcome.js";
import { runOnClusters } from "../set-run.js";

export function define(command: Command): void {
  command.description(
    "Apply objects as a named set, wait until they are healthy, then delete what left the set.",
  );
  addSetArgument(command);
  addInputFlags(command);
  addFleetFlags(command);
  addRolloutFlags(command);
  addClusterFlags(command);
}

export const examples = {
  "Apply a folder": "keelson apply shop -f deploy/ -n team-a --create-namespace",
  "Apply a Helm chart's objects": "helm template shop ./chart | keelson apply shop -f -",
  "Take over what kubectl installed": "keelson apply shop -k overlays/prod --adopt",
  "Roll out in waves, canary first": "keelson apply dns -f dns/ --contexts 'canary,prod-*'",
};

export function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = command.opts<InputFlags & FleetFlags>();
  return runOnClusters(command, invocation, {
    input: inputOf(flags),
    rollout: rolloutOf(flags),
    printsChanges: true,
    call: (set, objects, hooks) => set.apply(objects, { ...applyOptionsOf(flags), ...hooks }),
    statusOf: () => 0,
    render: ({ entries }) => totalsLines(entries),
    summaryOf: ({ entries }) => totalsOf(entries),
  });
}
