// `keelson project` plans, applies, checks and deletes all the sets of a project's file.
import type { Command } from "commander";
import { isDifference, type HealthEntry, type PlanEntry } from "../../objects/change-set.js";
import type { ProjectRunOptions } from "../../project/options.js";
import { project, type Project } from "../../project/project.js";
import { ProjectError, type ProjectResult } from "../../project/results.js";
import { subcommandOf, type Invocation } from "../command.js";
import { confirm, requireTerminal } from "../confirm.js";
import { addOutputFlags, connectOptionsOf, yesFlag } from "../flags/cluster-flags.js";
import {
  addApplyFlags,
  addConnectionFlags,
  addEnvironmentFlags,
  addFileFlags,
  projectOptionsOf,
  type ProjectFlags,
} from "../flags/project-flags.js";
import { healthTotalsOf, totalsLines, totalsOf } from "../output/entry-lines.js";
import { type Line } from "../output/line.js";
import { failure, type Outcome } from "../output/outcome.js";
import { planBlocks, planTotals, spaced, viewOfAll, type PlanView } from "../output/plan-lines.js";
import { planMarkdown } from "../output/plan-markdown.js";
import {
  lockLines,
  rowsOf,
  sectionsOf,
  tableLines,
  unhealthyLines,
} from "../output/project-lines.js";
import { withProjectProgress } from "../output/project-progress.js";

export function define(command: Command): void {
  command.description(
    "Work on all the sets of a keelson.yaml, on the clusters of one environment.",
  );
  const sub = subcommandOf.bind(undefined, command);
  addApplyFlags(
    sub(
      "diff",
      "Show what apply would change",
      "Exit status: 0 nothing to apply; 1 differences; 2 error.",
    ),
    true,
  );
  addApplyFlags(
    sub("apply", "Check every set, then apply each once its dependencies are healthy"),
    false,
  );
  addConnectionFlags(
    addEnvironmentFlags(
      sub(
        "status",
        "Show the health of each set",
        "Exit status: 0 healthy; 1 not healthy; 2 error.",
      ),
    ).option("--wait", "Wait until each set is healthy, or an object fails"),
  );
  addConnectionFlags(
    addEnvironmentFlags(
      sub("delete", "Delete the sets, keeping data", "It shows them and asks first."),
    )
      .option(...yesFlag)
      .option("--prune-sets", "Delete the sets that have left the file too")
      .option("--delete-data", "Delete volumes too, and what holds data"),
  );
  addOutputFlags(addFileFlags(sub("lock", "Pin every range, tag and branch in keelson.lock")));
}

export const examples = {
  "See what would change in staging": "keelson project diff --env staging",
  "Apply two of the sets": "keelson project apply --env staging --only ingress,shop",
  "Save a plan, and write a comment for a pull request":
    "keelson project diff --env prod --out prod.plan -o markdown",
  "Do exactly what that plan shows": "keelson project apply --env prod --plan prod.plan",
  "Move one chart's pin forward": "keelson project lock --only ingress",
};

/** Calls the project, and shows the call's progress. */
type Call = <T>(work: (project: Project, options: ProjectRunOptions) => Promise<T>) => Promise<T>;

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = command.opts<ProjectFlags>();
  const { env, only, contexts, timeout, filename } = flags;
  const { context, signal, ...connection } = await connectOptionsOf(flags, invocation);
  const call: Call = (work) =>
    withProjectProgress(invocation, (onEvent) =>
      work(project(filename, connection), {
        env,
        only,
        contexts,
        timeout,
        signal,
        onEvent,
        logs: true,
      }),
    );
  const subcommands: Record<string, typeof remove> = { diff, apply, status, delete: remove, lock };
  return (subcommands[command.name()] as typeof remove)(call, flags, invocation);
}

