// The library's handle on a project. The code that runs one is loaded on first use.
import { checkOptions, trueOrFalse } from "../objects/check-options.js";
import type { StatusOptions } from "../sets/options.js";
import { checkTexts } from "../sources/source-options.js";
import {
  projectApplyChoices,
  projectRunChoices,
  type ProjectApplyOptions,
  type ProjectConnectOptions,
  type ProjectDeleteOptions,
  type ProjectPlanOptions,
  type ProjectRunOptions,
} from "./options.js";
import type { ProjectLock, ProjectResult, ProjectStatus } from "./results.js";

/** The sets of one file, on the clusters of its environments. Each call reads the file anew. */
export interface Project {
  /** What `apply` would do. It writes nothing, and rejects where that would be refused. */
  plan(options: ProjectPlanOptions): Promise<ProjectResult>;
  /** Checks every set on every cluster, and then applies them in order. Rejects with a {@link ProjectError} if one fails. */
  apply(options: ProjectApplyOptions): Promise<ProjectResult>;
  /** The health of each set. */
  status(options: ProjectRunOptions & Pick<StatusOptions, "wait">): Promise<ProjectStatus>;
  /** Deletes the sets, each before those that it depends on, and keeps their data. */
  delete(options: ProjectDeleteOptions): Promise<ProjectResult>;
  /** Pins every range, tag and branch in `keelson.lock`, beside the file. */
  lock(options?: Pick<ProjectRunOptions, "only" | "signal" | "onEvent">): Promise<ProjectLock>;
}

/** Names a project's file, or its folder. Nothing is read until a call needs it. */
export function project(path = "keelson.yaml", connection: ProjectConnectOptions = {}): Project {
  checkTexts("project", { path });
  checkOptions(connection, {
    kubeconfig: [],
    impersonate: [],
    owner: [],
    scheme: [],
    healthChecks: [],
    onLogin: [],
  });
  const place = { path, connection };
  return {
    async plan(options) {
      checkOptions(options, { ...projectApplyChoices, out: [] });
      return (await import("./run/apply-project.js")).planProject(place, options);
    },
    async apply(options) {
      checkOptions(options, projectApplyChoices);
      return (await import("./run/apply-project.js")).applyProject(place, options);
    },
    async status(options) {
      checkOptions(options, { ...projectRunChoices, wait: trueOrFalse });
      return (await import("./run/project-status.js")).statusOfProject(place, options);
    },
    async delete(options) {
      checkOptions(options, {
        ...projectRunChoices,
        pruneSets: trueOrFalse,
        deleteData: trueOrFalse,
        dryRun: trueOrFalse,
      });
      return (await import("./run/delete-project.js")).deleteProject(place, options);
    },
    async lock(options = {}) {
      checkOptions(options, { only: [], signal: [], onEvent: [] });
      return (await import("./run/open-project.js")).lockProject(place, options);
    },
  };
}
