// The status of a reconciled resource, and its conditions.
import { conditionOf } from "../../health/conditions.js";
import type { Condition, ObjectHead } from "../../objects/kube-object.js";
import { setCondition } from "../../runtime/conditions.js";
import type { SourceTitle } from "../../sources/source.js";

/** A resource's state, in one word. */
export type State = "Processing" | "Ready" | "Warning" | "Error" | "Deleting";

export const states = ["Processing", "Ready", "Warning", "Error", "Deleting"] satisfies State[];

export interface Status {
  state?: State;
  observedGeneration?: number;
  observedSource?: string;
  revision?: string;
  sourceRevision?: string;
  source?: SourceTitle;
  setName?: string;
  setNamespace?: string;
  storedRevisions?: string;
  objects?: number;
  ownedObjects?: number;
  appliedDigest?: string;
  attempt?: { digest: string; since: string };
  lastHandledReconcileAt?: string;
  conditions?: Condition[];
}

export interface Reconciled extends ObjectHead {
  status?: Status;
}

/** Whether the status is about the present spec. */
export function isObserved({ metadata, status }: Reconciled): boolean {
  return status?.observedGeneration === metadata.generation;
}

/** The digest or commit of the source that was last applied. */
export function sourceRevisionOf(status: Status | undefined): string | undefined {
  return status?.sourceRevision ?? status?.revision;
}

/** A resource's state, with the reason and message for its conditions. */
export interface StatusSummary {
  state: State;
  reason: string;
  message: string;
  /** A retry is not expected to help. */
  stalled?: boolean;
  /** Requeue with backoff, whatever the reason. */
  retrying?: boolean;
}

/** The finalizer may be removed. `abandoned` says why the set's objects may still exist. */
export interface FinalizeResult {
  state: "Gone";
  abandoned?: string;
}

/** The cluster of a Fleet's Manifest is slow to answer, and has got nothing of the new spec yet. */
export const connectingReason = "Connecting";

export function isConnecting(resource: Reconciled): boolean {
  return conditionOf(resource, "Ready")?.reason === connectingReason;
}

export const reconcileAtAnnotation = "keelson.dev/reconcile-at";

/** Starts the value with which a Fleet has a failed Manifest try again, with its whole timeout. */
export const fleetRetryPrefix = "retry-";

export function isRetryPending({ metadata, status }: Reconciled): boolean {
  const asked = metadata.annotations?.[reconcileAtAnnotation];
  return !!asked?.startsWith(fleetRetryPrefix) && asked !== status?.lastHandledReconcileAt;
}

const maxMessageLength = 4096;

/** Ready is always present. Reconciling and Stalled are present only while true, as kstatus expects. */
export function conditionsFor(
  previous: readonly Condition[] | undefined,
  { state, reason, message, stalled }: StatusSummary,
  observedGeneration: number | undefined,
): Condition[] {
  const cause = { reason, message: abridged(message), observedGeneration };
  const condition = (type: string, holds: boolean): Condition[] =>
    setCondition(
      previous?.filter((it) => it.type === type),
      { ...cause, type, status: holds ? "True" : "False" },
    );
  const settled = state === "Ready" || state === "Warning";
  const own = condition("Ready", settled && reason !== "Drifted");
  if (stalled) own.push(...condition("Stalled", true));
  else if (!settled && reason !== "Suspended") own.push(...condition("Reconciling", true));
  return withForeignConditions(own, previous);
}

/** The reconciler's conditions from `conditions`, then other controllers' from `live`. */
export function withForeignConditions(
  conditions: readonly Condition[],
  live: readonly Condition[] = [],
): Condition[] {
  const foreign = live.filter((it) => !isReconcilersCondition(it));
  return [...conditions.filter(isReconcilersCondition), ...foreign];
}

export function isReconcilersCondition({ type }: Condition): boolean {
  return /^(Ready|Reconciling|Stalled)$/.test(type);
}

/** Cuts the middle of a long message: the cause comes first, and the blocked changes last. */
export function abridged(message: string): string {
  if (message.length <= maxMessageLength) return message;
  const half = (maxMessageLength - 4) / 2;
  return `${message.slice(0, half)}…\n…${message.slice(-half)}`;
}
