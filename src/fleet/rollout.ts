// Runs a command on many kubeconfig contexts, wave by wave, for `--contexts`.
import { within } from "../async/timers.js";
import { describeLogin } from "../client/config/connection-config.js";
import type { Cluster } from "../cluster/cluster.js";
import { connect, type ConnectOptions } from "../cluster/connect.js";
import type { RunEvent } from "../objects/change-set.js";
import { formatDuration } from "../objects/duration.js";
import { hasCode, KeelsonError } from "../objects/errors.js";
import { nextStep, waveGrace, type ClusterState, type RolloutPolicy } from "./waves.js";

export type FleetEvent =
  | { type: "wave"; wave: number; waves: number }
  | { type: "cluster"; context: string; state: ClusterState; namespace?: string }
  | (RunEvent & { context: string });

/** A cluster that was never started is still `waiting`. */
export interface ClusterResult<Result> {
  context: string;
  state: ClusterState;
  /** The wave that started it. */
  wave?: number;
  result?: Result;
  error?: unknown;
}

/** The cluster is ready if this resolves. */
export type ClusterJob<Result> = (
  cluster: Cluster,
  run: { context: string; signal: AbortSignal; onEvent: (event: RunEvent) => void },
) => Promise<Result>;

interface RolloutOptions {
  /** For the events. By default, each context's own. */
  namespace?: string;
  /** The kubeconfig that has the contexts, or a function that opens the cluster of that name. */
  connection: ConnectOptions | ((name: string, onWarning: (message: string) => void) => Cluster);
  /** Keeps each connection, by context, for a later rollout. The caller then closes them. */
  open?: Map<string, Cluster>;
  policy: RolloutPolicy;
  /** Limits a login, and shortens the time that a cluster has to answer at all. */
  timeout?: number;
  signal: AbortSignal;
  onEvent: (event: FleetEvent) => void;
}

/** How a cluster that is slow to answer lets the others go ahead. */
interface Turn {
  pass(): void;
  /** False if the rollout has ended meanwhile. */
  regain(): Promise<boolean>;
}

export const everyCluster: RolloutPolicy = { waves: ["100%"], maxFailures: Infinity };

const clustersAtOnce = 32;
const firstAnswerTimeout = 15_000;

/** After a halt or an abort, resolves once the started clusters end. Failures are in the result. */
export async function rollOut<Result>(
  contexts: readonly string[],
  job: ClusterJob<Result>,
  options: RolloutOptions,
): Promise<ClusterResult<Result>[]> {
  const { policy, signal, onEvent } = options;
  const clusters: ClusterResult<Result>[] = contexts.map((context) => ({
    context,
    state: "waiting",
  }));
  const running = new Set<Promise<void>>();
  /** The clusters that answered after their wave had passed them. Each waits for another turn. */
  const late = new Map<ClusterResult<Result>, (hasTurn: boolean) => void>();
  let wake = (): void => undefined;
  const start = (cluster: ClusterResult<Result>): void => {
    const change = (to: Partial<ClusterResult<Result>>): void => {
      Object.assign(cluster, to);
      wake();
    };
    const turn: Turn = {
      pass: () => change({ state: "unreachable" }),
      regain: () =>
        new Promise((resolve) => {
          late.set(cluster, resolve);
          change({ state: "waiting", wave: undefined });
        }),
    };
    const run = runOn(cluster.context, job, options, turn).then((outcome) => {
      running.delete(run);
      change(outcome);
      onEvent({ type: "cluster", context: cluster.context, state: cluster.state });
    });
    running.add(run);
  };

  let wave = 0;
  for (;;) {
    const states = clusters.map(({ state }) => state);
    const step = nextStep(states, policy);
    const busy = states.filter((state) => state === "progressing").length;
    // A late canary must not join its stand-in.
    const isOnTrial = step.waves > 1 && busy > 0 && !states.includes("ready");
    const starting = step.start
      .flatMap((index) => clusters[index] ?? [])
      .filter((cluster) => !signal.aborted && !(isOnTrial && late.has(cluster)))
      .slice(0, clustersAtOnce - busy);
    if (starting.length > 0 && step.wave > wave) {
      wave = step.wave;
      onEvent({ type: "wave", wave, waves: step.waves });
    }
    for (const cluster of starting) {
      Object.assign(cluster, { state: "progressing", wave: step.wave });
      late.get(cluster)?.(true);
      if (!late.delete(cluster)) start(cluster);
    }
    if (running.size === late.size) break;
    await Promise.race([...running, new Promise<void>((resolve) => (wake = resolve))]);
  }
  for (const resume of late.values()) resume(false);
  await Promise.all(running);
  return clusters;
}

/** Only a cluster that never answers is unreachable. A later outage may be due to the change. */
async function runOn<Result>(
  context: string,
  job: ClusterJob<Result>,
  options: RolloutOptions,
  turn: Turn,
): Promise<Omit<ClusterResult<Result>, "context">> {
  const { signal, open, connection } = options;
  const onEvent = (event: RunEvent): void => options.onEvent({ ...event, context });
  const onWarning = (message: string): void => onEvent({ type: "warning", message });
  let cluster: Cluster | undefined;
  let answered = false;
  try {
    cluster =
      open?.get(context) ??
      (typeof connection === "function"
        ? connection(context, onWarning)
        : await connect({ ...connection, context, onWarning }));
    open?.set(context, cluster);
    const { namespace = cluster.context.namespace } = options;
    options.onEvent({ type: "cluster", context, state: "progressing", namespace });
    await logIn(cluster, options);
    let hasPassed = false;
    const grace = setTimeout(() => {
      hasPassed = true;
      turn.pass();
    }, waveGrace);
    await firstAnswer(cluster, options).finally(() => clearTimeout(grace));
    answered = true;
    if (hasPassed && !(await turn.regain())) return { state: "waiting" };
    return { state: "ready", result: await job(cluster, { context, signal, onEvent }) };
  } catch (error) {
    return { state: !answered && hasCode(error, "Unreachable") ? "unreachable" : "failed", error };
  } finally {
    if (!open) await cluster?.close();
  }
}

/** A person may take minutes to log in, which says nothing about the cluster. */
async function logIn(
  { client, config }: Cluster,
  { signal, timeout }: RolloutOptions,
): Promise<void> {
  const work = async (limit: AbortSignal): Promise<void> => {
    await client.discovery.transport.authorization([limit]);
  };
  if (timeout === undefined) return work(signal);
  await within(timeout, signal, work).catch((cause: unknown) => {
    if (!hasCode(cause, "Timeout")) throw cause;
    const message = `the login of ${describeLogin(config)} did not finish within ${formatDuration(timeout)}`;
    throw new KeelsonError("Timeout", message, { cause });
  });
}

/** Every run needs discovery anyway, and it is then cached. */
async function firstAnswer(
  { client, config }: Cluster,
  { signal, timeout = Infinity }: RolloutOptions,
): Promise<void> {
  const limit = Math.min(timeout, firstAnswerTimeout);
  const kind = { apiVersion: "v1", kind: "Secret" };
  try {
    await within(limit, signal, (signal) => client.discovery.find(kind, { signal }));
  } catch (cause) {
    if (!hasCode(cause, "Timeout")) throw cause;
    const message = `${config.server} gave no answer within ${formatDuration(limit)}`;
    throw new KeelsonError("Unreachable", message, { cause });
  }
}
