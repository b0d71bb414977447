import type { Condition, ObjectHead } from "../../objects/kube-object.js";

/** Where a resource stands, in one word. */
export type State = "Processing" | "Ready" | "Warning" | "Error" | "Deleting";

export interface Status {
  state?: State;
  observedGeneration?: number;
  observedSource?: string;
  revision?: string;
  objects?: number;
  appliedDigest?: string;
  attempt?: { digest: string; since: string };
  lastHandledReconcileAt?: string;
  conditions?: Condition[];
}

/** A resource whose status a reconciler keeps. */
export interface Reconciled extends ObjectHead {
  status?: Status;
}

/** What one reconcile found. */
export interface StatusSummary {
  state: State;
  reason: string;
  message: string;
  /** Trying again is not expected to help. */
  stalled?: boolean;
  /** Work is left that the reason does not suggest. */
  retrying?: boolean;
}

export const reconcileAtAnnotation = "keelson.dev/reconcile-at";

const maxMessageLength = 4096;

/** Ready is always there. Reconciling and Stalled are there only while true, as kstatus reads them. */
export function conditionsFor(
  previous: readonly Condition[] | undefined,
  { state, reason, message, stalled }: StatusSummary,
  observedGeneration: number | undefined,
): Condition[] {
  const condition = (type: string, holds: boolean): Condition => {
    const status = holds ? "True" : "False";
    const unchanged = previous?.find((it) => it.type === type && it.status === status);
    return {
      type,
      status,
      reason,
      message: abridged(message),
      observedGeneration,
      lastTransitionTime: unchanged?.lastTransitionTime ?? timestamp(),
    };
  };
  const settled = state === "Ready" || state === "Warning";
  const own = [condition("Ready", settled && reason !== "Drifted")];
  if (stalled) own.push(condition("Stalled", true));
  else if (!settled && reason !== "Suspended") own.push(condition("Reconciling", true));
  return withForeignConditions(own, previous);
}

/** The reconciler's own among `conditions`, and then what others have written in `live`. */
export function withForeignConditions(
  conditions: readonly Condition[],
  live: readonly Condition[] = [],
): Condition[] {
  const isOwn = ({ type }: Condition): boolean => /^(Ready|Reconciling|Stalled)$/.test(type);
  return [...conditions.filter(isOwn), ...live.filter((it) => !isOwn(it))];
}

/** A long message loses its middle: the cause comes first, and what it holds back comes last. */
function abridged(message: string): string {
  if (message.length <= maxMessageLength) return message;
  const half = (maxMessageLength - 4) / 2;
  return `${message.slice(0, half)}…\n…${message.slice(-half)}`;
}

/** Now, as Kubernetes writes a time. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}
