// Checks a project's sets on one cluster before any write: from their sources, or against a saved plan.
import { entriesOrThrow } from "../../apply/changes.js";
import type { Run } from "../../apply/run.js";
import type { PlanEntry } from "../../objects/change-set.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { refusalOf } from "../../sets/plan/set-plan.js";
import { optionsOfSaved, planSaved } from "../../sets/saved-plan/apply-saved.js";
import { diffAndSave, type SavedSet, type Saving } from "../../sets/saved-plan/saved-set.js";
import { isResumed, refuseStalePlan } from "../../sets/saved-plan/stale-plan.js";
import { refOfSet, type ProjectSet, type SetRef } from "../project-set.js";
import type { ProjectSetResult } from "../results.js";
import { checkDeletions, type SetDeletion } from "./delete-sets.js";
import { Handovers } from "./handover.js";
import { dependenciesOf, inOrder } from "./in-order.js";
import {
  earlierOf,
  SetPlanner,
  withPlanned,
  type Overrides,
  type PlannedSet,
} from "./plan-sets.js";
import type { ClusterRun } from "./project-run.js";
import { deletionsOf, withinLimit } from "./prune-sets.js";
import { departedResult, departedSets, suspendedResult } from "./recorded-sets.js";
import { failureOf, resultOf, resultOfWork } from "./set-results.js";

export interface ClusterPlan {
  sets: PlannedSet[];
  /** The dependencies that the run does not apply. They must be healthy. */
  awaited: SetRef[];
  deletions: SetDeletion[];
  /** For a diff, with their entries. */
  results: ProjectSetResult[];
  saved: SavedSet[];
}

/** One cluster's part of a saved plan. The property names are stored. */
export interface SavedCluster extends Pick<ClusterPlan, "awaited" | "deletions"> {
  context: string;
  sets: SavedSet[];
}

export interface Checking {
  /** Whether the results show each change, as a diff does. */
  isPreview: boolean;
  overrides: Overrides;
}

interface Selection {
  only?: readonly string[];
  pruneSets?: boolean;
  /** Set if the plan is to be saved. */
  planId?: string;
}

export async function checkSources(
  on: ClusterRun,
  all: readonly ProjectSet[],
  { isPreview, overrides, only, pruneSets, planId }: Checking & Selection,
): Promise<ClusterPlan> {
  const named = all.filter(({ name }) => only?.includes(name) ?? true);
  const selected = named.filter(({ suspend }) => !suspend);
  const needed = new Set(selected.flatMap((it) => dependenciesOf(it, all)));
  const awaited = [...needed].filter((it) => !selected.includes(it)).map(refOfSet);
  const planner = new SetPlanner(on, all, selected, overrides, isPreview);
  const [planned, departed] = await Promise.all([
    inOrder(
      selected,
      (it) => dependenciesOf(it, all).filter((it) => selected.includes(it)),
      (set) =>
        planner.plan(set).then(
          () => resultOf<PlanEntry>(set),
          async (error: unknown) => failureOf<PlanEntry>(set, await planner.explain(error)),
        ),
    ),
    departedSets(on, all),
  ]);
  const checked: ClusterPlan = { sets: [], awaited, deletions: [], results: planned, saved: [] };
  if (planned.some(({ error }) => error)) return checked;

  const siblings = [...all, ...departed].map(
    (it) => [on.cluster.objectSet(it.name, it).identity.applySetId, it] as const,
  );
  const handovers = new Handovers(planner, new Map(siblings));
  const check = async (set: ProjectSet, at: number): Promise<PlanEntry[]> => {
    const first = await planner.plan(set);
    const handover = await handovers.of(first);
    const final = (checked.sets[at] = handover ? await planner.amend(first, handover) : first);
    const saving = planId
      ? { id: planId, save: (it: SavedSet) => (checked.saved[at] = it) }
      : undefined;
    return withPlanned(on, final, (run) => entriesOf(run, final, isPreview, saving));
  };
  const results = await Promise.all(selected.map((set, at) => resultOfWork(set, check(set, at))));
  const suspended = named.filter(({ suspend }) => suspend).map(suspendedResult<PlanEntry>);
  checked.results = [...results, ...suspended];
  if (results.some(({ error }) => error)) return checked;

  const going = departed.filter(
    ({ inventory }) => pruneSets && (!inventory.deleted || overrides.deleteData),
  );
  const declaring = going.length > 0 ? await Promise.all(all.map((it) => planner.consult(it))) : [];
  const deletions = deletionsOf(going, declaring, overrides.deleteData);
  const deleted = await checkDeletions(on, deletions, {
    going: prunedBy(checked.sets),
    planId,
    isPreview,
  });
  const left = departed.filter((it) => !going.includes(it)).map(departedResult<PlanEntry>);
  const limited = withinLimit(deleted, all.length, overrides.maxDeletes);
  return { ...checked, deletions, results: [...checked.results, ...limited, ...left] };
}

