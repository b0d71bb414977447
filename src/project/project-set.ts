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

/** What a run needs of any set, be it of the file, of a saved plan or one that has left the file. */
export type SetRef = Pick<
  ProjectSet,
  "name" | "namespace" | "dependsOn" | "serviceAccountName" | "healthChecks" | "deletion"
>;

/** What a saved plan keeps of a set that it does not apply. */
export function refOfSet({
  name,
  namespace,
  dependsOn,
  serviceAccountName,
  deletion,
}: SetRef): SetRef {
  return { name, namespace, dependsOn, serviceAccountName, deletion };
}
