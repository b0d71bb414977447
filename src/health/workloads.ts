import { fieldAt } from "../objects/field-path.js";
import type { Health } from "../objects/health.js";
import type { ObjectHead } from "../objects/kube-object.js";
import { conditionOf, explain, numberAt, textAt, trueCondition } from "./conditions.js";
import { crashLoops, podTrouble, unschedulable } from "./pod-trouble.js";
import { current, failed, inProgress } from "./verdicts.js";

/** How long, in milliseconds from its creation, a Pod may be unschedulable before it has failed. */
export const unschedulableGrace = 15_000;

/** The value of `progressDeadlineSeconds` that turns the Progressing condition off. */
const noDeadline = 2 ** 31 - 1;

const wanted = (object: ObjectHead): number => numberAt(object, "spec", "replicas") ?? 1;
const count = (object: ObjectHead, name: string): number => numberAt(object, "status", name) ?? 0;

function short(object: ObjectHead, counter: string, of: number, what: string): Health | undefined {
  const have = count(object, counter);
  return have < of ? inProgress(`${have} of ${of} ${what}`) : undefined;
}

function surplus(object: ObjectHead): Health | undefined {
  const extra = count(object, "replicas") - wanted(object);
  if (extra <= 0) return undefined;
  return inProgress(`${extra} old ${extra === 1 ? "replica" : "replicas"} still to stop`);
}

function allReady(object: ObjectHead): Health {
  return current(`${count(object, "readyReplicas")} of ${wanted(object)} replicas ready`);
}

export function deployment(object: ObjectHead): Health {
  const progressing = conditionOf(object, "Progressing");
  if (progressing?.reason === "ProgressDeadlineExceeded") return failed(explain(progressing));

  const replicas = wanted(object);
  const lagging =
    short(object, "replicas", replicas, "replicas created") ??
    short(object, "updatedReplicas", replicas, "replicas updated") ??
    short(object, "readyReplicas", replicas, "replicas ready") ??
    surplus(object) ??
    short(object, "availableReplicas", count(object, "updatedReplicas"), "replicas available");
  if (lagging) {
    // A quota or an admission policy that refuses the Pods shows only here.
    const refusal = trueCondition(object, "ReplicaFailure");
    return refusal ? inProgress(`${lagging.message}: ${explain(refusal)}`) : lagging;
  }

  const deadline = numberAt(object, "spec", "progressDeadlineSeconds") ?? noDeadline;
  const done = progressing?.status === "True" && progressing.reason === "NewReplicaSetAvailable";
  if (!done && deadline !== noDeadline) return inProgress("the rollout has not finished");
  return trueCondition(object, "Available") ? allReady(object) : inProgress("not yet available");
}

export function statefulSet(object: ObjectHead): Health {
  if (textAt(object, "spec", "updateStrategy", "type") === "OnDelete") {
    return current("its Pods are updated only when deleted");
  }
  const replicas = wanted(object);
  const lagging =
    short(object, "readyReplicas", replicas, "replicas ready") ??
    short(object, "replicas", replicas, "replicas created") ??
    surplus(object);
  if (lagging) return lagging;

  const partition = numberAt(object, "spec", "updateStrategy", "rollingUpdate", "partition");
  if (partition !== undefined) {
    const updating = short(object, "updatedReplicas", replicas - partition, "replicas updated");
    return updating ?? allReady(object);
  }
  if (textAt(object, "status", "currentRevision") !== textAt(object, "status", "updateRevision")) {
    return inProgress(`${count(object, "updatedReplicas")} of ${replicas} replicas updated`);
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
    short(object, "updatedNumberScheduled", desired, "Pods updated") ??
    short(object, "numberReady", desired, "Pods ready") ??
    short(object, "numberAvailable", desired, "Pods available") ??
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

  const trouble = podTrouble(object);
  const age = Date.now() - Date.parse(textAt(object, "metadata", "creationTimestamp") ?? "");
  const hopeless =
    phase === "Failed" ||
    (phase === "Running" && crashLoops(object)) ||
    (phase === "Pending" && unschedulable(object) && age > unschedulableGrace);
  if (hopeless) return failed(trouble ?? "the Pod failed");
  return inProgress(trouble ?? (phase === "Running" ? "running, not ready" : "not yet running"));
}

/** A running Job is not healthy yet: what follows a migration must wait for its end. */
export function job(object: ObjectHead): Health {
  if (trueCondition(object, "Complete")) return current("completed");
  const failure = trueCondition(object, "Failed");
  if (failure) return failed(explain(failure));
  if (fieldAt(object, "spec", "suspend") === true || trueCondition(object, "Suspended")) {
    return current("suspended");
  }
  const completions = numberAt(object, "spec", "completions") ?? 1;
  const tally = `${count(object, "active")} running, ${count(object, "failed")} failed`;
  return inProgress(`${count(object, "succeeded")} of ${completions} Pods completed, ${tally}`);
}
