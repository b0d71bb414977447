// The table of health rules by built-in kind, and the rules for kinds other than workloads.
import { fieldAt, leavesOf } from "../objects/field-path.js";
import type { Health } from "../objects/health.js";
import { isCustom } from "../objects/kinds.js";
import type { ObjectHead } from "../objects/kube-object.js";
import {
  conditionOf,
  conditionsOf,
  explain,
  groupKindOfLive,
  textAt,
  trueCondition,
} from "./conditions.js";
import { healthOfCustomResource } from "./custom/custom-resource.js";
import { externalAddressOf, isLoadBalancer, whyInactive } from "./inactive.js";
import { readyCondition, reconcilingOrStalled, staleStatus, terminating } from "./lifecycle.js";
import { current, existsOnly, failed, inProgress, type HealthContext } from "./results.js";
import { cronJob, daemonSet, deployment, job, pod, replicaSet, statefulSet } from "./workloads.js";

/** Returns undefined if the object shows nothing beyond its existence. */
type Rule = (object: ObjectHead, context: HealthContext) => Health | undefined;

const rules = new Map<string, Rule>([
  ["Deployment.apps", deployment],
  ["StatefulSet.apps", statefulSet],
  ["DaemonSet.apps", daemonSet],
  ["ReplicaSet.apps", replicaSet],
  ["ReplicationController", replicaSet],
  ["Pod", pod],
  ["Job.batch", job],
  ["CronJob.batch", cronJob],
  ["PodDisruptionBudget.policy", disruptionBudget],
  ["VolumeAttachment.storage.k8s.io", volumeAttachment],
  ["StorageVersionMigration.storagemigration.k8s.io", migration],
  ["PersistentVolumeClaim", pvc],
  ["PersistentVolume", volume],
  ["Service", service],
  ["Ingress.networking.k8s.io", externalAddress],
  ["HorizontalPodAutoscaler.autoscaling", autoscaler],
  ["CustomResourceDefinition.apiextensions.k8s.io", crd],
  ["APIService.apiregistration.k8s.io", apiService],
  ["CertificateSigningRequest.certificates.k8s.io", signingRequest],
  ["FlowSchema.flowcontrol.apiserver.k8s.io", flowSchema],
]);

/**
 * A live object's health by the built-in rules. An object that reports nothing, such as a
 * ConfigMap, is `Current`. Never throws, whatever the object's status holds.
 */
export function healthOf(object: ObjectHead): Health {
  return healthInContext(object);
}

export function healthInContext(object: ObjectHead, context: HealthContext = {}): Health {
  const deleting = terminating(object);
  if (deleting) return deleting;
  if (isCustom({ apiVersion: textAt(object, "apiVersion") ?? "" })) {
    return healthOfCustomResource(object, context.definition);
  }
  const rule = rules.get(groupKindOfLive(object)) ?? readyCondition;
  const health =
    staleStatus(object) ??
    reconcilingOrStalled(conditionsOf(object)) ??
    rule(object, context) ??
    current("exists");
  const inactive = health.status === "Current" && whyInactive(object);
  return inactive ? existsOnly(inactive) : health;
}

/** FileSystemResizePending is not awaited: it can last until a Pod next mounts the volume. */
function pvc(object: ObjectHead): Health {
  const phase = textAt(object, "status", "phase") ?? "Pending";
  if (phase !== "Bound") return inProgress(`${phase}, not bound to a volume`);
  const refusal = leavesOf(fieldAt(object, "status", "allocatedResourceStatuses")).find(
    (state) => typeof state === "string" && state.endsWith("Infeasible"),
  );
  if (typeof refusal === "string") return failed(`its volume cannot be expanded: ${refusal}`);
  const resizing =
    trueCondition(object, "ControllerResizeError") ??
    trueCondition(object, "NodeResizeError") ??
    (trueCondition(object, "FileSystemResizePending")
      ? undefined
      : trueCondition(object, "Resizing"));
  return resizing ? inProgress(explain(resizing)) : current("bound");
}

function volume(object: ObjectHead): Health | undefined {
  if (textAt(object, "status", "phase") !== "Failed") return undefined;
  return failed(textAt(object, "status", "message") ?? "it could not be reclaimed");
}

function service(object: ObjectHead): Health | undefined {
  if (!isLoadBalancer(object)) return undefined;
  if (!textAt(object, "spec", "clusterIP")) return inProgress("no cluster IP yet");
  const portError = trueCondition(object, "LoadBalancerPortsError");
  return portError ? inProgress(explain(portError)) : externalAddress(object);
}

function externalAddress(object: ObjectHead): Health | undefined {
  const address = externalAddressOf(object);
  return address ? current(`has the address ${address}`) : undefined;
}

/** Metrics are missing after every rollout, and always without a metrics server. */
function autoscaler(object: ObjectHead): Health {
  const able = conditionOf(object, "AbleToScale");
  if (able?.status === "False" && able.reason?.startsWith("Failed"))
    return inProgress(explain(able));
  const active = conditionOf(object, "ScalingActive");
  if (!active) return existsOnly("its controller has not looked at it yet");
  if (active.status === "True") return current("ScalingActive is True");
  const isMisconfigured =
    active.reason?.endsWith("Selector") || active.message?.includes("missing request for");
  return isMisconfigured ? inProgress(explain(active)) : existsOnly(explain(active));
}

function crd(object: ObjectHead): Health {
  const names = conditionOf(object, "NamesAccepted");
  if (names?.status === "False") return failed(explain(names));
  const established = conditionOf(object, "Established");
  if (established?.status === "False" && established.reason !== "Installing") {
    return failed(explain(established));
  }
  return established?.status === "True"
    ? current("established")
    : inProgress("not yet established");
}

function apiService(object: ObjectHead): Health {
  const available = conditionOf(object, "Available");
  if (available?.status === "True") return current("its API answers");
  return inProgress(`its API does not answer${available ? `: ${explain(available)}` : " yet"}`);
}

function signingRequest(object: ObjectHead): Health {
  const refusal = trueCondition(object, "Denied") ?? trueCondition(object, "Failed");
  return refusal ? failed(explain(refusal)) : current("its certificate is issued");
}

function flowSchema(object: ObjectHead): Health | undefined {
  const dangling = trueCondition(object, "Dangling");
  return dangling && inProgress(explain(dangling));
}

/** SyncFailed blocks evictions, but is common: the selector often matches a Job's Pods too. */
function disruptionBudget(object: ObjectHead): Health | undefined {
  const allowed = conditionOf(object, "DisruptionAllowed");
  return allowed?.reason === "SyncFailed" ? existsOnly(explain(allowed)) : undefined;
}

function volumeAttachment(object: ObjectHead): Health {
  if (fieldAt(object, "status", "attached") === true) return current("attached");
  return inProgress(textAt(object, "status", "attachError", "message") ?? "not yet attached");
}

function migration(object: ObjectHead): Health {
  const failure = trueCondition(object, "Failed");
  if (failure) return failed(explain(failure));
  return trueCondition(object, "Succeeded") ? current("completed") : inProgress("not yet complete");
}
