import type { Health } from "../objects/health.js";
import { groupKindOf } from "../objects/identity.js";
import type { ObjectHead } from "../objects/kube-object.js";
import { conditionOf, explain, textAt } from "./conditions.js";
import { readyCondition, reconcilingOrStalled, staleStatus, terminating } from "./lifecycle.js";
import { current, failed, inProgress, type Rule } from "./verdicts.js";
import { daemonSet, deployment, job, pod, replicaSet, statefulSet } from "./workloads.js";

const rules = new Map<string, Rule>([
  ["Deployment.apps", deployment],
  ["StatefulSet.apps", statefulSet],
  ["DaemonSet.apps", daemonSet],
  ["ReplicaSet.apps", replicaSet],
  ["Pod", pod],
  ["Job.batch", job],
  ["PersistentVolumeClaim", claim],
  ["Service", service],
  ["CustomResourceDefinition.apiextensions.k8s.io", definition],
]);

/**
 * Judges a live object by the built-in rules. An object that reports nothing, such as a
 * ConfigMap, is `Current`. Never throws, whatever the object's status holds.
 */
export function healthOf(object: ObjectHead): Health {
  const rule = rules.get(groupKindOfLive(object)) ?? readyCondition;
  return (
    terminating(object) ??
    staleStatus(object) ??
    reconcilingOrStalled(object) ??
    rule(object) ??
    current("exists")
  );
}

/** {@link groupKindOf} for an object that may lack either field. */
export function groupKindOfLive(object: object): string {
  return groupKindOf({
    apiVersion: textAt(object, "apiVersion") ?? "",
    kind: textAt(object, "kind") ?? "",
  });
}

function claim(object: ObjectHead): Health {
  const phase = textAt(object, "status", "phase") ?? "Pending";
  return phase === "Bound" ? current("bound") : inProgress(`${phase}, not bound to a volume`);
}

/** The external address is not awaited: many clusters have nothing that would assign one. */
function service(object: ObjectHead): Health | undefined {
  return textAt(object, "spec", "type") === "LoadBalancer" && !textAt(object, "spec", "clusterIP")
    ? inProgress("no cluster IP yet")
    : undefined;
}

function definition(object: ObjectHead): Health {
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
