// Reads a project's file for a run, and checks the run's choice of environment, sets and contexts.
import { listContexts } from "../../client/config/kubeconfig.js";
import { selectContexts } from "../../fleet/contexts.js";
import { invalidInput } from "../../objects/errors.js";
import { listOf } from "../../objects/phrases.js";
import type { ProjectFile } from "../file/project-file.js";
import type { ProjectConnectOptions, ProjectRunOptions } from "../options.js";
import type { ProjectEnvironment } from "../project-set.js";
import type { ProjectLock } from "../results.js";
import { ProjectRun } from "./project-run.js";

export interface ProjectPlace {
  path: string;
  connection: ProjectConnectOptions;
}

interface Reading {
  signal: AbortSignal;
  onWarning: (message: string) => void;
}

function readingOf({ signal = new AbortController().signal, onEvent }: ProjectRunOptions): Reading {
  return { signal, onWarning: (message) => onEvent?.({ type: "warning", message }) };
}

async function readFile({ path }: ProjectPlace, options: ProjectRunOptions): Promise<ProjectFile> {
  for (const name of ["only", "contexts"] as const) {
    const list: unknown = options[name];
    if (list !== undefined && !(Array.isArray(list) && list.length > 0))
      throw invalidInput(`the option ${name} must be a list of names, and not empty`);
  }
  return (await import("../file/project-file.js")).readProjectFile(path, readingOf(options));
}

export async function lockProject(
  place: ProjectPlace,
  options: ProjectRunOptions,
): Promise<ProjectLock> {
  return (await readFile(place, options)).lock({ only: options.only, ...readingOf(options) });
}

/** The connections that `work` opens are closed when it ends. */
export async function withProject<T>(
  place: ProjectPlace,
  options: ProjectRunOptions & { pruneSets?: boolean; isPreview?: boolean },
  work: (run: ProjectRun, environment: ProjectEnvironment) => Promise<T>,
): Promise<T> {
  const { env, only, pruneSets } = options;
  const file = await readFile(place, options);
  if (!env)
    throw invalidInput(`name the environment, with --env: ${listOf(file.environments, 20)}`);
  if (only && pruneSets)
    throw invalidInput(
      "--prune-sets cannot be used with --only, since an object may be moving to any set",
    );
  const environment = await file.environment(env, readingOf(options));
  const all = selectContexts(environment.contexts, await listContexts(place.connection));
  const picked = options.contexts
    ? selectContexts(options.contexts, all, `the environment ${env}`)
    : all;
  const contexts = all.filter((it) => picked.includes(it));
  // A variable that a set's source lacks shows before any cluster is reached.
  const [names = []] = contexts.map((it) => environment.setsOn(it).map(({ name }) => name));
  const unknown = only?.find((it) => !names.includes(it));
  if (unknown !== undefined)
    throw invalidInput(`the environment ${env} has no set ${unknown}; it has ${listOf(names, 50)}`);
  const run = new ProjectRun(environment.project, env, contexts, place.connection, options);
  return work(run, environment).finally(() => run.close());
}
