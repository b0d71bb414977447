import type { Service } from "kubernetes-types/core/v1.js";
import { ApiError } from "../../client/api-error.js";
import {
  defaultPriorityClass,
  exceededQuota,
  isDeniedByAdmission,
} from "../../client/server-messages.js";
import type { KeelsonError } from "../../objects/errors.js";
import { fieldAt, withField, type FieldPath } from "../../objects/field-path.js";
import { isFleet, isManifest, isService } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { DataGuards } from "../delete/data-guards.js";
import { wouldGoWithIt } from "../delete/dependents.js";
import { OwnerGraph } from "../delete/owner-graph.js";
import { isRunningJob } from "../delete/running-jobs.js";
import { deletesItsSets } from "../delete/set-owners.js";
import type { Desired } from "../input/desired.js";
import { describeFields, startsWith, type FieldKeys } from "../managed-fields/field-sets.js";
import { replicasPath } from "../managed-fields/left-to-others.js";
import { localApply } from "../managed-fields/local-merge.js";
import { othersBeneath } from "../managed-fields/managers.js";
import type { ChangePolicy } from "../options.js";
import { asRefusal } from "../problems.js";
import type { Run } from "../run.js";
import type { ApplyStep } from "./apply-step.js";
import type { Relations } from "./relations.js";
import { keysOfOthers, whyValuesMustStay } from "./wiped-values.js";

/** Whether the object's own validation refused it, as opposed to a policy or a webhook. */
export function failsValidation(refusal: KeelsonError): refusal is ApiError {
  return (
    refusal instanceof ApiError && refusal.status === 422 && !isDeniedByAdmission(refusal.message)
  );
}

interface InvalidUpdate {
  desired: Desired;
  live: KubeObject;
  /** `live`, with the fields that adoption makes ours. */
  migrated: KubeObject;
  /** The fields that are left to others. */
  ignored: readonly FieldPath[];
  /** The fields that left the input, which the server's refusal may not name. */
  removed?: readonly FieldKeys[];
}

/**
 * Decides an update that cannot be made in place. The server's words do not tell an immutable field from
 * an invalid one; whether the same object could be created afresh does.
 */
export async function planRecreation(
  { run, policy, relations }: { run: Run; policy: ChangePolicy; relations: Relations },
  { desired, live, migrated, ignored, removed = [] }: InvalidUpdate,
  refusal: KeelsonError,
): Promise<ApplyStep> {
  const step: ApplyStep = { desired, live, action: "configured", refusal };
  const invalid = await refusalOfFresh(run, desired.object, live);
  if (invalid) return failsValidation(invalid) ? { ...step, refusal: invalid } : step;

  const left = removed.length > 0 ? ` (${describeFields(removed)} left the input)` : "";
  const failed = (reason: string, advice: string): ApplyStep => ({
    ...step,
    reason,
    message: `${refusal.message}${sharers(refusal, live, run.owner.field)}${left}; ${advice}`,
  });
  if (!policy.recreate && !desired.recreate) {
    return failed("Immutable", "this cannot change in place: --recreate deletes and creates it");
  }
  const objection = await new DataGuards(new OwnerGraph(run)).objection(live, policy.deleteData);
  if (objection) {
    const verdict = policy.deleteData
      ? "it cannot be recreated"
      : "recreating it needs --delete-data";
    return failed(objection.reason, `${verdict}, as ${objection.message}`);
  }
  if ((isManifest(live) || isFleet(live)) && deletesItsSets(live) && !policy.deleteData) {
    const advice =
      "recreating it would delete its objects; suspend it first, or pass --delete-data";
    return failed("OwnsData", advice);
  }
  const dependents = await relations.dependentsOf(live);
  if (dependents.length > 0)
    return failed("InUse", `it cannot be recreated, as ${wouldGoWithIt(dependents)}`);
  if (!policy.deleteData) {
    const lost = keysOfOthers(migrated, desired.object, run.owner.field).join(", ");
    const wipe = lost
      ? `recreating it would lose ${lost}, which others have filled in; put that in the input, or pass --delete-data`
      : await whyValuesMustStay(desired, live, desired.object, relations);
    if (wipe) return failed("Data", wipe);
  }

  const replicas = ignored.some((it) => startsWith(replicasPath, it))
    ? fieldAt(live, ...replicasPath)
    : undefined;
  const replacement =
    replicas === undefined ? desired.object : withField(desired.object, replicasPath, replicas);
  const preview = localApply(live, replacement, run.owner.field);
  const recreation: ApplyStep = { desired, live, action: "recreated", preview, replacement };
  if (!(await isRunningJob(run, live))) return recreation;
  const deferral = { awaits: "the running Job of that name to finish", by: [], retryUntilTimeout: true };
  const message = "it is still running; let it finish, or delete it by hand";
  return { ...recreation, reason: "Running", message, deferral };
}

/** Why the object could not be created once `live` is gone; undefined when it is proved valid. */
async function refusalOfFresh(
  { client, owner, signal }: Run,
  object: KubeObject,
  live: KubeObject,
): Promise<KeelsonError | undefined> {
  const refusal = await client
    .create(withoutOwnPorts(object, live), { dryRun: true, fieldManager: owner.field, signal })
    .then(() => undefined, asRefusal);
  // Each of these comes after validation, and is only a collision with the object's old self.
  const collides =
    refusal?.code === "Conflict" ||
    exceededQuota(refusal?.message ?? "") ||
    defaultPriorityClass(refusal?.message ?? "") === live.metadata.name;
  return collides ? undefined : refusal;
}

/** A taken node port is reported before validation, so it would hide what else is wrong. */
export function withoutOwnPorts(object: KubeObject, live: KubeObject): KubeObject {
  if (!isService(object)) return object;
  const held = nodePortsOf(live);
  const paths = [
    ["spec", "healthCheckNodePort"],
    ...Object.keys(fieldAt(object, "spec", "ports") ?? []).map((i) => [
      "spec",
      "ports",
      i,
      "nodePort",
    ]),
  ];
  return paths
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
function sharers(refusal: KeelsonError, live: KubeObject, us: string): string {
  const causes = refusal instanceof ApiError ? refusal.causes : [];
  const notes = causes.flatMap(({ field = "" }) => {
    const path = field.split(".").slice(0, 2);
    const managers = path.length === 2 ? othersBeneath(live, path, us) : [];
    return managers.map(
      (manager) => ` (the manager "${manager}" owns fields in ${path.join(".")})`,
    );
  });
  return [...new Set(notes)].join("");
}
