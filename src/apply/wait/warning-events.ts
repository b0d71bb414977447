import { conditionsOf, entriesAt, lastWriteOf, textAt, timeAt } from "../../health/conditions.js";
import type { KubeObject } from "../../objects/kube-object.js";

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
