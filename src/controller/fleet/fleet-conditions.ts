import { trueCondition } from "../../health/conditions.js";
import type { Condition } from "../../objects/kube-object.js";
import {
  conditionsFor,
  reconcileAtAnnotation,
  timestamp,
  type StatusSummary,
} from "../status/status.js";
import type { Fleet, FleetStatus } from "./fleet-schema.js";

const rolledOutType = "RolledOut";

export interface FleetSummary extends StatusSummary {
  /** The rollout of the newest revision is over, though some clusters may lack it. */
  rolledOut?: boolean;
}

/** Whether the status says so already, of this revision and this spec. */
export function wasRolledOut(fleet: Fleet, revision: string): boolean {
  const condition = trueCondition(fleet, rolledOutType);
  const isCurrent = condition?.observedGeneration === fleet.metadata.generation;
  return isCurrent && fleet.status?.revision === revision;
}

/** The state and the conditions. Unlike a Manifest, a Fleet is not Ready with a Warning. */
export function verdictFields({ metadata, status }: Fleet, verdict: FleetSummary): FleetStatus {
  // Drift that is only reported makes Ready false by itself, and nothing is reconciling it.
  const isWarning = verdict.state === "Warning" && verdict.reason !== "Drifted";
  const state = isWarning ? "Error" : verdict.state;
  const others = status?.conditions?.filter(({ type }) => type !== rolledOutType);
  const conditions = conditionsFor(others, { ...verdict, state }, metadata.generation);
  const value = verdict.rolledOut ? "True" : "False";
  const unchanged = status?.conditions?.find(
    (it) => it.type === rolledOutType && it.status === value,
  );
  const rolledOut: Condition = {
    ...conditions.find(({ type }) => type === "Ready"),
    ...(verdict.rolledOut && { reason: "RolledOut", message: "the rollout is over" }),
    type: rolledOutType,
    status: value,
    lastTransitionTime: unchanged?.lastTransitionTime ?? timestamp(),
  };
  return {
    state: verdict.state,
    observedGeneration: metadata.generation,
    conditions: [...conditions, rolledOut] as FleetStatus["conditions"],
  };
}

/**
 * Echoes `keelson.dev/reconcile-at`. Whoever set it takes the conditions of the same write for the
 * answer, so they must be about the source as it was read afterwards, or say why it was not read.
 */
export function handledFields({ metadata }: Fleet): FleetStatus {
  return { lastHandledReconcileAt: metadata.annotations?.[reconcileAtAnnotation] };
}

export function isReconcileRequested(fleet: Fleet): boolean {
  return handledFields(fleet).lastHandledReconcileAt !== fleet.status?.lastHandledReconcileAt;
}
