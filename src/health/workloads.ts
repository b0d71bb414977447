// Health rules for Pods and the built-in workload kinds.
import { fieldAt } from "../objects/field-path.js";
import type { Health } from "../objects/health.js";
import type { ObjectHead } from "../objects/kube-object.js";
import { count } from "../objects/phrases.js";
import {
  conditionOf,
  entriesAt,
  explain,
  lastWriteOf,
  numberAt,
  textAt,
  timeAt,
  trueCondition,
} from "./conditions.js";
import { isSuspended } from "./inactive.js";
import { crashLoops, hasUnusableImage, unschedulable, whyNotReady } from "./pod-problems.js";
import { current, existsOnly, failed, inProgress, type HealthContext } from "./results.js";

/** How long, in milliseconds from its creation, a Pod may be unschedulable before it has failed. */
export const unschedulableGrace = 15_000;

/** The value of `progressDeadlineSeconds` that turns the Progressing condition off. */
const noDeadline = 2 ** 31 - 1;

const wanted = (object: ObjectHead): number => numberAt(object, "spec", "replicas") ?? 1;
const statusCount = (object: ObjectHead, name: string): number =>
  numberAt(object, "status", name) ?? 0;

function short(object: ObjectHead, counter: string, of: number, what: string): Health | undefined {
  const have = statusCount(object, counter);
  return have < of ? inProgress(`${have} of ${of} ${what}`) : undefined;
}

function surplus(object: ObjectHead): Health | undefined {
  const extra = statusCount(object, "replicas") - wanted(object);
  if (extra <= 0) return undefined;
  return inProgress(`${count(extra, "old replica")} still to stop`);
}

function allReady(object: ObjectHead): Health {
  return current(`${statusCount(object, "readyReplicas")} of ${wanted(object)} replicas ready`);
}

/** With `OnDelete` no rollout follows a change, so there is none to wait for. */
function updatedOnDelete(object: ObjectHead, counter: string, of: number): Health | undefined {
  if (textAt(object, "spec", "updateStrategy", "type") !== "OnDelete") return undefined;
  const old = of - statusCount(object, counter);
  const rest = old > 0 ? `; ${old} will be updated only when deleted (OnDelete)` : "";
  return current(`${of} of ${of} Pods ready${rest}`);
}

/**
 * ProgressDeadlineExceeded stays until a rollout progresses. A later write, such as a rollback or a
 * missing Secret's creation, starts a new deadline.
 */
function hasNewDeadline(object: ObjectHead, deadline: number, lastWrite = 0): boolean {
  const written = Math.max(lastWriteOf(object), lastWrite);
  const condition = entriesAt(object, "status", "conditions").find(
    (it) => it.type === "Progressing",
  );
  return (
    written > timeAt(object, "metadata", "creationTimestamp") &&
    timeAt(condition, "lastUpdateTime") <= written &&
    Date.now() < written + (deadline + 1) * 1000
  );
}

/** A paused Deployment scales its ReplicaSets, but makes no new one. */
function isHeldByPause(object: ObjectHead): boolean {
  if (fieldAt(object, "spec", "paused") !== true) return false;
  if (numberAt(object, "status", "observedGeneration") === undefined) return false;
  const revision = textAt(object, "metadata", "annotations", "deployment.kubernetes.io/revision");
  const replicas = statusCount(object, "replicas");
  return (
    statusCount(object, "updatedReplicas") < replicas || (!revision && replicas < wanted(object))
  );
}

export function deployment(object: ObjectHead, { lastWrite }: HealthContext): Health {
  const progressing = conditionOf(object, "Progressing");
  const deadline = numberAt(object, "spec", "progressDeadlineSeconds") ?? noDeadline;
  const isOverdue = progressing?.reason === "ProgressDeadlineExceeded";
  if (isOverdue && !hasNewDeadline(object, deadline, lastWrite))
    return failed(explain(progressing));
  if (isHeldByPause(object)) {
    return failed("it is paused, so its template is not rolled out; run kubectl rollout resume");
  }

  const replicas = wanted(object);
  const lagging =
    short(object, "replicas", replicas, "replicas created") ??
    short(object, "updatedReplicas", replicas, "replicas updated") ??
    short(object, "readyReplicas", replicas, "replicas ready") ??
    surplus(object) ??
    short(
      object,
      "availableReplicas",
      statusCount(object, "updatedReplicas"),
      "replicas available",
    );
  if (lagging) {
    // A quota or an admission policy that refuses the Pods shows only here.
    const refusal = trueCondition(object, "ReplicaFailure");
    return refusal ? inProgress(`${lagging.message}: ${explain(refusal)}`) : lagging;
  }

  const done =
    fieldAt(object, "spec", "paused") === true ||
    (progressing?.status === "True" && progressing.reason === "NewReplicaSetAvailable");
  if (!done && deadline !== noDeadline) return inProgress("the rollout has not finished");
  return trueCondition(object, "Available") ? allReady(object) : inProgress("not yet available");
}

