// Explains why a Pod is not ready, from its status.
import { fieldAt } from "../objects/field-path.js";
import type { Condition, Fields } from "../objects/kube-object.js";
import { conditionOf, conditionsOf, entriesAt, explain, numberAt, textAt } from "./conditions.js";

/** Reasons to wait that every healthy container passes through. */
const starting = new Set(["ContainerCreating", "PodInitializing"]);
const gates = new Set(["SchedulingGated", "ReadinessGatesNotReady"]);

/**
 * Undefined for a Pod that is healthy or starting. `mask` gets the container runtime's message,
 * which can quote a Secret.
 */
export function podProblem(pod: object, mask?: (text: string) => string): string | undefined {
  const unplaced = unschedulable(pod);
  if (unplaced) return explain(unplaced);
  // An eviction or a deadline is the cause, and the containers' exits only its effect.
  const reason = textAt(pod, "status", "reason");
  if (reason) return joined(reason, textAt(pod, "status", "message"));
  const container = failingContainerOf(pod);
  const problem = container && containerProblem(container, mask);
  return problem && `${nameOf(container)}: ${problem}`;
}

/** {@link podProblem}, or else what a Pod without a fault is waiting for. */
export function whyNotReady(pod: object, mask?: (text: string) => string): string | undefined {
  const container = failingContainerOf(pod);
  const gated = conditionsOf(pod).find(({ reason = "" }) => gates.has(reason));
  return (
    podProblem(pod, mask) ??
    (container && `${nameOf(container)}: running, but not ready`) ??
    (gated && explain(gated))
  );
}

function nameOf(container: Fields): string {
  return `container ${textAt(container, "name") ?? "(unnamed)"}`;
}

export function unschedulable(pod: object): Condition | undefined {
  const scheduled = conditionOf(pod, "PodScheduled");
  const refused = scheduled?.status === "False" && scheduled.reason === "Unschedulable";
  return refused ? scheduled : undefined;
}

export function crashLoops(pod: object, list: string): boolean {
  return entriesAt(pod, "status", list).some((it) => waitsFor(it) === "CrashLoopBackOff");
}

/** Whether `spec` still names an image that the Pod found invalid. A failed pull may recover. */
export function hasUnusableImage(pod: object, spec: unknown): boolean {
  const unusable = containersOf(pod).filter((it) => waitsFor(it) === "InvalidImageName");
  return imagesIn(spec).some((image) => unusable.some((it) => it.image === image));
}

export function imagesIn(podSpec: unknown): unknown[] {
  return ["initContainers", "containers"]
    .flatMap((list) => entriesAt(podSpec, list))
    .map((it) => it.image);
}

/** The status of a failing container, else of one that is not ready. */
export function failingContainerOf(pod: object): Fields | undefined {
  const containers = containersOf(pod);
  const isUnready = (it: Fields): boolean => !it.ready && !!fieldAt(it, "state", "running");
  return containers.find((it) => containerProblem(it)) ?? containers.find(isUnready);
}

function containersOf(pod: object): Fields[] {
  return ["initContainerStatuses", "containerStatuses"].flatMap((it) =>
    entriesAt(pod, "status", it),
  );
}

function waitsFor(container: Fields): string | undefined {
  return textAt(container, "state", "waiting", "reason");
}

// A terminated container's message is left out: it is the program's own output, secrets and all.
function containerProblem(container: Fields, mask = (text: string) => text): string | undefined {
  const waiting = waitsFor(container);
  if (!waiting || starting.has(waiting)) return exitOf(container, "state");
  const exit = exitOf(container, "lastState");
  const message = textAt(container, "state", "waiting", "message");
  // After an exit the message only counts the seconds to the next start.
  return exit ? `${waiting} after ${exit}` : joined(waiting, message && mask(message));
}

function exitOf(container: Fields, state: string): string | undefined {
  const exitCode = numberAt(container, state, "terminated", "exitCode");
  if (!exitCode) return undefined;
  return joined(textAt(container, state, "terminated", "reason"), `exit code ${exitCode}`);
}

function joined(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(": ");
}
