// `keelson apply` applies a set, waits for its health, and prunes.
import type { Command } from "commander";
import type { Invocation } from "../command.js";
import { addClusterFlags, addSetArgument } from "../flags/cluster-flags.js";
import {
  addContextsFlags,
  addRolloutFlags,
  rolloutOf,
  type ContextsFlags,
} from "../flags/contexts-flags.js";
import { addInputFlags, inputOf, type InputFlags } from "../flags/input-flags.js";
import { addPlanFlags, type PlanFlags } from "../flags/plan-flags.js";
import { applyOptionsOf } from "../flags/policy-flags.js";
import { totalsLines, totalsOf } from "../output/entry-lines.js";
import type { Outcome } from "../output/outcome.js";
import { readPlan } from "../plan-run.js";
import { notesOf, withRevision } from "../revision-run.js";
import { runOnClusters } from "../set-run.js";

export function define(command: Command): void {
  command.description(
    "Apply objects or a chart as a named set, wait until they are healthy, then delete what left the set.",
  );
  addSetArgument(command);
  addInputFlags(command);
  addPlanFlags(command, { isDiff: false });
  addContextsFlags(command);
  addRolloutFlags(command);
  addClusterFlags(command);
}

export const examples = {
  "Apply a folder": "keelson apply shop -f deploy/ -n team-a --create-namespace",
  "Install or upgrade a Helm chart": "keelson apply shop --chart ./chart --values prod.yaml",
  "Undo an upgrade if it fails":
    "keelson apply shop --chart oci://registry.example/shop --chart-version 2.x --rollback-on-failure",
  "Apply a folder of a Git repository":
    "keelson apply shop --git https://git.example/shop.git --ref main --path deploy/prod",
  "Take over a Helm release": "keelson apply shop --chart ./chart --values prod.yaml --adopt",
  "Take over what kubectl installed": "keelson apply shop -k overlays/prod --adopt",
  "Do exactly what a saved plan shows": "keelson apply shop --plan shop.plan",
  "Roll out in waves, canary first": "keelson apply dns -f dns/ --contexts 'canary,prod-*'",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = command.opts<InputFlags & ContextsFlags & PlanFlags>();
  const saved = flags.plan === undefined ? undefined : await readPlan(flags.plan, command);
  const own = applyOptionsOf(flags);
  const outcome = await runOnClusters(command, invocation, {
    input: saved ? undefined : inputOf(flags),
    rollout: rolloutOf(flags),
    printsChanges: true,
    check:
      saved && ((set, progress, context) => set.check(saved.on(context), { ...own, ...progress })),
    call: (set, content, given, context) =>
      withRevision({ ...own, ...given }, (options) =>
        set.apply(saved?.on(context) ?? content, options),
      ),
    statusOf: () => 0,
    render: ({ entries }) => totalsLines(entries),
    notesOf: ["chart", "git", "oci", "plan"].some((it) => it in flags)
      ? (set, result) => notesOf(set, result, invocation)
      : undefined,
    summaryOf: ({ entries, revision }) =>
      `${revision === undefined ? "" : `revision ${revision}: `}${totalsOf(entries)}`,
  });
  // Below the lines of a rollback, the failed run's totals would read as the rollback's.
  const mayHaveRolledBack = outcome.error && flags.rollbackOnFailure && !flags.contexts;
  return mayHaveRolledBack ? { ...outcome, lines: undefined } : outcome;
}
