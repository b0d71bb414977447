import type { Condition, Fields } from "../objects/kube-object.js";
import { conditionOf, entriesAt, explain, numberAt, textAt } from "./conditions.js";

/** Reasons to wait that every healthy container passes through. */
const starting = new Set(["ContainerCreating", "PodInitializing"]);

/** Why a Pod is not coming up; undefined when nothing is wrong, or it is only starting. */
export function podTrouble(pod: object): string | undefined {
  const unplaced = unschedulable(pod);
  if (unplaced) return explain(unplaced);
  // An eviction or a deadline is the cause, and the containers' exits only its effect.
  const reason = textAt(pod, "status", "reason");
  if (reason) return joined(reason, textAt(pod, "status", "message"));
  for (const container of [
    ...entriesAt(pod, "status", "initContainerStatuses"),
    ...entriesAt(pod, "status", "containerStatuses"),
  ]) {
    const trouble = containerTrouble(container);
    if (trouble) return `container ${textAt(container, "name") ?? "(unnamed)"}: ${trouble}`;
  }
  return undefined;
}

export function unschedulable(pod: object): Condition | undefined {
  const scheduled = conditionOf(pod, "PodScheduled");
  const refused = scheduled?.status === "False" && scheduled.reason === "Unschedulable";
  return refused ? scheduled : undefined;
}

export function crashLoops(pod: object): boolean {
  return entriesAt(pod, "status", "containerStatuses").some(
    (container) => textAt(container, "state", "waiting", "reason") === "CrashLoopBackOff",
  );
}

// A terminated container's message is left out: it is the program's own output, secrets and all.
function containerTrouble(container: Fields): string | undefined {
  const waiting = textAt(container, "state", "waiting", "reason");
  if (waiting && !starting.has(waiting)) {
    return joined(waiting, textAt(container, "state", "waiting", "message"));
  }
  const exitCode = numberAt(container, "state", "terminated", "exitCode");
  if (!exitCode) return undefined;
  return joined(textAt(container, "state", "terminated", "reason"), `exit code ${exitCode}`);
}

function joined(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(": ");
}
