// Infers a custom resource's health from its conditions, by common conventions.
import { fieldAt } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import type { Condition, ObjectHead } from "../../objects/kube-object.js";
import { conditionsIn, conditionsOf, numberAt } from "../conditions.js";
import { current, inProgress } from "../results.js";
import { meaningOf, wordsOf } from "./words.js";

/** The parts of a status with conditions of their own, as each Gateway that serves a route has. */
const parts = ["parents", "ancestors", "listeners", "ingress", "bindings", "conditionedStatus"];

/** Conditions about the whole object, which Ready=True does not override. */
const overall = /^(Available|Healthy|Synced|Reconciled|Degraded|Failed|Error)$/;
/** False is no failure for these types: work ends, and a scaler idles. */
const mayBeFalse = /^(running|active|serving)$/;
const notApplicable = /disabled|not(required|needed|applicable|configured|enabled)|skipped/i;

export function allConditionsOf(object: ObjectHead): Condition[] {
  const nested = parts.flatMap((part) => fieldAt(object, "status", part) ?? []);
  return [...conditionsOf(object), ...nested.flatMap(conditionsIn)];
}

export function isOutdated({ observedGeneration }: Condition, object: ObjectHead): boolean {
  return (
    !!observedGeneration && observedGeneration < (numberAt(object, "metadata", "generation") ?? 0)
  );
}

export function describe({ type, status, reason, message }: Condition): string {
  return [`${type} is ${status}`, reason, message].filter(Boolean).join(": ");
}

/** A Health for each meaningful condition. With `isReady`, only `overall` failures count. */
export function healthByConditions(conditions: readonly Condition[], isReady: boolean): Health[] {
  const successes = conditions.filter(
    (it) => it.status === "True" && meaningOf(it.type) === "success",
  );
  // Some APIs append to the list and never reset an entry, so a later success ends a failure.
  const isPast = ({ status, lastTransitionTime }: Condition): boolean =>
    status === "True" &&
    successes.some(
      (it) =>
        /^(Ready|Succeeded|Completed?)$/.test(it.type) &&
        Date.parse(it.lastTransitionTime ?? "") > Date.parse(lastTransitionTime ?? ""),
    );
  return conditions.flatMap((condition) => {
    if (isUnhealthy(condition)) {
      const counts = (!isReady || overall.test(condition.type)) && !isPast(condition);
      return counts ? inProgress(describe(condition)) : [];
    }
    return successes.includes(condition) ? current(`${condition.type} is True`) : [];
  });
}

/** Whether a condition says that something went wrong, and not only that it is not ready. */
export function isFailure({ type, status, reason = "" }: Condition): boolean {
  if (meaningOf(type) === "failure") return status === "True";
  return status === "False" && /fail|error/i.test(reason) && meaningOf(reason) === "failure";
}

function isUnhealthy({ type, status, reason = "", message }: Condition): boolean {
  const because = meaningOf(reason);
  switch (meaningOf(type)) {
    case "failure":
      // Some APIs list a condition, with no status, only while it holds.
      return status === "True" || (status === "Unknown" && !reason && !!message);
    case "underWay":
      // As on a Deployment, Progressing stays True after a rollout, and only its reason tells.
      if (status === "True") return because !== "success";
      return (
        because === "failure" ||
        (status === "Unknown" && type === "Progressing" && because !== "success")
      );
    case "success":
      if (status === "True") return /fail|error$/i.test(reason) && because === "failure";
      if (mayBeFalse.test(wordsOf(type).at(-1) ?? ""))
        return because === "failure" && !/active/i.test(reason);
      return !notApplicable.test(reason);
    default:
      return isFailure({ type, status, reason });
  }
}
