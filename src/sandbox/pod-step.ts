// Decides what a scheduler or a kubelet would do next with a Pod in the sandbox.
import type {
  Container,
  ContainerState,
  ContainerStatus,
  Pod,
  PodCondition,
  PodStatus,
} from "../kubernetes/index.js";

export const nodeName = "sandbox";
const failAnnotation = "sandbox.keelson.dev/fail";

type PodStep = { do: "bind" } | { do: "report"; status: PodStatus } | { do: "remove" };

/** Each step causes a watch event, which leads to the next step. */
export function nextPodStep(pod: Pod, now: string): PodStep | undefined {
  const { metadata = {}, spec, status = {} } = pod;
  const report = (next: PodStatus): PodStep | undefined =>
    summaryOf(next) === summaryOf(status) ? undefined : { do: "report", status: next };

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

/** A status without its timestamps, for comparison. */
function summaryOf({ phase, conditions, containerStatuses }: PodStatus): string {
  return JSON.stringify([
    phase,
    conditions?.map(({ type, status, reason }) => [type, status, reason]),
    containerStatuses?.map(({ image, state }) => [image, state?.waiting?.reason]),
  ]);
}

interface Outcome {
  phase: "Pending" | "Running" | "Succeeded" | "Failed";
  ready?: boolean;
  container(container: Container): Partial<ContainerStatus> & { state: ContainerState };
}

function failureAskedOf(pod: Pod): string | undefined {
  return pod.metadata?.annotations?.[failAnnotation];
}

function unschedulableStatus(pod: Pod, now: string): PodStatus {
  const message = `0/1 nodes are available: 1 node(s) refused a Pod annotated ${failAnnotation}.`;
  const scheduled = { type: "PodScheduled", status: "False", reason: "Unschedulable", message };
  return { ...pod.status, conditions: withConditions(pod, [scheduled], now) };
}

/** The status that a kubelet would write for a Pod on its node, less any address. */
function kubeletStatus(pod: Pod, now: string): PodStatus {
  const startTime = pod.status?.startTime ?? now;
  const outcome = outcomeOf(pod, startTime, now);
  const ready = outcome.ready ?? false;
  const statusOf = (container: Container): ContainerStatus => {
    const details = outcome.container(container);
    const { name, image = "" } = container;
    const started = details.state.running !== undefined;
    return { name, image, imageID: "", ready, started, restartCount: 0, ...details };
  };
  const initStatusOf = (container: Container): ContainerStatus =>
    container.restartPolicy === "Always"
      ? statusOf(container)
      : {
          ...statusOf(container),
          state: exited(0, startTime, startTime),
          lastState: undefined,
          ready: true,
          started: false,
          restartCount: 0,
        };

  const containers = pod.spec?.containers ?? [];
  const names = containers.map(({ name }) => name).join(" ");
  const finished =
    outcome.phase === "Succeeded" ? "PodCompleted" : outcome.phase === "Failed" && "PodFailed";
  const whyNot = finished
    ? { reason: finished }
    : { reason: "ContainersNotReady", message: `containers with unready status: [${names}]` };
  const readiness = ready ? { status: "True" } : { status: "False", ...whyNot };
  const conditions = [
    { type: "PodScheduled", status: "True" },
    { type: "Initialized", status: "True" },
    { type: "ContainersReady", ...readiness },
    { type: "Ready", ...readiness },
  ];
  return {
    ...pod.status,
    phase: outcome.phase,
    startTime,
    conditions: withConditions(pod, conditions, now),
    initContainerStatuses: pod.spec?.initContainers?.map(initStatusOf),
    containerStatuses: containers.map(statusOf),
  };
}

function outcomeOf(pod: Pod, startedAt: string, now: string): Outcome {
  const ends = (exitCode: number): Outcome => ({
    phase: exitCode === 0 ? "Succeeded" : "Failed",
    container: () => ({ state: exited(exitCode, startedAt, now) }),
  });
  const waits = (reason: string, message: (container: Container) => string): Outcome => ({
    phase: "Pending",
    container: (container) => ({ state: { waiting: { reason, message: message(container) } } }),
  });
  const runs: Outcome = {
    phase: "Running",
    container: () => ({ state: { running: { startedAt } } }),
  };
  const crashes: Outcome = {
    phase: "Running",
    container: ({ name }) => {
      const message = `back-off 40s restarting failed container=${name} pod=${pod.metadata?.name}`;
      const state = { waiting: { reason: "CrashLoopBackOff", message } };
      return { state, lastState: exited(1, startedAt, now), restartCount: 3 };
    },
  };

  // A Helm hook or test runs to its end, as a Job does.
  const ofJob =
    pod.metadata?.ownerReferences?.some(({ kind }) => kind === "Job") ??
    (pod.spec?.restartPolicy !== "Always" && !!pod.metadata?.annotations?.["helm.sh/hook"]);
  // A server shuts down cleanly on SIGTERM; a Job's work is cut short.
  if (pod.metadata?.deletionTimestamp) return ends(ofJob ? 143 : 0);
  switch (failureAskedOf(pod)) {
    case undefined:
    case "unschedulable": // Too late: it has a node.
      return ofJob ? ends(0) : { ...runs, ready: true };
    case "never-ready":
      return runs;
    case "image-pull":
      return waits("ImagePullBackOff", ({ image }) => `Back-off pulling image "${image}"`);
    case "crash-loop":
      return crashes;
    case "error":
      // Were such a Pod to fail, its ReplicaSet would replace it as fast as it could, for ever.
      return pod.spec?.restartPolicy === "Always" ? crashes : ends(1);
    default:
      return waits(
        "CreateContainerConfigError",
        () =>
          `${failAnnotation} must be image-pull, crash-loop, unschedulable, error or never-ready`,
      );
  }
}

function exited(exitCode: number, startedAt: string, finishedAt: string): ContainerState {
  const reason = exitCode === 0 ? "Completed" : "Error";
  return { terminated: { exitCode, reason, startedAt, finishedAt } };
}

/** Keeps other conditions, and the lastTransitionTime of each unchanged one. */
function withConditions(pod: Pod, updates: PodCondition[], now: string): PodCondition[] {
  const conditions = new Map(pod.status?.conditions?.map((old) => [old.type, old]));
  for (const condition of updates) {
    const old = conditions.get(condition.type);
    const lastTransitionTime = old?.status === condition.status ? old.lastTransitionTime : now;
    conditions.set(condition.type, { ...condition, lastTransitionTime });
  }
  return [...conditions.values()];
}
