// A project as a run needs it: its environments, and the sets that each cluster is to have.
import type { RolloutPolicy } from "../fleet/waves.js";
import type { HealthCheck } from "../health/checks.js";
import type { ApplyOptions } from "../sets/options.js";
import type { Content } from "../sources/source.js";

export interface ProjectEnvironment {
  project: string;
  /** Names and globs, as for `--contexts`. */
  contexts: string[];
  rollout: RolloutPolicy;
  /** Each comes after its dependencies. Sets with equal sources and values share one read. */
  setsOn(context: string): ProjectSet[];
}

/** Its variables are filled in, but for those of its objects, values and patches. */
export interface ProjectSet {
  name: string;
  namespace: string;
  dependsOn: string[];
  /** It is neither planned, applied nor deleted. */
  suspend?: boolean;
  deletion?: "Delete" | "Orphan";
  serviceAccountName?: string;
  healthChecks?: HealthCheck[];
  options: ApplyOptions;
  load(): Promise<Content>;
}