export async function checkSavedCluster(
  on: ClusterRun,
  { sets: saved, awaited, deletions }: SavedCluster,
  { isPreview, overrides: { message } }: Checking,
): Promise<ClusterPlan> {
  const refs = saved.map((it) => ({
    dependsOn: [],
    ...it.options.project,
    name: it.name,
    namespace: it.namespace,
    saved: it,
  }));
  const before = (set: SetRef): typeof refs =>
    refs.filter((it) => dependenciesOf(set, [...refs, ...awaited]).includes(it));
  const planned = new Map<SetRef, PlannedSet>();
  const plan = async (set: (typeof refs)[number]): Promise<PlanEntry[]> => {
    const earlier = earlierOf(before(set).flatMap((it) => planned.get(it) ?? []));
    const [handle, options] = [
      await on.handleOf(set, earlier),
      optionsOfSaved(set.saved, { message }),
    ];
    await handle.withRun(on.optionsFor(set, options), async (run) => {
      const plan = await planSaved(run, handle.identity, set.saved, {
        message,
        isPreview,
        earlier,
      });
      const made = { plan, earlier, time: performance.now(), mask: run.mask };
      planned.set(set, { ...set, handle, options, input: { saved: set.saved }, ...made });
    });
    return [];
  };
  const first = await inOrder(refs, before, (set) => resultOfWork(set, plan(set)));
  const sets = refs.flatMap((it) => planned.get(it) ?? []);
  const checked = { sets, awaited, deletions, saved, results: first };
  if (first.some(({ error }) => error)) return checked;

  const hasBegun = sets.some(({ plan }) => saved.some(({ approval }) => isResumed(approval, plan)));
  const compare = (set: PlannedSet, { approval, owner }: SavedSet): Promise<PlanEntry[]> =>
    withPlanned(on, set, async (run) => {
      await refuseStalePlan({ ...run, owner }, approval, set.plan, hasBegun);
      return entriesOf(run, set, isPreview);
    });
  const results = await Promise.all(
    sets.map((set, at) => resultOfWork(set, compare(set, saved[at] as SavedSet))),
  );
  const deleted = await checkDeletions(on, deletions, {
    going: prunedBy(sets),
    hasBegun,
    isPreview,
  });
  return { ...checked, results: [...results, ...deleted] };
}

/** Rejects if the plan would be refused. */
async function entriesOf(
  run: Run,
  { plan, options }: PlannedSet,
  isPreview: boolean,
  saving?: Saving,
): Promise<PlanEntry[]> {
  const changes = isPreview ? await diffAndSave(run, plan, options, saving) : refusalOf(run, plan);
  return entriesOrThrow(changes).map(run.mask.entry);
}

function prunedBy(sets: readonly PlannedSet[]): KubeObject[] {
  return sets.flatMap(({ plan }) =>
    plan.prune.flatMap((it) => (it.action === "deleted" && it.live) || []),
  );
}
