import type { Command } from "commander";
import { groupPlans } from "../../fleet/plan-groups.js";
import { isDifference, type Plan } from "../../objects/change-set.js";
import { count } from "../../objects/phrases.js";
import { examples, type Invocation } from "../command.js";
import { addClusterFlags, addSetArgument, type ClusterFlags } from "../flags/cluster-flags.js";
import { addFleetFlags, isFleet, type FleetFlags } from "../flags/fleet-flags.js";
import { addInputFlags, inputOf, policyOf, type InputFlags } from "../flags/input-flags.js";
import { totalsOf } from "../output/entry-lines.js";
import type { Line } from "../output/line.js";
import type { ExitStatus, Outcome } from "../output/outcome.js";
import { planLines } from "../output/plan-lines.js";
import { printing, setInputOf, withSet } from "../set-run.js";

export function define(command: Command): void {
  command.description(
    "Show what apply would do with the same flags, and write nothing. " +
      "Exit status: 0 nothing to apply; 1 differences; 2 error.",
  );
  addSetArgument(command);
  addInputFlags(command);
  addFleetFlags(command);
  addClusterFlags(command);
  command.addHelpText(
    "after",
    examples(
      ["See what would change, and who caused drift", "keelson diff shop -f deploy/ -n team-a"],
      ["Get each changed field as data", "keelson diff shop -f deploy/ -o json"],
      [
        "Compare many clusters, grouping equal ones",
        "keelson diff dns -f dns/ --contexts 'prod-*'",
      ],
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
      call: (set, objects, hooks) => set.plan(objects, { ...policy, ...hooks }),
      statusOf,
      summaryOf: ({ entries }) => `plan: ${totalsOf(entries)}`,
      linesOf: groupLines,
      documentOf: (plans) => ({ groups: groupPlans(plans).map(({ clusters }) => clusters) }),
    });
  }

  // A refused plan is not shown: half a diff reads too much like a whole one.
  const partialLines = (): Line[] => [];
  return withSet(
    name,
    { ...flags, input },
    invocation,
    async (set, cluster) => {
      const objects = await setInputOf(input, flags, cluster, invocation);
      const plan = await printing(set, invocation, { printsChanges: false }, (hooks) =>
        set.plan(objects, { ...policy, ...hooks }),
      );
      return { status: statusOf(plan), document: plan, lines: () => planLines(plan) };
    },
    partialLines,
  );
}

function statusOf({ entries }: Plan): ExitStatus {
  return entries.some(isDifference) ? 1 : 0;
}

function groupLines(plans: ReadonlyMap<string, Plan>): Line[] {
  return groupPlans(plans).flatMap(({ clusters, plan }, index): Line[] => {
    const differ = index === 0 ? "" : clusters.length === 1 ? " differs" : " differ";
    const text = `=== ${count(clusters.length, "cluster")}${differ}: ${clusters.join(", ")}`;
    return [{ text, style: "cyan" }, ...planLines(plan), { text: "" }];
  });
}
