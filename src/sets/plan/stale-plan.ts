// Checks that a plan which was made earlier still shows every change that would be made now.
import { isDeepStrictEqual } from "node:util";
import { leaves } from "../../apply/delete/delete-step.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import { fieldChanges, withoutServerFields } from "../../apply/plan/compare.js";
import { writes, type FieldChange } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import type { ObjectRef } from "../../objects/identity.js";
import { stringifyJson } from "../../objects/json.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import type { MemberStep } from "../inventory/inventory.js";
import type { SetPlan } from "./set-plan.js";

/** `fresh` is a new plan of the same input. */
export function refuseStalePlan(saved: SetPlan, fresh: SetPlan): void {
  const deletes = new Map(saved.prune.map((step) => [step.item.id, step]));
  const refs = [
    ...fresh.steps.filter(unshownIn(saved)).map(({ desired }) => desired.ref),
    ...fresh.prune
      .filter((step) => leaves(step) && !showsDelete(deletes.get(step.item.id), step))
      .map(({ item }) => item.ref),
  ];
  if (refs.length > 0) throw staleError(refs);
  // A plan that was cut off has changed the inventory itself.
  const isResumed = fresh.basis?.inventory.planId === saved.id;
  const hasSameBasis = isResumed || basisOf(saved) === basisOf(fresh);
  if (!hasSameBasis || (fresh.createsNamespace && !saved.createsNamespace))
    throw staleError([saved.set.inventory]);
}

/** Locking changes the Secret's resourceVersion, so inventories are compared by their members. */
function basisOf({ basis }: SetPlan): string {
  const members = basis?.inventory.members.map(({ id, uid, digest }) => [id, uid, digest]);
  return stringifyJson([basis?.uid, members]);
}

export function unshownIn(saved: SetPlan): (step: ApplyStep) => boolean {
  const steps = new Map(saved.steps.map((step) => [step.desired.id, step]));
  return (step) => {
    const shown = steps.get(step.desired.id);
    return writes(step) && !(shown && showsWrite(shown, step));
  };
}

export function staleError(refs: readonly ObjectRef[]): KeelsonError {
  const message = `${someOf(refs)} changed after the plan was made; make a new plan`;
  return new KeelsonError("Conflict", message, { object: refs[0] });
}

function showsWrite(shown: ApplyStep, step: ApplyStep): boolean {
  if (!isDeepStrictEqual(shown.deletes ?? [], step.deletes ?? [])) return false;
  const isShown = (claim: object): boolean =>
    !!shown.expands?.some((it) => isDeepStrictEqual(it, claim));
  if (!shown.deferral && !(step.expands ?? []).every(isShown)) return false;
  // A recreation that was cut off has deleted the old object already.
  if (step.action === "created")
    return !!shown.deferral || shown.action === "created" || shown.action === "recreated";
  // The server could not validate a deferred step, so the plan only estimates its fields.
  if (shown.deferral && step.action === "configured") return true;
  if (step.action !== shown.action || step.live?.metadata.uid !== shown.live?.metadata.uid)
    return false;
  if (step.action === "recreated") return versionOf(shown) === versionOf(step);
  // A step that is deferred now is checked again before its write.
  if (shown.deferral ?? step.deferral) return true;
  return isDeepStrictEqual(changedFields(shown), changedFields(step));
}

/** Changes with the content of an object that is to be deleted, but not with a workload's status. */
function versionOf({ live }: { live?: KubeObject }): string {
  const { uid, generation, resourceVersion } = live?.metadata ?? {};
  return `${uid} ${generation ?? resourceVersion}`;
}

/** The status and the server's own metadata are left out, so they never make a plan stale. */
function changedFields({ live, preview }: ApplyStep): FieldChange[] | undefined {
  return (
    live && preview && fieldChanges(withoutServerFields(live), withoutServerFields(preview), [])
  );
}

export function showsDelete(shown: MemberStep | undefined, step: MemberStep): boolean {
  const effectOf = (it: MemberStep): string =>
    stringifyJson([it.action, it.cascade, it.action === "deleted" && versionOf(it)]);
  return !step.action || (!!shown && effectOf(shown) === effectOf(step));
}
