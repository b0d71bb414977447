// Finds the sets on a cluster that record a project, and refuses those that record another.
import { applySetIdLabel } from "../../apply/owner.js";
import { ignoring, KeelsonError } from "../../objects/errors.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import {
  environmentLabel,
  inventoryLabel,
  projectLabel,
} from "../../sets/inventory/inventory-secret.js";
import type { Inventory, ProjectRecord } from "../../sets/inventory/inventory.js";
import { applySetIdOf } from "../../sets/set-identity.js";
import type { SetRef } from "../project-set.js";
import type { ProjectSetResult } from "../results.js";
import type { ClusterRun } from "./project-run.js";
import { resultOf } from "./set-results.js";

export interface DepartedSet extends SetRef {
  inventory: Inventory;
}

type Recorded = Pick<ProjectRecord, "name" | "environment">;

function isOurs({ run }: ClusterRun, { name, environment }: Recorded): boolean {
  const names = [`${run.project}/${run.environment}`, run.options.renamedFrom];
  return names.includes(`${name}/${environment}`);
}

/** Most likely, a context leads to the cluster of another environment. */
export function refuseOtherProject(
  on: ClusterRun,
  set: string,
  recorded: Recorded | undefined,
): void {
  if (!recorded || isOurs(on, recorded)) return;
  const { name, environment } = recorded;
  const message = `the set ${set} belongs to the environment ${environment} of the project ${name}; does the context lead to the right cluster? After a renaming, apply with --renamed-from ${name}/${environment}`;
  throw new KeelsonError("Refused", message);
}

export function suspendedResult<Entry>(set: SetRef): ProjectSetResult<Entry> {
  return resultOf(set, { state: "skipped", message: "it is suspended" });
}

export function departedResult<Entry>(set: DepartedSet): ProjectSetResult<Entry> {
  const message = set.inventory.deleted
    ? "it was deleted, and its data kept; --prune-sets --delete-data deletes that"
    : "it has left the file; --prune-sets deletes it";
  return resultOf(set, { state: "skipped", departed: true, message });
}

/** The sets that have left the file. Rejects if any set of the file, selected or not, records another project. */
export async function departedSets(
  on: ClusterRun,
  declared: readonly SetRef[],
): Promise<DepartedSet[]> {
  const found = (await listInventories(on, declared)).map(async ({ metadata }) => {
    const { namespace = "", labels = {} } = metadata;
    const set = { name: labels[inventoryLabel] ?? "", namespace, dependsOn: [] };
    const recorded = {
      name: labels[projectLabel] ?? "",
      environment: labels[environmentLabel] ?? "",
    };
    // A tool that copies Secrets to other namespaces copies their labels too.
    if (labels[applySetIdLabel] !== applySetIdOf(metadata.name, namespace, "Secret", "")) return [];
    if (declared.some((it) => it.name === set.name && it.namespace === namespace)) {
      refuseOtherProject(on, set.name, recorded);
      return [];
    }
    const inventory = isOurs(on, recorded)
      ? await (await on.handleOf(set)).inventory(on.optionsFor(set))
      : undefined;
    const project = inventory?.project;
    return project && isOurs(on, project)
      ? [{ ...project, name: set.name, namespace, inventory }]
      : [];
  });
  return (await Promise.all(found)).flat();
}

async function listInventories(on: ClusterRun, declared: readonly SetRef[]): Promise<ObjectHead[]> {
  const query = { labelSelector: projectLabel, metadataOnly: true, signal: on.run.options.signal };
  const list = (namespace?: string): Promise<ObjectHead[] | undefined> =>
    on.cluster.client
      .list("Secret", { ...query, namespace })
      .then(({ items }) => items as ObjectHead[], ignoring("Forbidden"));
  const all = await list();
  if (all) return all;
  on.warn(
    "you may not list Secrets in all namespaces, so a set that has left the file may go unnoticed",
  );
  const namespaces = [...new Set(declared.map(({ namespace }) => namespace))];
  return (await Promise.all(namespaces.map(list))).flatMap((it) => it ?? []);
}
