// Runs a command on each cluster of `--contexts`.
import { listContexts } from "../client/config/kubeconfig.js";
import { selectContexts } from "../fleet/contexts.js";
import { rollOut, type ClusterResult } from "../fleet/rollout.js";
import { readVariablesFile, variablesByContext } from "../fleet/variables-file.js";
import type { RolloutPolicy } from "../fleet/waves.js";
import { KeelsonError } from "../objects/errors.js";
import type { ObjectSet } from "../sets/object-set.js";
import type { SetInput } from "../sets/plan/input.js";
import type { Invocation } from "./command.js";
import { connectOptionsOf, type ClusterFlags } from "./flags/cluster-flags.js";
import type { FleetFlags } from "./flags/fleet-flags.js";
import type { Input } from "./flags/input-flags.js";
import { fleetOutcome, type FleetView } from "./output/fleet-outcome.js";
import { fleetPrinter } from "./output/fleet-progress.js";
import { failure, type Outcome } from "./output/outcome.js";
import { type RunHooks } from "./output/run-printer.js";
import { patchesOf, sourceContextOf, type RunInput } from "./read-input.js";

export type CallOptions = RunHooks & Omit<RunInput, "content">;

export interface FleetWork<Result> extends FleetView<Result> {
  input?: Input;
  /** By default the command runs on every cluster, whatever happens on the others. */
  rollout?: RolloutPolicy;
  call: (set: ObjectSet, content: SetInput, options: CallOptions) => Promise<Result>;
}

const everyCluster: RolloutPolicy = { waves: ["100%"], maxFailures: Infinity };

/** All input is checked before any cluster is reached. */
export async function runOnFleet<Result extends object>(
  name: string,
  flags: ClusterFlags & FleetFlags & { contexts: string[] },
  invocation: Invocation,
  work: FleetWork<Result>,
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
    const variables = variablesByContext(filled, contexts, file);
    const given = { source: input?.description, patches, logs: true } as const;

    const { onEvent, stop } = fleetPrinter(invocation, contexts.length);
    const { namespace, timeout } = flags;
    const policy = work.rollout ?? everyCluster;
    results = await rollOut(
      contexts,
      (set, { context, ...hooks }) =>
        work.call(set, content, { ...given, variables: variables.get(context), ...hooks }),
      { set: name, namespace, connection, policy, timeout, signal, onEvent },
    ).finally(stop);
  } catch (error) {
    return failure(error, { set: name, clusters: [] });
  }
  const interruption = signal.aborted ? new KeelsonError("Aborted", "interrupted") : undefined;
  return fleetOutcome(name, results, work, interruption);
}
