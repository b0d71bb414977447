// Health rules for built-in kinds other than workloads.
import { fieldAt, leavesOf } from "../objects/field-path.js";
import type { Health } from "../objects/health.js";
import type { ObjectHead } from "../objects/kube-object.js";
import { conditionOf, explain, textAt, trueCondition } from "./conditions.js";
import { externalAddressOf, isLoadBalancer } from "./inactive.js";
import { current, existsOnly, failed, inProgress } from "./verdicts.js";

/** FileSystemResizePending is not awaited: it can last until a Pod next mounts the volume. */
export function pvc(object: ObjectHead): Health {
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

export function volume(object: ObjectHead): Health | undefined {
  if (textAt(object, "status", "phase") !== "Failed") return undefined;
  return failed(textAt(object, "status", "message") ?? "it could not be reclaimed");
}

export function service(object: ObjectHead): Health | undefined {
  if (!isLoadBalancer(object)) return undefined;
  if (!textAt(object, "spec", "clusterIP")) return inProgress("no cluster IP yet");
  const portError = trueCondition(object, "LoadBalancerPortsError");
  return portError ? inProgress(explain(portError)) : externalAddress(object);
}

export function externalAddress(object: ObjectHead): Health | undefined {
  const address = externalAddressOf(object);
  return address ? current(`has the address ${address}`) : undefined;
}

/** Metrics are missing for a while after every rollout, and for good on a cluster that serves none. */
export function autoscaler(object: ObjectHead): Health {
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

export function crd(object: ObjectHead): Health {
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

export function apiService(object: ObjectHead): Health {
  const available = conditionOf(object, "Available");
  if (available?.status === "True") return current("its API answers");
  return inProgress(`its API does not answer${available ? `: ${explain(available)}` : " yet"}`);
}

export function signingRequest(object: ObjectHead): Health {
  const refusal = trueCondition(object, "Denied") ?? trueCondition(object, "Failed");
  return refusal ? failed(explain(refusal)) : current("its certificate is issued");
}

export function flowSchema(object: ObjectHead): Health | undefined {
  const dangling = trueCondition(object, "Dangling");
  return dangling && inProgress(explain(dangling));
}

/** SyncFailed blocks evictions, but is common: the selector often matches a Job's Pods too. */
export function disruptionBudget(object: ObjectHead): Health | undefined {
  const allowed = conditionOf(object, "DisruptionAllowed");
  return allowed?.reason === "SyncFailed" ? existsOnly(explain(allowed)) : undefined;
}

export function volumeAttachment(object: ObjectHead): Health {
  if (fieldAt(object, "status", "attached") === true) return current("attached");
  return inProgress(textAt(object, "status", "attachError", "message") ?? "not yet attached");
}

export function migration(object: ObjectHead): Health {
  const failure = trueCondition(object, "Failed");
  if (failure) return failed(explain(failure));
  return trueCondition(object, "Succeeded") ? current("completed") : inProgress("not yet complete");
}