export function statefulSet(object: ObjectHead): Health {
  const replicas = wanted(object);
  const available = numberAt(object, "spec", "minReadySeconds") ? replicas : 0;
  const settled =
    short(object, "readyReplicas", replicas, "replicas ready") ??
    short(object, "availableReplicas", available, "replicas available") ??
    updatedOnDelete(object, "updatedReplicas", replicas) ??
    short(object, "replicas", replicas, "replicas created") ??
    surplus(object);
  if (settled) return settled;

  const partition = numberAt(object, "spec", "updateStrategy", "rollingUpdate", "partition");
  if (partition !== undefined) {
    const updating = short(object, "updatedReplicas", replicas - partition, "replicas updated");
    const old = replicas - statusCount(object, "updatedReplicas");
    const rest =
      partition > 0 && old > 0 ? `; its partition keeps ${old} on an earlier revision` : "";
    return updating ?? current(allReady(object).message + rest);
  }
  if (textAt(object, "status", "currentRevision") !== textAt(object, "status", "updateRevision")) {
    return inProgress(`${statusCount(object, "updatedReplicas")} of ${replicas} replicas updated`);
  }
  return short(object, "currentReplicas", replicas, "replicas current") ?? allReady(object);
}

export function daemonSet(object: ObjectHead): Health {
  const desired = numberAt(object, "status", "desiredNumberScheduled");
  if (desired === undefined || numberAt(object, "status", "observedGeneration") === undefined) {
    return inProgress("its controller has not seen it yet");
  }
  return (
    short(object, "currentNumberScheduled", desired, "Pods scheduled") ??
    short(object, "numberReady", desired, "Pods ready") ??
    short(object, "numberAvailable", desired, "Pods available") ??
    updatedOnDelete(object, "updatedNumberScheduled", desired) ??
    short(object, "updatedNumberScheduled", desired, "Pods updated") ??
    current(`${desired} of ${desired} Pods ready`)
  );
}

export function replicaSet(object: ObjectHead): Health {
  const refusal = trueCondition(object, "ReplicaFailure");
  if (refusal) return inProgress(explain(refusal));
  const replicas = wanted(object);
  return (
    short(object, "readyReplicas", replicas, "replicas ready") ??
    short(object, "availableReplicas", replicas, "replicas available") ??
    short(object, "fullyLabeledReplicas", replicas, "replicas labelled") ??
    surplus(object) ??
    allReady(object)
  );
}

export function pod(object: ObjectHead): Health {
  const phase = textAt(object, "status", "phase");
  if (phase === "Succeeded") return current("completed");
  if (phase === "Running" && trueCondition(object, "Ready")) return current("ready");

  const problem = whyNotReady(object);
  const age = Date.now() - timeAt(object, "metadata", "creationTimestamp");
  const hasFailed =
    phase === "Failed" ||
    (phase === "Running" && crashLoops(object, "containerStatuses")) ||
    crashLoops(object, "initContainerStatuses") ||
    hasUnusableImage(object, fieldAt(object, "spec")) ||
    (phase === "Pending" && unschedulable(object) && age > unschedulableGrace);
  if (hasFailed) return failed(problem ?? "the Pod failed");
  return inProgress(problem ?? (phase === "Running" ? "running, not ready" : "not yet running"));
}

/** A running Job is not healthy yet: what follows a migration must wait for its end. */
export function job(object: ObjectHead): Health | undefined {
  if (trueCondition(object, "Complete")) return current("completed");
  const failure = trueCondition(object, "Failed");
  if (failure) return failed(explain(failure));
  if (isSuspended(object)) return undefined;
  const completions = numberAt(object, "spec", "completions") ?? 1;
  const tally = `${statusCount(object, "active")} running, ${statusCount(object, "failed")} failed`;
  return inProgress(
    `${statusCount(object, "succeeded")} of ${completions} Pods completed, ${tally}`,
  );
}

export function cronJob(object: ObjectHead): Health | undefined {
  return isSuspended(object) ? existsOnly("it is suspended") : undefined;
}
