// Checks that a plan which was made earlier still shows every change that would be made now.
import { isDeepStrictEqual } from "node:util";
import { leaves } from "../../apply/delete/delete-step.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import { fieldChanges, withoutServerFields } from "../../apply/plan/compare.js";
import { writes, type FieldChange } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import type { ObjectRef } from "../../objects/identity.js";
import { stringifyJson } from "../../objects/json.js";
import { someOf } from "../../objects/phrases.js";
import type { MemberStep } from "../inventory/inventory.js";
import type { SetPlan } from "./set-plan.js";

/** `fresh` is a new plan of the same input. */
export function refuseStalePlan(saved: SetPlan, fresh: SetPlan): void {
  if (saved.basis && saved.basis.uid !== fresh.basis?.uid) throw staleError([saved.set.inventory]);
  const deletes = new Map(saved.prune.map((step) => [step.item.id, step]));
  const refs = [
    ...fresh.steps.filter(unshownIn(saved)).map(({ desired }) => desired.ref),
    ...fresh.prune
      .filter((step) => leaves(step) && !showsDelete(deletes.get(step.item.id), step))
      .map(({ item }) => item.ref),
  ];
  if (refs.length > 0) throw staleError(refs);
}

export function unshownIn(saved: SetPlan): (step: ApplyStep) => boolean {
  const steps = new Map(saved.steps.map((step) => [step.desired.id, step]));
  return (step) => writes(step) && !showsWrite(steps.get(step.desired.id) as ApplyStep, step);
}

export function staleError(refs: readonly ObjectRef[]): KeelsonError {
  const message = `${someOf(refs)} changed after the plan was made; make a new plan`;
  return new KeelsonError("Conflict", message, { object: refs[0] });
}

function showsWrite(shown: ApplyStep, step: ApplyStep): boolean {
  if (!isDeepStrictEqual(shown.deletes ?? [], step.deletes ?? [])) return false;
  // The server could not validate a deferred step, so the plan shows none of its fields.
  const isUnvalidated = (it: ApplyStep): boolean => !!(it.deferral ?? it.needsReplan);
  if (isUnvalidated(shown) && [shown.action, "created", "configured"].includes(step.action))
    return true;
  // A recreation that was cut off has deleted the old object already.
  if (step.action === "created") return shown.action === "created" || shown.action === "recreated";
  if (step.action !== shown.action || step.live?.metadata.uid !== shown.live?.metadata.uid)
    return false;
  return isUnvalidated(step) || isDeepStrictEqual(changedFields(shown), changedFields(step));
}

/** The status and the server's own metadata are left out, so they never make a plan stale. */
function changedFields({ live, preview }: ApplyStep): FieldChange[] | undefined {
  return (
    live && preview && fieldChanges(withoutServerFields(live), withoutServerFields(preview), [])
  );
}

function showsDelete(shown: MemberStep | undefined, step: MemberStep): boolean {
  const effectOf = (it: typeof shown): unknown => [it?.action, it?.live?.metadata.uid, it?.cascade];
  return !step.action || stringifyJson(effectOf(shown)) === stringifyJson(effectOf(step));
}
