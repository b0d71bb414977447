// Plans or applies a project on all its clusters, from its file or from a saved plan.
import type { RolloutPolicy } from "../../fleet/waves.js";
import { invalidInput } from "../../objects/errors.js";
import {
  clearPlanFile,
  newPlanId,
  readPlanFile,
  writePlanFile,
  type PlanHead,
} from "../../sets/saved-plan/plan-file.js";
import { refuseBesidePlan } from "../../sets/saved-plan/saved-plan.js";
import { checkTexts } from "../../sources/source-options.js";
import type { ProjectPlanOptions } from "../options.js";
import type { ProjectClusterResult, ProjectResult } from "../results.js";
import { applyCluster } from "./apply-cluster.js";
import {
  checkSavedCluster,
  checkSources,
  type ClusterPlan,
  type SavedCluster,
} from "./check-cluster.js";
import { withProject, type ProjectPlace } from "./open-project.js";
import { ProjectRun, type ClusterRun } from "./project-run.js";
import { unstarted } from "./set-results.js";

/** The property names are stored. */
interface ProjectPlanFile extends PlanHead {
  kind: "Project";
  project: string;
  environment: string;
  rollout: RolloutPolicy;
  clusters: SavedCluster[];
}

interface Checked {
  run: ProjectRun;
  rollout: RolloutPolicy;
  clusters: ProjectClusterResult[];
  plans: Map<string, ClusterPlan>;
  planId?: string;
}

export async function planProject(
  place: ProjectPlace,
  options: ProjectPlanOptions,
): Promise<ProjectResult> {
  const { out, planKey } = options;
  checkTexts("plan", {}, { out });
  if (out !== undefined && options.plan === undefined) await clearPlanFile(out);
  return withChecked(place, options, true, async ({ run, rollout, clusters, plans, planId }) => {
    const result = run.conclude(clusters, "the project cannot be applied as it is", planId);
    if (out === undefined || !planId) return result;
    const saved = run.contexts.map((context): SavedCluster => {
      const { saved: sets, awaited, deletions } = plans.get(context) as ClusterPlan;
      return { context, sets, awaited, deletions };
    });
    const { project, environment } = run;
    const file: ProjectPlanFile = {
      id: planId,
      kind: "Project",
      project,
      environment,
      rollout,
      clusters: saved,
    };
    await writePlanFile(
      out,
      file,
      saved.flatMap(({ sets }) => sets),
      planKey,
    );
    return result;
  });
}

/** A cluster that does not answer holds up no other, unless a saved plan must be carried out whole. */
export function applyProject(
  place: ProjectPlace,
  options: ProjectPlanOptions,
): Promise<ProjectResult> {
  return withChecked(place, options, false, async ({ run, rollout, clusters, plans, planId }) => {
    const isRefused = clusters.some(
      ({ state }) => state !== "done" && (planId ?? state !== "unreachable"),
    );
    if (isRefused)
      return run.conclude(clusters.map(unstarted), "the project was not applied", planId);
    const applied = await run.onClusters(
      (on) => applyCluster(on, plans.get(on.context) as ClusterPlan),
      {
        contexts: clusters.flatMap(({ context, state }) => (state === "done" ? context : [])),
        policy: rollout,
      },
    );
    const all = clusters.map((it) => applied.find(({ context }) => context === it.context) ?? it);
    return run.conclude(
      all,
      "the project is not fully applied; run it again once the cause is fixed",
      planId,
    );
  });
}

async function withChecked<T>(
  place: ProjectPlace,
  options: ProjectPlanOptions,
  isPreview: boolean,
  work: (checked: Checked) => Promise<T>,
): Promise<T> {
  const {
    plan: path,
    planKey,
    env,
    only,
    contexts,
    pruneSets,
    renamedFrom,
    out,
    message,
  } = options;
  const { adopt, recreate, deleteData, maxDeletes, rerender, verify } = options;
  const policy = { adopt, recreate, deleteData, maxDeletes, rerender, verify };
  const checking = { isPreview, overrides: { ...policy, message } };
  const check = async (
    head: Omit<Checked, "clusters" | "plans">,
    planOn: (on: ClusterRun) => Promise<ClusterPlan>,
  ): Promise<T> => {
    const plans = new Map<string, ClusterPlan>();
    const clusters = await head.run.onClusters(async (on) => {
      const plan = await planOn(on);
      plans.set(on.context, plan);
      return plan.results;
    });
    return work({ ...head, clusters, plans });
  };
  checkTexts("plan", {}, { plan: path, planKey });
  if (path === undefined) {
    const planId = out && newPlanId();
    return withProject(place, { ...options, isPreview }, (run, environment) =>
      check({ run, rollout: environment.rollout, planId }, (on) =>
        checkSources(on, environment.setsOn(on.context), { ...checking, only, pruneSets, planId }),
      ),
    );
  }

  refuseBesidePlan({ ...policy, only, contexts, pruneSets, renamedFrom, out });
  const file = await readPlanFile<ProjectPlanFile>(path, "Project", planKey);
  if (env !== undefined && env !== file.environment)
    throw invalidInput(`${path} is a plan for the environment ${file.environment}, not ${env}`);
  const saved = new Map(file.clusters.map((it) => [it.context, it]));
  const run = new ProjectRun(file.project, file.environment, [...saved.keys()], place.connection, {
    ...options,
    isPreview,
  });
  return check({ run, rollout: file.rollout, planId: file.id }, (on) =>
    checkSavedCluster(on, saved.get(on.context) as SavedCluster, checking),
  ).finally(() => run.close());
}
