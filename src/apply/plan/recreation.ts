// Plans to delete and create an object whose update changes an immutable field.
import type { Service } from "kubernetes-types/core/v1.js";
import { ApiError } from "../../client/api-error.js";
import {
  defaultPriorityClass,
  exceededQuota,
  isDeniedByAdmission,
} from "../../client/server-messages.js";
import type { Problem } from "../../objects/advice.js";
import type { KeelsonError } from "../../objects/errors.js";
import { fieldAt, withField, type FieldPath } from "../../objects/field-path.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import { isFleet, isManifest, isPvc, isService } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { DataGuards } from "../delete/data-guards.js";
import { wouldGoWithIt } from "../delete/dependents.js";
import { OwnerGraph } from "../delete/owner-graph.js";
import { isRunningJob } from "../delete/running-jobs.js";
import { deletesItsSets } from "../delete/set-owners.js";
import type { Desired } from "../input/desired.js";
import { otherOwnersOf } from "../managed-fields/field-owners.js";
import { describeFields, startsWith, type FieldKeys } from "../managed-fields/field-sets.js";
import { replicasPath } from "../managed-fields/left-to-others.js";
import { localApply } from "../managed-fields/local-apply.js";
import { asRefusal, toRefusal } from "../refusals.js";
import type { Run } from "../run.js";
import type { ApplyStep, StepContext } from "./apply-step.js";
import { keysOfOthers, lossOfValues } from "./destructive-updates.js";

/** Whether the kind's own validation refused the object, and not a policy or a webhook. */
export function failsValidation(refusal: KeelsonError): refusal is ApiError {
  return (
    refusal instanceof ApiError && refusal.status === 422 && !isDeniedByAdmission(refusal.message)
  );
}

export interface InvalidUpdate {
  refusal: KeelsonError;
  desired: Desired;
  live: KubeObject;
  /** `live`, with its `managedFields` migrated. */
  migrated: KubeObject;
  ignored: readonly FieldPath[];
  /** The fields that left the input, which the server's refusal may not name. */
  removed?: readonly FieldKeys[];
}

/** The server's message does not tell an immutable field from an invalid one; a dry-run create does. */
export async function planRecreation(
  context: StepContext,
  update: InvalidUpdate,
): Promise<ApplyStep> {
  const { run } = context;
  const { refusal, desired, live, ignored, removed = [] } = update;
  const step: ApplyStep = { desired, live, action: "configured", refusal: toRefusal(refusal) };
  const invalid = await refusalOfCreate(run, desired.object, live);
  if (invalid) return failsValidation(invalid) ? { ...step, refusal: toRefusal(invalid) } : step;

  const problem = await whyNotRecreate(context, update);
  if (problem) {
    const left = removed.length > 0 ? ` (${describeFields(removed)} left the input)` : "";
    const cause = refusal.message + otherManagersNote(refusal, live, run.owner.field) + left;
    return { ...step, ...problem, message: `${cause}; ${problem.message}` };
  }

  const replicas = ignored.some((it) => startsWith(replicasPath, it))
    ? fieldAt(live, ...replicasPath)
    : undefined;
  const replacement =
    replicas === undefined ? desired.object : withField(desired.object, replicasPath, replicas);
  const preview = localApply(live, replacement, run.owner.field);
  const recreation: ApplyStep = { desired, live, action: "recreated", preview, replacement };
  if (!(await isRunningJob(run, live))) return recreation;
  const awaits = "the running Job of that name to finish";
  const deferral = { awaits, by: [], retryUntilTimeout: true };
  const message = "it is still running; let it finish, or delete it by hand";
  return { ...recreation, reason: "Running", message, retryable: true, deferral };
}

async function whyNotRecreate(
  { run, policy: { recreate, deleteData }, relations }: StepContext,
  { desired, live, migrated }: InvalidUpdate,
): Promise<Problem | undefined> {
  if (!recreate && !desired.recreate) {
    const advice = { option: "recreate", effect: "deletes and creates it" } as const;
    return { reason: "Immutable", message: "this cannot change in place", advice };
  }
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
  const user = isPvc(live) && (await relations.stillMounting(refOf(live)));
  if (user) {
    const message = `it cannot be recreated while ${subjectOf(refOf(user))} mounts it; scale its workload to zero, or delete its Job`;
    return { reason: "InUse", message };
  }
  const dependents = await relations.dependentsOf(live);
  if (dependents.length > 0)
    return { reason: "InUse", message: `it cannot be recreated, as ${wouldGoWithIt(dependents)}` };
  if (deleteData) return undefined;
  const lost = keysOfOthers(migrated, desired.object, run.owner.field).join(", ");
  if (!lost) return lossOfValues(desired, live, desired.object, relations);
  const message = `recreating it would lose ${lost}, which others have filled in; put that in the input`;
  return { reason: "Data", message, advice };
}

/** Why the object could not be created once `live` is gone. */
async function refusalOfCreate(
  run: Run,
  object: KubeObject,
  live: KubeObject,
): Promise<KeelsonError | undefined> {
  const refusal = await dryRunReplacement(run, object, live).then(() => undefined, asRefusal);
  // Each of these comes after validation, and is only a collision with the live object.
  const collides =
    refusal?.code === "Conflict" ||
    exceededQuota(refusal?.message ?? "") ||
    defaultPriorityClass(refusal?.message ?? "") === live.metadata.name;
  return collides ? undefined : refusal;
}

export function dryRunReplacement(
  { client, owner, signal }: Run,
  object: KubeObject,
  live: KubeObject,
): Promise<KubeObject> {
  const options = { dryRun: true, fieldManager: owner.field, signal };
  return client.create(isService(object) ? withoutOwnPorts(object, live) : object, options);
}

/** A node port in use is reported before validation, and would hide other errors. */
function withoutOwnPorts(object: KubeObject, live: KubeObject): KubeObject {
  const held = nodePortsOf(live);
  const indexes = Object.keys(fieldAt(object, "spec", "ports") ?? []);
  return [["spec", "healthCheckNodePort"], ...indexes.map((i) => ["spec", "ports", i, "nodePort"])]
    .filter((path) => held.includes(fieldAt(object, ...path) ?? 0))
    .reduce((rest, path) => withField(rest, path, undefined), object);
}

export function nodePortsOf(service: KubeObject): number[] {
  const { ports = [], healthCheckNodePort } = fieldAt<Service["spec"]>(service, "spec") ?? {};
  return [...ports.map(({ nodePort }) => nodePort), healthCheckNodePort].flatMap(
    (port) => port || [],
  );
}

/** Another manager's field, which an apply leaves in place, may be what makes the result invalid. */
function otherManagersNote(refusal: KeelsonError, live: KubeObject, us: string): string {
  const causes = refusal instanceof ApiError ? refusal.causes : [];
  const notes = causes.flatMap(({ field = "" }) => {
    const path = field.split(".").slice(0, 2);
    const managers = path.length === 2 ? otherOwnersOf(live, path, us) : [];
    return managers.map(
      (manager) => ` (the manager "${manager}" owns fields in ${path.join(".")})`,
    );
  });
  return [...new Set(notes)].join("");
}
