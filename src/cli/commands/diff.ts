// `keelson diff` shows what apply would change.
import { Option, type Command } from "commander";
import { groupPlans } from "../../fleet/plan-groups.js";
import { isDifference, type Plan } from "../../objects/change-set.js";
import { startPlan } from "../../sets/saved-plan/plan-writer.js";
import type { Invocation } from "../command.js";
import { addClusterFlags, addSetArgument, type ClusterFlags } from "../flags/cluster-flags.js";
import { revisionNumber } from "../flags/flag-values.js";
import { addContextsFlags, type ContextsFlags } from "../flags/contexts-flags.js";
import { addInputFlags, inputOf, type InputFlags } from "../flags/input-flags.js";
import { addPlanFlags, type PlanFlags } from "../flags/plan-flags.js";
import { applyOptionsOf } from "../flags/policy-flags.js";
import { addViewFlags, type ViewFlags } from "../flags/view-flags.js";
import { totalsOf } from "../output/entry-lines.js";
import { groupLines, groupSections } from "../output/group-lines.js";
import type { Outcome } from "../output/outcome.js";
import { planLines } from "../output/plan-lines.js";
import { planMarkdown, type PlanSection } from "../output/plan-markdown.js";
import { readPlan } from "../plan-run.js";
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
  addPlanFlags(command, { isDiff: true });
  addContextsFlags(command);
  addClusterFlags(command, undefined, ["markdown"]);
  addViewFlags(command);
}

export const examples = {
  "See what would change, and who caused drift": "keelson diff shop -f deploy/ -n team-a",
  "Preview a chart's upgrade": "keelson diff shop --chart ./chart --values prod.yaml",
  "Preview a rollback": "keelson diff shop --revision 3",
  "List what would change, a line for each object": "keelson diff shop -f deploy/ --summary",
  "Write a comment for a pull request": "keelson diff shop -f deploy/ -o markdown",
  "Save the plan, for apply --plan": "keelson diff shop -f deploy/ --out shop.plan",
  "Get each changed field as data": "keelson diff shop -f deploy/ -o json",
  "Compare many clusters, grouping equal ones": "keelson diff dns -f dns/ --contexts 'prod-*'",
};

type Flags = ClusterFlags &
  InputFlags &
  ContextsFlags &
  ViewFlags &
  PlanFlags & { revision?: number };

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = command.opts<Flags>();
  const { revision, context, summary, full } = flags;
  const view = { summary, full };
  const saved = flags.plan === undefined ? undefined : await readPlan(flags.plan, command);
  const writer = flags.out === undefined ? undefined : await startPlan(flags.out);
  const footer = (saved ?? writer) && `Plan ${(saved ?? writer)?.id}`;
  const heading = `keelson diff ${command.args[0]}`;
  const markdownOf = (sections: PlanSection[], error?: string): string =>
    planMarkdown(sections, {
      ...view,
      heading,
      error,
      warnings: invocation.warnings,
      footer: error ? undefined : footer,
    });
  const outcome = await runOnClusters(command, invocation, {
    input: revision === undefined && !saved ? inputOf(flags) : undefined,
    call(set, content, given, context) {
      const options = { ...applyOptionsOf(flags), ...given };
      if (saved) return set.plan(saved.on(context), options);
      const input = revision === undefined ? content : { storedRevision: revision };
      return set.preview(input, options, writer?.on(context));
    },
    finish: writer?.write,
    statusOf: ({ entries }) => (entries.some(isDifference) ? 1 : 0),
    render: (plan) => planLines(plan, view),
    renderMarkdown: (plan: Plan) =>
      markdownOf([
        { title: `namespace ${plan.namespace}${context ? ` on ${context}` : ""}`, plan },
      ]),
    summaryOf: ({ entries }) => `plan: ${totalsOf(entries)}`,
    linesOf: (plans) => groupLines(groupSections(plans), view),
    markdownOf: (plans, error) => markdownOf(groupSections(plans), error),
    documentOf: (plans) => ({ groups: groupPlans(plans).map(({ clusters }) => clusters) }),
  });
  const last = outcome.error || !footer ? [] : [{ text: `${footer}: ${flags.out ?? flags.plan}` }];
  return {
    ...outcome,
    lines: () => [...(outcome.lines?.() ?? []), ...last],
    markdown: outcome.markdown ?? (() => markdownOf([], outcome.error?.message)),
  };
}
