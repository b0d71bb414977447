import type { Command } from "commander";
import { defaultWaves } from "../../fleet/waves.js";
import { examples, type Invocation } from "../command.js";
import { addClusterFlags, addSetArgument, type ClusterFlags } from "../flags/cluster-flags.js";
import { addFleetFlags, addRolloutFlags, isFleet, type FleetFlags } from "../flags/fleet-flags.js";
import { addInputFlags, inputOf, policyOf, type InputFlags } from "../flags/input-flags.js";
import { totalsLines, totalsOf } from "../output/entry-lines.js";
import type { Outcome } from "../output/outcome.js";
import { printing, setInputOf, withSet } from "../set-run.js";

export function define(command: Command): void {
  command.description(
    "Apply objects as a named set, wait until they are healthy, then delete what left the set.",
  );
  addSetArgument(command);
  addInputFlags(command);
  addFleetFlags(command);
  addRolloutFlags(command);
  addClusterFlags(command);
  command.addHelpText(
    "after",
    examples(
      ["Apply a folder", "keelson apply shop -f deploy/ -n team-a --create-namespace"],
      ["Apply a Helm chart's objects", "helm template shop ./chart | keelson apply shop -f -"],
      ["Take over what kubectl installed", "keelson apply shop -k overlays/prod --adopt"],
      ["Roll out in waves, canary first", "keelson apply dns -f dns/ --contexts 'canary,prod-*'"],
    ),
  );
}

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const [name = ""] = command.args;
  const flags = command.opts<ClusterFlags & InputFlags & FleetFlags>();
  const input = inputOf(flags);
  const policy = policyOf(flags);

  if (isFleet(flags)) {
    const { runOnFleet } = await import("../fleet-run.js");
    return runOnFleet(name, flags, invocation, {
      input,
      rollout: { waves: flags.waves ?? defaultWaves, maxFailures: flags.maxFailures ?? 0 },
      call: (set, objects, hooks) => set.apply(objects, { ...policy, ...hooks }),
      statusOf: () => 0,
      summaryOf: ({ entries }) => totalsOf(entries),
    });
  }

  return withSet(name, { ...flags, input }, invocation, async (set, cluster) => {
    const objects = await setInputOf(input, flags, cluster, invocation);
    const changes = await printing(set, invocation, { printsChanges: true }, (hooks) =>
      set.apply(objects, { ...policy, ...hooks }),
    );
    return { status: 0, document: changes, lines: () => totalsLines(changes.entries) };
  });
}
