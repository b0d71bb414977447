// `keelson diff` shows what apply would change.
import { Option, type Command } from "commander";
import { groupPlans } from "../../fleet/plan-groups.js";
import { isDifference, type Plan } from "../../objects/change-set.js";
import { count } from "../../objects/phrases.js";
import type { Invocation } from "../command.js";
import { addClusterFlags, addSetArgument } from "../flags/cluster-flags.js";
import { revisionNumber } from "../flags/flag-values.js";
import { addFleetFlags, type FleetFlags } from "../flags/fleet-flags.js";
import { addInputFlags, inputOf, type InputFlags } from "../flags/input-flags.js";
import { applyOptionsOf } from "../flags/policy-flags.js";
import { totalsOf } from "../output/entry-lines.js";
import type { Line } from "../output/line.js";
import type { Outcome } from "../output/outcome.js";
import { planLines } from "../output/plan-lines.js";
import { runOnClusters } from "../set-run.js";

export function define(command: Command): void {
  command.description(
    "Show what apply would do with the same flags, and write nothing. " +
      "Exit status: 0 nothing to apply; 1 differences; 2 error.",
  );
  addSetArgument(command);
  const inputFlags = addInputFlags(command);
  command.addOption(
    new Option("--revision <N>", "Take no input, and show what a rollback to N would do")
      .argParser(revisionNumber)
      .conflicts([...inputFlags, "contexts"]),
  );
  addFleetFlags(command);
  addClusterFlags(command);
}

export const examples = {
  "See what would change, and who caused drift": "keelson diff shop -f deploy/ -n team-a",
  "Preview a chart's upgrade": "keelson diff shop --chart ./chart --values prod.yaml",
  "Preview a rollback": "keelson diff shop --revision 3",
  "Get each changed field as data": "keelson diff shop -f deploy/ -o json",
  "Compare many clusters, grouping equal ones": "keelson diff dns -f dns/ --contexts 'prod-*'",
};

export function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = command.opts<InputFlags & FleetFlags & { revision?: number }>();
  const { revision } = flags;
  return runOnClusters(command, invocation, {
    input: revision === undefined ? inputOf(flags) : undefined,
    call(set, content, given) {
      const options = { ...applyOptionsOf(flags), ...given };
      if (revision === undefined) return set.plan(content, options);
      return set.rollback({ ...options, revision, dryRun: true });
    },
    statusOf: ({ entries }) => (entries.some(isDifference) ? 1 : 0),
    render: planLines,
    summaryOf: ({ entries }) => `plan: ${totalsOf(entries)}`,
    linesOf: groupLines,
    documentOf: (plans) => ({ groups: groupPlans(plans).map(({ clusters }) => clusters) }),
  });
}

function groupLines(plans: ReadonlyMap<string, Plan>): Line[] {
  return groupPlans(plans).flatMap(({ clusters, plan }, index): Line[] => {
    const differ = index === 0 ? "" : clusters.length === 1 ? " differs" : " differ";
    const text = `=== ${count(clusters.length, "cluster")}${differ}: ${clusters.join(", ")}`;
    return [{ text, style: "cyan" }, ...planLines(plan), { text: "" }];
  });
}
