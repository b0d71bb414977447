// Finds the Pods of a workload, and the Pod and the Event that best explain why it is not healthy.
import {
  conditionsOf,
  entriesAt,
  lastWriteOf,
  textAt,
  timeAt,
  trueCondition,
} from "../../health/conditions.js";
import { runsPods } from "../../health/custom/runs-pods.js";
import { imagesIn, podProblem, whyNotReady } from "../../health/pod-problems.js";
import type { LabelSelector } from "../../kubernetes/index.js";
import { fieldAt } from "../../objects/field-path.js";
import { isCustom, isWorkload } from "../../objects/kinds.js";
import { isFields, type KubeObject } from "../../objects/kube-object.js";

/** The server does not validate a custom resource's selector, so only label characters pass. */
const labelText = /^[\w./-]*$/;

export function podSelectorOf(workload: KubeObject): string | undefined {
  const isController = workload.kind === "ReplicationController";
  if (!(isCustom(workload) ? runsPods(workload) : isWorkload(workload) || isController)) return;
  const given = fieldAt(workload, "spec", "selector");
  const matchLabels = isController ? given : fieldAt<LabelSelector>(given, "matchLabels");
  const requirements = [
    ...Object.entries(isFields(matchLabels) ? matchLabels : {}).map(([key, value]) => ({
      key,
      operator: "In",
      values: [value],
    })),
    ...entriesAt(given, "matchExpressions"),
  ];
  const terms = requirements.map(({ key, operator, values = [] }) => {
    const texts = [key, operator, values].flat();
    if (!texts.every((it): it is string => typeof it === "string" && labelText.test(it))) return "";
    const [name = "", verb = "", ...allowed] = texts;
    if (verb === "Exists") return name;
    return verb === "DoesNotExist"
      ? `!${name}`
      : `${name} ${verb.toLowerCase()} (${allowed.join(",")})`;
  });
  return terms.length > 0 && !terms.includes("") ? terms.join(",") : undefined;
}

/** The newest of the Pods with the clearest fault. */
export function failingPodOf(
  workload: KubeObject,
  pods: readonly KubeObject[],
): KubeObject | undefined {
  const clarity = (pod: KubeObject): number => (podProblem(pod) ? 2 : whyNotReady(pod) ? 1 : 0);
  const age = (pod: KubeObject): number => timeAt(pod, "metadata", "creationTimestamp");
  const [worst] = pods
    .filter((pod) => !pod.metadata.deletionTimestamp && isOwnedBy(pod, workload))
    .filter((pod) => !trueCondition(pod, "Ready") && textAt(pod, "status", "phase") !== "Succeeded")
    .sort(
      (a, b) =>
        Number(hasImagesOf(b, workload)) - Number(hasImagesOf(a, workload)) ||
        clarity(b) - clarity(a) ||
        age(b) - age(a),
    );
  return worst;
}

function hasImagesOf(pod: KubeObject, workload: KubeObject): boolean {
  const running = imagesIn(pod.spec);
  return imagesIn(fieldAt(workload, "spec", "template", "spec")).every((it) =>
    running.includes(it),
  );
}

/** Selectors overlap, as when a migration's Pods have the labels of the application. */
function isOwnedBy({ metadata }: KubeObject, workload: KubeObject): boolean {
  const replicaSet = `${workload.metadata.name}-${metadata.labels?.["pod-template-hash"]}`;
  const owners = metadata.ownerReferences ?? [];
  return (
    isCustom(workload) ||
    owners.some(({ uid, name }) => uid === workload.metadata.uid || name === replicaSet)
  );
}

/** The latest warning about the Pod, its claims, or the object since that was last written. */
export function lastWarningOf(
  live: KubeObject,
  pod: KubeObject | undefined,
  events: readonly KubeObject[],
): KubeObject | undefined {
  const claims = entriesAt(pod, "spec", "volumes").map((it) =>
    textAt(it, "persistentVolumeClaim", "claimName"),
  );
  const lastSeen = (event: KubeObject): number =>
    timeAt(event, "series", "lastObservedTime") ||
    timeAt(event, "lastTimestamp") ||
    timeAt(event, "eventTime") ||
    timeAt(event, "metadata", "creationTimestamp");
  const about = (event: KubeObject, key: string): string | undefined =>
    textAt(event, "involvedObject", key);
  const isOf = (event: KubeObject, { kind, metadata }: KubeObject): boolean =>
    about(event, "kind") === kind &&
    about(event, "name") === metadata.name &&
    (about(event, "uid") ?? metadata.uid) === metadata.uid;
  const reasons = conditionsOf(live).flatMap(({ reason }): (string | undefined)[] =>
    reason ? [reason] : [],
  );
  const isUnscheduled = !!pod && !textAt(pod, "spec", "nodeName");
  const relevant = events.filter(
    (event) =>
      (pod && isOf(event, pod)) ||
      (isOf(event, live) &&
        !reasons.includes(textAt(event, "reason")) &&
        lastSeen(event) >= lastWriteOf(live)) ||
      (isUnscheduled &&
        about(event, "kind") === "PersistentVolumeClaim" &&
        claims.includes(about(event, "name"))),
  );
  // These repeat what the Pod's status says, and would hide the Event that gives the reason.
  const isEcho = (event: KubeObject): boolean =>
    /^(BackOff|FailedScheduling)$/.test(textAt(event, "reason") ?? "") ||
    /^Error: (ErrImagePull|ImagePullBackOff)$/.test(textAt(event, "message") ?? "");
  return relevant.sort(
    (a, b) => Number(isEcho(a)) - Number(isEcho(b)) || lastSeen(b) - lastSeen(a),
  )[0];
}
