import { isHeld, type Action, type ChangeEntry, type PlanEntry } from "../../objects/change-set.js";
import type { KeelsonError } from "../../objects/errors.js";
import type { Health } from "../../objects/health.js";
import { subjectOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import { additionsTo } from "../managed-fields/additions.js";
import type { ForcedConflict } from "../managed-fields/managers.js";
import { entryOf, type Explanation, type Problem } from "../problems.js";
import type { Deferral } from "./deferrals.js";
import { fieldChanges, forDisplay } from "./differences.js";

/** What is to be done with one declared object. */
export interface ApplyStep extends Partial<Explanation> {
  desired: Desired;
  action: Action;
  /** The object as it is: all of it when it was rehearsed, else its metadata. */
  live?: KubeObject;
  /** What the server says it would become. */
  preview?: KubeObject;
  /** On an unchanged step, it only restores the record of ownership. */
  update?: Update;
  /** What a recreation creates: the declared object, with the replicas that an autoscaler holds. */
  replacement?: KubeObject;
  /** The merge patch of the metadata, where nothing else is to be written. */
  relabel?: object;
  /** The data that a controller deletes once the update is made. */
  deletes?: ObjectRef[];
  /** How a Job ended that its TTL has since removed. */
  outcome?: Health;
  conflicts?: ForcedConflict[];
  /** The server's refusal of `action`. The step fails unless it gets a cure. */
  refusal?: KeelsonError;
  /** Why the step is put off, and so is not validated. */
  deferral?: Deferral;
  /** It must be decided again when its turn comes, as what it was decided on will have changed. */
  needsReplan?: boolean;
}

/** An apply to an object that exists. */
export interface Update {
  payload: KubeObject;
  /** `live` with the record of ownership to store first. */
  migrated?: KubeObject;
  /** It is safe only for the very state that was read. */
  pinned?: boolean;
  /** Whether it may take fields from other managers. */
  force?: boolean;
}

export function writes({ action }: ApplyStep): boolean {
  return ["created", "configured", "adopted", "recreated"].includes(action);
}

/** Whether the step sends anything, though it may change nothing that people see. */
export function sends(step: ApplyStep): boolean {
  return writes(step) || (step.action === "unchanged" && step.update !== undefined);
}

/** The step that a refusal without a cure leaves. */
export function failedStep(step: ApplyStep): ApplyStep {
  const { reason = step.refusal?.code, message = step.refusal?.message } = step;
  return { ...step, action: "failed", reason, message };
}

export function problemOf({ desired: { ref, origin }, message = "", ...step }: ApplyStep): Problem {
  return { ref, origin, message, retryable: step.refusal?.retryable ?? step.reason === "Running" };
}

/** An entry for each piece of data that goes with the step. */
export function deletedEntriesOf({ desired, deletes = [] }: ApplyStep): ChangeEntry[] {
  const message = `by the change to ${subjectOf(desired.ref)}`;
  return deletes.map((ref) => entryOf(ref, "deleted", { message }));
}

export function changeEntryOf(step: ApplyStep): ChangeEntry {
  const entry = entryOf(step.desired.ref, step.action, step);
  if (step.conflicts?.length) {
    entry.conflicts = step.conflicts.map(({ field, manager }) => ({ field, manager }));
  }
  return entry;
}

export function planEntryOf(step: ApplyStep, us: string): PlanEntry {
  const entry: PlanEntry = changeEntryOf(step);
  const { action, live, preview, desired, deferral, update, conflicts = [] } = step;
  const stays = live && !["created", "recreated"].includes(action) && step.reason !== "OtherSet";
  const added = stays ? additionsTo(update?.migrated ?? live, desired, us) : [];
  if (added.length > 0) entry.added = added;
  if (!writes(step) && !isHeld(step)) return entry;
  if (deferral) Object.assign(entry, { validated: false, message: `waits for ${deferral.awaits}` });

  if (action === "created") return { ...entry, ...forDisplay(undefined, desired.object) };
  if (!preview) return entry;
  const { before, after } = forDisplay(live, preview);
  return { ...entry, before, after, fields: fieldChanges(before, after, conflicts) };
}
