// Runs a command on each cluster of `--contexts`.
import { listContexts } from "../client/config/kubeconfig.js";
import type { Cluster } from "../cluster/cluster.js";
import { selectContexts } from "../fleet/contexts.js";
import { everyCluster, rollOut, type ClusterResult } from "../fleet/rollout.js";
import { readVariablesFile, variablesByContext } from "../fleet/variables-file.js";
import type { RolloutPolicy } from "../fleet/waves.js";
import { KeelsonError } from "../objects/errors.js";
import type { ObjectSet } from "../sets/object-set.js";
import type { SetInput } from "../sets/plan/input.js";
import type { Invocation } from "./command.js";
import { connectOptionsOf, type ClusterFlags } from "./flags/cluster-flags.js";
import type { ContextsFlags } from "./flags/contexts-flags.js";
import type { Input } from "./flags/input-flags.js";
import { contextsOutcome, type ContextsView } from "./output/contexts-outcome.js";
import { contextsPrinter } from "./output/contexts-progress.js";
import { failure, type Outcome } from "./output/outcome.js";
import { type ProgressOptions } from "./output/run-printer.js";
import { patchesOf, sourceContextOf, type RunInput } from "./read-input.js";

type CallOptions = ProgressOptions & Omit<RunInput, "content">;

export interface ContextsWork<Result> extends ContextsView<Result> {
  input?: Input;
  /** By default the command runs on every cluster, whatever happens on the others. */
  rollout?: RolloutPolicy;
  /** `context` is given only with `--contexts`. */
  call: (
    set: ObjectSet,
    content: SetInput,
    options: CallOptions,
    context?: string,
  ) => Promise<Result>;
  /** Must pass on every cluster before `call` starts on any. */
  check?: (set: ObjectSet, options: ProgressOptions, context: string) => Promise<unknown>;
  /** Awaited once `call` has succeeded everywhere. */
  finish?: (contexts?: string[]) => Promise<void>;
}

/** All input is checked before any cluster is reached. */
export async function runOnContexts<Result extends object>(
  name: string,
  flags: ClusterFlags & ContextsFlags & { contexts: string[] },
  invocation: Invocation,
  work: ContextsWork<Result>,
): Promise<Outcome> {
  const { signal } = invocation;
  let results: ClusterResult<Result>[];
  try {
    const connection = await connectOptionsOf(flags, invocation);
    const contexts = selectContexts(flags.contexts, await listContexts(connection));
    const sourceContext = sourceContextOf(invocation);
    const file =
      flags.variables === undefined
        ? undefined
        : await readVariablesFile(flags.variables, sourceContext);
    const { input } = work;
    const patches = input && (await patchesOf(input, sourceContext));
    const content = (await input?.source.load(sourceContext)) ?? { objects: [] };
    const filled = [...content.objects, { values: content.chart?.values, patches }];
    const variables = input && variablesByContext(filled, contexts, file);
    const given = { source: input?.description, patches, logs: true } as const;

    const { onEvent, stop } = contextsPrinter(invocation, contexts.length);
    const { namespace, timeout } = flags;
    const setOn = (cluster: Cluster): ObjectSet => cluster.objectSet(name, { namespace });
    const rolling = { namespace, connection, timeout, signal, onEvent };
    const { check } = work;
    try {
      const checked = check
        ? await rollOut(
            contexts,
            (cluster, { context, ...progress }) =>
              check(setOn(cluster), { ...progress, logs: true }, context),
            {
              ...rolling,
              policy: everyCluster,
              onEvent: () => undefined,
            },
          )
        : [];
      if (checked.some(({ error }) => error)) {
        const unstarted = checked.map(({ context, state, error }) => ({
          context,
          error,
          state: error ? state : ("waiting" as const),
        }));
        return contextsOutcome(name, unstarted, work, {
          headline: "the plan was applied to no cluster",
        });
      }
      results = await rollOut(
        contexts,
        (cluster, { context, ...progress }) =>
          work.call(
            setOn(cluster),
            content,
            { ...given, variables: variables?.get(context), ...progress },
            context,
          ),
        { ...rolling, policy: work.rollout ?? everyCluster },
      );
    } finally {
      stop?.();
    }
    if (results.every(({ result }) => result)) await work.finish?.(contexts);
  } catch (error) {
    return failure(error, { set: name, clusters: [] });
  }
  const interruption = signal.aborted ? new KeelsonError("Aborted", "interrupted") : undefined;
  return contextsOutcome(name, results, work, { interruption });
}
