// The options of the calls on a project.
import type { ConnectOptions } from "../cluster/connect.js";
import { trueOrFalse, type Choices } from "../objects/check-options.js";
import type { PlanOptions } from "../sets/options.js";
import type { ProjectEvent } from "./results.js";

/** How a project reaches its clusters. The contexts are in its file. */
export type ProjectConnectOptions = Omit<ConnectOptions, "context" | "signal" | "onWarning">;

/** What every run on a project takes. */
export interface ProjectRunOptions {
  /** The environment's name. Only a saved plan needs none. */
  env?: string;
  /** The names of the sets to work on. By default all. */
  only?: readonly string[];
  /** Names and globs that pick among the environment's contexts. By default all. */
  contexts?: readonly string[];
  /** Stops the run. */
  signal?: AbortSignal;
  /** Called with each step as it happens. */
  onEvent?: (event: ProjectEvent) => void;
  /** Milliseconds for each set, in place of its own `timeout`. */
  timeout?: number;
  /** @internal */
  logs?: boolean;
}

/** How a project is applied. An option that a set has too wins over the set's own. */
export interface ProjectApplyOptions
  extends
    ProjectRunOptions,
    Pick<
      PlanOptions,
      | "adopt"
      | "recreate"
      | "deleteData"
      | "maxDeletes"
      | "rerender"
      | "verify"
      | "message"
      | "planKey"
    > {
  /** Delete the sets that have left the file, once all others are healthy. */
  pruneSets?: boolean;
  /** As `PROJECT/ENVIRONMENT`, the earlier names. The sets that record those count as this run's. */
  renamedFrom?: string;

  /** The path of a saved plan, which stands in for the project's file and its sources. */
  plan?: string;
}

/** How a project is planned. */
export interface ProjectPlanOptions extends ProjectApplyOptions {
  /** The path of a file to save the plan in. */
  out?: string;
}

/** How a project's sets are deleted. */
export interface ProjectDeleteOptions
  extends ProjectRunOptions, Pick<ProjectApplyOptions, "pruneSets" | "deleteData"> {
  /** Return what would be done, and write nothing. */
  dryRun?: boolean;
}

/** @internal */
export const projectRunChoices: Choices<ProjectRunOptions> = {
  ...{ env: [], only: [], contexts: [], signal: [], onEvent: [], timeout: [], logs: [] },
};

/** @internal */
export const projectApplyChoices: Choices<ProjectApplyOptions> = {
  ...projectRunChoices,
  ...{ pruneSets: trueOrFalse, adopt: trueOrFalse, recreate: trueOrFalse, deleteData: trueOrFalse },
  ...{
    rerender: trueOrFalse,
    verify: trueOrFalse,
    maxDeletes: [],
    renamedFrom: [],
    message: [],
    plan: [],
    planKey: [],
  },
};
