// Plans to delete and create an object whose update changes an immutable field.
import { isDeepStrictEqual } from "node:util";
import { ApiError } from "../../client/api-error.js";
import type { Problem } from "../../objects/advice.js";
import type { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf, subjectOf } from "../../objects/identity.js";
import { isBinding, isFleet, isManifest, isPvc } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { binds, review, userOf } from "../delete/access.js";
import { DataGuards } from "../delete/data-guards.js";
import { wouldGoWithIt } from "../delete/dependents.js";
import { OwnerGraph } from "../delete/owner-graph.js";
import { isRunningJob } from "../delete/running-jobs.js";
import { deletesItsSets } from "../delete/set-owners.js";
import type { Desired } from "../input/desired.js";
import { leavesReplicas, replicasPath } from "../managed-fields/left-to-others.js";
import { localApply } from "../managed-fields/local-apply.js";
import { failsValidation, toRefusal } from "../refusals.js";
import type { Run } from "../run.js";
import {
  objectToCreate,
  type ApplyStep,
  type CarriedField,
  type StepContext,
} from "./apply-step.js";
import { keysOfOthers, lossOfValues } from "./destructive-updates.js";
import { refusalOfCreate } from "./dry-run-create.js";
import { causeOf, effectOf, problemOfUpdate, type InvalidUpdate } from "./recreation-advice.js";

/** The server's message does not tell an immutable field from an invalid one; a dry-run create does. */
export async function planRecreation(
  context: StepContext,
  desired: Desired,
  update: InvalidUpdate,
): Promise<ApplyStep> {
  const { run, policy } = context;
  const { refusal, live } = update;
  const step: ApplyStep = { desired, live, action: "configured", refusal: toRefusal(refusal) };
  if (concernsStatus(refusal)) return step;
  let carried = carriedFields(update.desired, live);
  let invalid = await refusalOfCreate(run, objectToCreate({ desired, carried }), live);
  // An ignored field may be the very one that does not fit the new object.
  if (invalid && failsValidation(invalid) && carried.some(({ path }) => path !== replicasPath)) {
    carried = carried.filter(({ path }) => path === replicasPath);
    invalid = await refusalOfCreate(run, objectToCreate({ desired, carried }), live);
  }
  if (invalid && failsValidation(invalid)) return { ...step, refusal: toRefusal(invalid) };
  if (invalid)
    return {
      ...step,
      message: `${refusal.message}; nor could it be created again: ${invalid.message}`,
    };

  const replacement = objectToCreate({ desired, carried });
  const preview = localApply(live, replacement, run.owner.field);
  const objection = await objectionTo(context, update, replacement);
  const isAllowed = policy.recreate || desired.recreate;
  const problem = isAllowed
    ? objection
    : await problemOfUpdate(run, update, replacement, objection);
  if (problem) {
    const message = [causeOf(update, preview), problem.message].filter(Boolean).join("; ");
    return { ...step, ...problem, message };
  }

  const message = effectOf(live, replacement);
  const recreation: ApplyStep = { desired, live, action: "recreated", preview, carried, message };
  if (!(await isRunningJob(run, live))) return recreation;
  const awaits = "the running Job of that name to finish";
  const deferral = { awaits, by: [], retryUntilTimeout: true };
  const running = "it is still running; let it finish, or delete it by hand";
  return { ...recreation, reason: "Running", message: running, retryable: true, deferral };
}

/** A CRD must keep the versions that its instances are stored at, and recreating it deletes those. */
function concernsStatus(refusal: KeelsonError): boolean {
  return (
    refusal instanceof ApiError && refusal.causes.some((it) => it.field?.startsWith("status."))
  );
}

/** The live values of the fields that are left to others. */
export function carriedFields(desired: Desired, live: KubeObject): CarriedField[] {
  const others = desired.ignore.filter((path) => !isDeepStrictEqual(path, replicasPath));
  return [...others, ...(leavesReplicas(desired) ? [replicasPath] : [])]
    .map((path) => ({ path, value: fieldAt(live, ...path) }))
    .filter(({ value }) => value !== undefined);
}

/** Why the object may not be recreated, though it would be valid. */
async function objectionTo(
  { run, policy: { deleteData }, relations }: StepContext,
  { desired, live, migrated }: InvalidUpdate,
  replacement: KubeObject,
): Promise<Problem | undefined> {
  const advice = deleteData ? undefined : ({ option: "deleteData" } as const);
  const data = await new DataGuards(new OwnerGraph(run)).objection(live, deleteData);
  if (data) {
    const message = `it cannot be recreated, as ${data.message}`;
    const anyway = advice && { ...advice, condition: "to recreate it anyway" };
    return { ...data, message, advice: anyway };
  }
  if (advice && (isManifest(live) || isFleet(live)) && deletesItsSets(live)) {
    const message = "recreating it would delete its objects; suspend it first";
    return { reason: "OwnsData", message, advice };
  }
  if (isBinding(live) && (await bindsOwnUser(run, live)))
    return {
      reason: "Lockout",
      message: "it cannot be recreated, as it gives this run's user rights",
    };
  const user = isPvc(live) && (await relations.stillMounting(refOf(live)));
  if (user) {
    const message = `it cannot be recreated while ${subjectOf(refOf(user))} mounts it; scale its workload to zero, or delete its Job`;
    return { reason: "InUse", message };
  }
  const dependents = await relations.dependentsOf(live);
  if (dependents.length > 0)
    return { reason: "InUse", message: `it cannot be recreated, as ${wouldGoWithIt(dependents)}` };
  if (deleteData) return undefined;
  const lost = keysOfOthers(migrated, replacement, run.owner.field).join(", ");
  if (!lost) return lossOfValues(desired, live, replacement, relations);
  const message = `recreating it would lose ${lost}, which others have filled in; put that in the input`;
  return { reason: "Data", message, advice };
}

/** Without the binding, its user might no longer be allowed to create it. */
async function bindsOwnUser(run: Run, binding: KubeObject): Promise<boolean> {
  if (!binds(binding, await userOf(run))) return false;
  const { allowed, grant } =
    (await review(run, {
      verb: "*",
      group: "*",
      resource: "*",
      namespace: binding.metadata.namespace,
    })) ?? {};
  return !allowed || (!!grant && idOf(grant.binding) === idOf(refOf(binding)));
}
