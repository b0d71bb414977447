// The part of a plan that concerns one object to be deleted, as plain data.
import type { Problem } from "../../objects/advice.js";
import type { Action, ChangeEntry, PlanEntry } from "../../objects/change-set.js";
import { subjectOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { count } from "../../objects/phrases.js";
import { entryOf, type Changes } from "../changes.js";
import { failures } from "../failures.js";
import type { Ordered } from "../input/order.js";
import type { Run } from "../run.js";

/** What a guard decides for an object. With no action, the object is gone already. */
export interface DeleteAction extends Partial<Problem> {
  action?: Action;
  /** A merge patch of the object's metadata, such as the one that releases it. */
  patch?: object;
  /** The object is needed for as long as this workload's spec has this digest. */
  neededBy?: { id: string; spec: string; message: string };
  dependents?: ObjectRef[];
  /** The running Jobs to orphan before their CronJob is deleted. */
  runningJobs?: ObjectRef[];
  cascade?: Cascade;
}

/** What a controller deletes along with a resource: how many objects, and those that are known. */
export interface Cascade {
  count?: number;
  refs: ObjectRef[];
}

export interface DeleteStep<T extends Ordered> extends DeleteAction {
  item: T;
  live?: KubeObject;
  /** The step ends as it was planned: the guards are not asked again. */
  isFinal?: boolean;
  /** The server's answer to a dry run, if it refused. Once settled, the run may lift the refusal. */
  refusal?: Problem;
  /** Its deletion lifts the refusal of one that would come before it. */
  goesFirst?: boolean;
  /** Set by execution, once the object has been released or seen gone. */
  hasLeft?: boolean;
}

/** Whether the step takes the object out of the set. */
export function leaves({ action }: DeleteAction): boolean {
  return action === undefined || action === "deleted" || action === "released";
}

/** Whether the step leaves the object on the cluster. */
export function stays({ action }: DeleteAction): boolean {
  return action !== undefined && action !== "deleted";
}

export function deleteEntriesOf(run: Run, steps: readonly DeleteStep<Ordered>[]): PlanEntry[] {
  return steps.flatMap(({ item, action, refusal, ...why }) => {
    if (!action || action === "failed") return [];
    const entry = entryOf(item.ref, action, why, run.optionSyntax);
    return refusal ? { ...entry, validated: false } : entry;
  });
}

export function cascadeEntriesOf({ item, cascade }: DeleteStep<Ordered>): ChangeEntry[] {
  const message = `with ${subjectOf(item.ref)}`;
  return (cascade?.refs ?? []).map((ref) => entryOf(ref, "deleted", { message }));
}

export function deleteFailures(run: Run, steps: readonly DeleteStep<Ordered>[]): Changes {
  const failed = steps.filter(({ action }) => action === "failed");
  const problems = failed.map((step) => ({ ...step, ref: step.item.ref }));
  return failures(run, problems, `${count(failed.length, "object")} cannot be deleted`);
}
