// Sets one condition in a status's list, as `meta.SetStatusCondition` does.
import { timestamp } from "../objects/timestamp.js";

/** A condition in the form of `metav1.Condition`. */
export interface StatusCondition {
  /** What it is about, such as `Ready`. A list has each type once. */
  type: string;
  /** Whether it holds. */
  status: "True" | "False" | "Unknown";
  /** The cause, as one word in CamelCase. */
  reason: string;
  /** The cause, for people. */
  message: string;
  /** The generation of the object that it describes. */
  observedGeneration?: number;
  /** When `status` last changed. */
  lastTransitionTime: string;
}

/**
 * A copy of `conditions` in which `condition` replaces the one of its type, or comes last.
 * `lastTransitionTime` moves only when the status changes, so setting the same condition again
 * gives an equal list, and causes no write.
 */
export function setCondition<
  C extends { type: string; status: string; lastTransitionTime?: string | undefined } = never,
>(
  conditions: readonly C[] | undefined,
  condition: Pick<StatusCondition, "type" | "status" | "reason"> & {
    message?: string;
    observedGeneration?: number;
  },
): (C | StatusCondition)[] {
  const { type, status, reason, message = "", observedGeneration } = condition;
  const all: readonly C[] = conditions ?? [];
  const old = all.find((it) => it.type === type);
  const next: StatusCondition = {
    type,
    status,
    reason,
    message,
    ...(observedGeneration !== undefined && { observedGeneration }),
    lastTransitionTime: (old?.status === status && old.lastTransitionTime) || timestamp(),
  };
  if (!old) return [...all, next];
  return all.filter((it) => it === old || it.type !== type).map((it) => (it === old ? next : it));
}
