import type { Pod, PodStatus } from "kubernetes-types/core/v1.js";
import { failureAskedOf, kubeletStatus, unschedulableStatus } from "./pod-status.js";

export const nodeName = "sandbox";

export type PodStep = { do: "bind" } | { do: "report"; status: PodStatus } | { do: "remove" };

/** The one thing that a scheduler or a kubelet would do next. Each step brings a new event. */
export function nextStep(pod: Pod, now: string): PodStep | undefined {
  const { metadata = {}, spec, status = {} } = pod;
  const report = (next: PodStatus): PodStep | undefined =>
    gistOf(next) === gistOf(status) ? undefined : { do: "report", status: next };

  if (!spec?.nodeName) {
    if (metadata.deletionTimestamp || spec?.schedulingGates?.length) return undefined;
    return failureAskedOf(pod) === "unschedulable"
      ? report(unschedulableStatus(pod, now))
      : { do: "bind" };
  }
  if (spec.nodeName !== nodeName) return undefined;
  const finished = status.phase === "Succeeded" || status.phase === "Failed";
  if (!finished) return report(kubeletStatus(pod, now));
  // With no grace period left, only finalizers hold it.
  return metadata.deletionGracePeriodSeconds ? { do: "remove" } : undefined;
}

/** A status without its times, which differ at every look. */
function gistOf({ phase, conditions, containerStatuses }: PodStatus): string {
  return JSON.stringify([
    phase,
    conditions?.map(({ type, status, reason }) => [type, status, reason]),
    containerStatuses?.map(({ image, state }) => [image, state?.waiting?.reason]),
  ]);
}
