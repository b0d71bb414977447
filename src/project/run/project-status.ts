// Reads or awaits the health of a project's sets.
import type { HealthEntry } from "../../objects/change-set.js";
import { hasCode } from "../../objects/errors.js";
import type { StatusOptions } from "../../sets/options.js";
import type { ProjectRunOptions } from "../options.js";
import type { ProjectSet } from "../project-set.js";
import type { ProjectSetResult, ProjectStatus } from "../results.js";
import { withProject, type ProjectPlace } from "./open-project.js";
import type { ClusterRun } from "./project-run.js";
import { departedResult, departedSets, refuseOtherProject } from "./recorded-sets.js";
import { failureOf, resultOf } from "./set-results.js";

export function statusOfProject(
  place: ProjectPlace,
  options: ProjectRunOptions & Pick<StatusOptions, "wait">,
): Promise<ProjectStatus> {
  return withProject(place, { ...options, isPreview: true }, async (run, environment) => {
    const clusters = await run.onClusters<HealthEntry>(async (on) => {
      const all = environment.setsOn(on.context);
      const selected = all.filter(({ name }) => options.only?.includes(name) ?? true);
      const [sets, departed] = await Promise.all([
        Promise.all(selected.map((set) => statusOf(on, set, options.wait))),
        departedSets(on, all),
      ]);
      return [...sets, ...departed.map(departedResult<HealthEntry>)];
    });
    const healthy = clusters.every(({ sets }) => sets.every((it) => it.healthy !== false));
    return { ...run.conclude(clusters, "the project's health could not be read"), healthy };
  });
}

async function statusOf(
  on: ClusterRun,
  set: ProjectSet,
  wait?: boolean,
): Promise<ProjectSetResult<HealthEntry>> {
  const handle = await on.handleOf(set);
  const running = on.optionsFor(set, set.options);
  try {
    refuseOtherProject(on, set.name, (await handle.inventory(running))?.project);
    const { healthy, entries } = await handle.status({ ...running, wait });
    return resultOf(set, { healthy, entries });
  } catch (error) {
    return hasCode(error, "NotFound")
      ? resultOf(set, { healthy: false, message: error.message })
      : failureOf(set, error);
  }
}
