// Picks the built-in health rule for an object's kind.
import type { Health } from "../objects/health.js";
import { isCustom } from "../objects/kinds.js";
import type { ObjectHead } from "../objects/kube-object.js";
import * as kinds from "./built-in-kinds.js";
import { conditionsOf, groupKindOfLive, textAt } from "./conditions.js";
import { customResource } from "./custom/custom-resource.js";
import { whyInactive } from "./inactive.js";
import { readyCondition, reconcilingOrStalled, staleStatus, terminating } from "./lifecycle.js";
import { current, existsOnly, type HealthContext } from "./verdicts.js";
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
  ["PodDisruptionBudget.policy", kinds.disruptionBudget],
  ["VolumeAttachment.storage.k8s.io", kinds.volumeAttachment],
  ["StorageVersionMigration.storagemigration.k8s.io", kinds.migration],
  ["PersistentVolumeClaim", kinds.pvc],
  ["PersistentVolume", kinds.volume],
  ["Service", kinds.service],
  ["Ingress.networking.k8s.io", kinds.externalAddress],
  ["HorizontalPodAutoscaler.autoscaling", kinds.autoscaler],
  ["CustomResourceDefinition.apiextensions.k8s.io", kinds.crd],
  ["APIService.apiregistration.k8s.io", kinds.apiService],
  ["CertificateSigningRequest.certificates.k8s.io", kinds.signingRequest],
  ["FlowSchema.flowcontrol.apiserver.k8s.io", kinds.flowSchema],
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
    return customResource(object, context.definition);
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
