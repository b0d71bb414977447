// Builds a Fleet's state and conditions from a summary of its rollout.
import { trueCondition } from "../../health/conditions.js";
import { setCondition } from "../../runtime/conditions.js";
import { conditionsFor, reconcileAtAnnotation, type StatusSummary } from "../status/status.js";
import { isSuspended, type Fleet } from "./fleet-schema.js";
import type { FleetStatus } from "./fleet-status-schema.js";

const rolledOutType = "RolledOut";

export const suspendedReason = "Suspended";

export function suspendedSummaryOf(fleet: Fleet): StatusSummary | undefined {
  if (!isSuspended(fleet)) return undefined;
  const { metadata, spec, status } = fleet;
  const { revision, lastGoodRevision, rollout } = status ?? {};
  const rejection =
    rollout?.rejection &&
    `; revision ${revision} is rolled back to ${lastGoodRevision}: ${rollout.rejection}`;
  const message = spec.template.suspend
    ? "spec.template.suspend is set, so nothing is rolled out and no drift is repaired"
    : `spec.suspend is set, so nothing is rolled out${rejection ?? ""}\nTo go on: keelson fleet resume ${metadata.name} -n ${metadata.namespace}`;
  return { state: "Processing", reason: suspendedReason, message };
}

export interface FleetSummary extends StatusSummary {
  /** The rollout of the newest revision is over, though some clusters may lack it. */
  rolledOut?: boolean;
}

export function wasRolledOut(fleet: Fleet, revision: string): boolean {
  const condition = trueCondition(fleet, rolledOutType);
  const isCurrent = condition?.observedGeneration === fleet.metadata.generation;
  return isCurrent && fleet.status?.revision === revision;
}

/** Unlike a Manifest, a Fleet in the state Warning is not Ready. */
export function conditionFields({ metadata, status }: Fleet, summary: FleetSummary): FleetStatus {
  // Drifted already makes Ready false, and must not set Reconciling.
  const isWarning = summary.state === "Warning" && summary.reason !== "Drifted";
  const state = isWarning ? "Error" : summary.state;
  const conditions = conditionsFor(status?.conditions, { ...summary, state }, metadata.generation);
  const { reason = "", message } = conditions.find(({ type }) => type === "Ready") ?? {};
  const rolledOut = summary.rolledOut
    ? ({ status: "True", reason: "RolledOut", message: "the rollout is over" } as const)
    : ({ status: "False", reason, message } as const);
  const condition = { ...rolledOut, type: rolledOutType, observedGeneration: metadata.generation };
  return {
    state: summary.state,
    observedGeneration: metadata.generation,
    conditions: setCondition(conditions, condition) as FleetStatus["conditions"],
  };
}

/**
 * Echoes `keelson.dev/reconcile-at`. A client takes the conditions of the same write as the answer,
 * so they must reflect a later read of the source, or say why there was none.
 */
export function handledFields({ metadata }: Fleet): FleetStatus {
  return { lastHandledReconcileAt: metadata.annotations?.[reconcileAtAnnotation] };
}

export function isReconcileRequested(fleet: Fleet): boolean {
  return handledFields(fleet).lastHandledReconcileAt !== fleet.status?.lastHandledReconcileAt;
}
