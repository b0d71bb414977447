// The plan of a run on a set, as plain data, and what follows from it without a request.
import { emitChanges, entryOf, type Changes } from "../../apply/changes.js";
import { deleteFailures } from "../../apply/delete/delete-step.js";
import type { ObjectProblem } from "../../apply/failures.js";
import type { Owner } from "../../apply/owner.js";
import { applyFailures, type ApplyStep } from "../../apply/plan/apply-step.js";
import { diffOfSteps } from "../../apply/plan/diff.js";
import type { Run } from "../../apply/run.js";
import { describeProblem } from "../../objects/advice.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import type { InventoryVersion } from "../inventory/inventory-secret.js";
import type { Member, MemberStep, PlainInventory } from "../inventory/inventory.js";
import type { Policy } from "../options.js";
import type { SetIdentity } from "../set-identity.js";
import type { Hook } from "./input.js";

/** It holds Secret values, and may hold bigints: serialise it with `stringifyJson`. */
export interface SetPlan {
  id: string;
  set: SetIdentity;
  owner: Owner;
  policy: Policy;
  /** Made for a diff: it did not wait for the lock, and a Manifest may manage the set. */
  isPreview: boolean;
  /** Absent for a new set. */
  basis?: InventoryVersion & { inventory: PlainInventory };
  /** The members before the run: those of `basis`, and those that were found again by label. */
  previous: Member[];
  /** The inventory to store before the first write. It lists the old members and the new. */
  intent: PlainInventory;
  steps: ApplyStep[];
  prune: MemberStep[];
  hooks: Hook[];
  /** The ids of the objects that are healthy only with Pods, an address or a status. */
  mustWork: string[];
  /** The set's namespace is missing, and is to be created though it is no member. */
  createsNamespace: boolean;
  /** False if there is nothing to write, not even to the inventory. */
  needsLock: boolean;
  refusal?: ObjectProblem;
  warnings: string[];
}

/** The error that stops the plan from being executed, if any. An outage fails only the prune. */
export function refusalOf(run: Run, { steps, prune, refusal }: SetPlan): Changes {
  const failed = applyFailures(run, steps);
  if (failed.error) return failed;
  const permanent = prune.filter(({ retryable }) => !retryable);
  if (!refusal) return deleteFailures(run, permanent);
  const message = describeProblem(refusal, run.optionSyntax);
  return { entries: [], error: new KeelsonError("Refused", message, { object: refusal.ref }) };
}

/** An entry for each hook that is left out, unless the prune reports it as a former member. */
export function hookEntriesOf({ hooks, prune }: SetPlan): ChangeEntry[] {
  return hooks
    .filter(({ id }) => !prune.some(({ item, action }) => action && item.id === id))
    .map(({ ref, message }) => entryOf(ref, "skipped", { reason: "Hook", message }));
}

export function diffOf(run: Run, plan: SetPlan): Promise<Changes> {
  return diffOfSteps(run, plan.steps, plan.prune, () => {
    const hooks = emitChanges(run, hookEntriesOf(plan)).entries;
    const refused = refusalOf(run, plan);
    const { entries, error } = refused.error ? refused : deleteFailures(run, plan.prune);
    return { entries: [...hooks, ...entries], error };
  });
}
