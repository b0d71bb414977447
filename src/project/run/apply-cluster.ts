// Applies a project's sets to one cluster, once they have all been checked.
import type { Run } from "../../apply/run.js";
import { requireStatus } from "../../apply/wait/not-healthy.js";
import type { PlanEntry, RunEvent } from "../../objects/change-set.js";
import { withPlace } from "../../objects/errors.js";
import { idOf } from "../../objects/identity.js";
import { mayCreateCrds } from "../../objects/kinds.js";
import { executePlan, type RunResult } from "../../sets/execute-plan.js";
import { declarationOf } from "../../sets/plan/declaration.js";
import type { SetInput } from "../../sets/plan/input.js";
import { planSet } from "../../sets/plan/plan-set.js";
import type { SetPlan } from "../../sets/plan/set-plan.js";
import { executeSaved } from "../../sets/saved-plan/apply-saved.js";
import { statusOfSet } from "../../sets/status/set-status.js";
import { changedApis } from "../../sources/helm/capabilities.js";
import type { SetRef } from "../project-set.js";
import type { ProjectSetResult } from "../results.js";
import type { ClusterPlan } from "./check-cluster.js";
import { deleteSets } from "./delete-sets.js";
import { dependenciesOf, inOrder } from "./in-order.js";
import type { PlannedSet } from "./plan-sets.js";
import { withSetEvents, type ClusterRun } from "./project-run.js";
import { resultOf, resultOfWork } from "./set-results.js";

/** Milliseconds after which a plan is made again, since a wave or a dependency may take long. */
const planLifetime = 10_000;

export async function applyCluster(
  on: ClusterRun,
  checked: ClusterPlan,
): Promise<ProjectSetResult[]> {
  const { sets, awaited, deletions } = checked;
  const all = await inOrder<PlannedSet | SetRef, PlanEntry>(
    [...sets, ...awaited],
    dependenciesOf,
    (set) =>
      "plan" in set
        ? withSetEvents(on, set, () => applySet(on, set))
        : resultOfWork(set, awaitHealth(on, set)),
  );
  const results = await Promise.all(
    sets.map((set, at) => finishHandover(on, set, all[at] as ProjectSetResult, all)),
  );
  const rest = [
    ...all.slice(sets.length).filter(({ error }) => error),
    ...checked.results.filter(({ state }) => state === "skipped"),
  ];
  // As a set is pruned only once it is healthy, so is a project.
  const deleted = [...results, ...rest].some(({ error }) => error)
    ? deletions.map((it) =>
        resultOf<PlanEntry>(it, {
          state: "notReached",
          departed: true,
          message: "a set has failed",
        }),
      )
    : await deleteSets(on, deletions);
  return [...results, ...rest, ...deleted];
}

async function awaitHealth(on: ClusterRun, set: SetRef): Promise<PlanEntry[]> {
  const handle = await on.handleOf(set);
  await handle
    .withRun(on.optionsFor(set), async (run) => {
      const { healthy, entries } = await statusOfSet(run, handle.identity, true);
      if (!healthy) requireStatus(run, entries, "Current");
    })
    .catch((error: unknown) => {
      throw withPlace(error, "others depend on it, and this run does not apply it");
    });
  return [];
}

async function applySet(on: ClusterRun, set: PlannedSet): Promise<ProjectSetResult> {
  const options = on.optionsFor(set, set.options, true);
  let revision: number | undefined;
  const onEvent = (event: RunEvent): void => {
    if (event.type === "revision") revision = event.revision;
    options.onEvent?.(event);
  };
  const handle = await on.handleOf(set);
  const applying = handle.changes({ ...options, onEvent }, (run) => {
    run.mask.addAll(set.mask);
    return execute(run, set);
  });
  const result = await resultOfWork(
    set,
    applying.then(({ entries }) => entries),
  );
  return { ...result, revision };
}

async function execute(run: Run, set: PlannedSet): Promise<RunResult> {
  const { handle, input, options, plan: checked } = set;
  // What the dependencies wrote is there by now, but an operator may be about to create its CRDs.
  const earlier = {
    steps: set.earlier.steps.filter((it) => mayCreateCrds(it.desired.ref)),
    namespaces: [],
  };
  if ("saved" in input)
    return executeSaved(run, handle.identity, input.saved, {
      message: options.message,
      earlier,
      hasBegun: true,
    });

  const planOf = (it: SetInput): Promise<SetPlan> =>
    planSet(run, handle.identity, it, { ...options, earlier });
  const planAgain = (): Promise<SetPlan> => planOf(input.load);
  const isCurrent =
    set.earlier.steps.length + set.earlier.namespaces.length === 0 &&
    performance.now() - set.time < planLifetime;
  if (isCurrent) return executePlan(run, checked, { planAgain });
  if (await mayRenderOtherwise(run, set)) return executePlan(run, await planAgain(), { planAgain });
  const plan = await planOf({ declaration: declarationOf(checked.input, checked.adoption?.input) });
  // A render depends on the history, which another run may have changed.
  const isSame = plan.basis?.written === checked.basis?.written;
  return executePlan(run, isSame ? plan : await planAgain(), { planAgain });
}

/** The first render knew what the dependencies declare, but not what their controllers have made. */
async function mayRenderOtherwise(
  { client, signal }: Run,
  { plan, earlier }: PlannedSet,
): Promise<boolean> {
  const { chart } = plan.input.content;
  if (!chart || earlier.steps.length === 0) return false;
  if (chart.lookups) return true;
  if (chart.capabilities.groups?.length !== 0) client.discovery.invalidate();
  return (await changedApis(chart.capabilities, client, signal)).added.length > 0;
}

/** A set that ran before the one that took its object over runs again, to let go of that. */
async function finishHandover(
  on: ClusterRun,
  set: PlannedSet,
  first: ProjectSetResult,
  all: readonly ProjectSetResult[],
): Promise<ProjectSetResult> {
  const isTaken = (entry: PlanEntry): boolean =>
    entry.reason === "Moving" &&
    all.some(
      (it) =>
        `${it.namespace}/${it.set}` === set.options.handsOver?.[idOf(entry)] && it.state === "done",
    );
  if (first.error || !first.entries.some(isTaken)) return first;
  const second = await applySet(on, {
    ...set,
    time: -Infinity,
    options: { ...set.options, rerender: false, isRenderOutdated: false },
  });
  const released = new Map(second.entries.map((it) => [idOf(it), it]));
  const entries = first.entries.map((it) => (isTaken(it) && released.get(idOf(it))) || it);
  return { ...second, revision: first.revision, entries };
}