async function diff(call: Call, flags: ProjectFlags, { warnings }: Invocation): Promise<Outcome> {
  const { summary, full, env } = flags;
  const heading = (name = env): string => `keelson project diff${name ? ` --env ${name}` : ""}`;
  try {
    const result = await call((it, options) => it.plan({ ...options, ...projectOptionsOf(flags) }));
    const view = (): PlanView =>
      viewOfAll(
        sectionsOf(result).map(({ plan }) => plan),
        { summary, full },
      );
    const footer = result.plan && `Plan ${result.plan}`;
    return {
      status: entriesOf(result).some(isDifference) ? 1 : 0,
      document: result,
      lines: () => [
        ...planLines(result, view()),
        ...(footer ? [{ text: `${footer}: ${flags.out ?? flags.plan}` }] : []),
      ],
      markdown: () =>
        planMarkdown(sectionsOf(result), {
          ...view(),
          heading: heading(result.environment),
          warnings,
          footer,
        }),
    };
  } catch (cause) {
    // A refused plan is not shown: half a diff reads too much like a whole one.
    const { error, document } = failureOf(cause, totalsOf);
    return {
      status: 2,
      document,
      error,
      markdown: () => planMarkdown([], { heading: heading(), error: error?.message }),
    };
  }
}

function planLines(result: ProjectResult, view: PlanView): Line[] {
  const sections = sectionsOf(result).flatMap(({ title, plan }): Line[] => {
    const body = spaced(planBlocks(plan, view));
    return body.length > 0 ? [{ text: `=== ${title}`, style: "cyan" }, ...body, { text: "" }] : [];
  });
  const rows = tableLines(result, totalsOf, "planned");
  return [...sections, ...rows, { text: planTotals(entriesOf(result)), style: "bold" }];
}

function apply(call: Call, flags: ProjectFlags): Promise<Outcome> {
  return outcomeOfChanges(
    call((it, options) => it.apply({ ...options, ...projectOptionsOf(flags) })),
  );
}

async function status(call: Call, { wait }: ProjectFlags): Promise<Outcome> {
  try {
    const result = await call((it, options) => it.status({ ...options, wait }));
    const lines = (): Line[] => [...unhealthyLines(result), ...tableLines(result, healthTotalsOf)];
    return { status: result.healthy ? 0 : 1, document: result, lines };
  } catch (error) {
    return failureOf<HealthEntry>(error, healthTotalsOf);
  }
}

async function remove(call: Call, flags: ProjectFlags, invocation: Invocation): Promise<Outcome> {
  const { yes, pruneSets, deleteData } = flags;
  const deleting = (dryRun: boolean): Promise<ProjectResult> =>
    call((it, options) => it.delete({ ...options, pruneSets, deleteData, dryRun }));
  if (!yes) {
    requireTerminal("delete the project's sets");
    const preview = await deleting(true);
    invocation.terminal.note(...planLines(preview, { summary: true }));
    const contexts = preview.clusters.map(({ context }) => context).join(", ");
    await confirm(
      `Delete these sets of the environment ${preview.environment} on ${contexts}`,
      invocation,
    );
  }
  return outcomeOfChanges(deleting(false));
}

async function lock(call: Call): Promise<Outcome> {
  const result = await call((it, { only, signal, onEvent }) => it.lock({ only, signal, onEvent }));
  return { status: 0, document: result, lines: () => lockLines(result) };
}

function outcomeOfChanges(running: Promise<ProjectResult>): Promise<Outcome> {
  return running.then(
    (result) => ({
      status: 0,
      document: result,
      lines: () => [...tableLines(result, totalsOf), ...totalsLines(entriesOf(result))],
    }),
    (error: unknown) => failureOf(error, totalsOf),
  );
}

function failureOf<Entry>(error: unknown, totals: (entries: Entry[]) => string): Outcome {
  if (!(error instanceof ProjectError)) return failure(error, { clusters: [] });
  const result = error.result as ProjectResult<Entry>;
  return { ...failure(error, result), lines: () => tableLines(result, totals) };
}

function entriesOf(result: ProjectResult): PlanEntry[] {
  return rowsOf(result).flatMap(({ entries }) => entries);
}
