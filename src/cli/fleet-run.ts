// Runs a command on each cluster of `--contexts`.
import { listContexts } from "../client/config/kubeconfig.js";
import { selectContexts } from "../fleet/contexts.js";
import { rollOut, type ClusterResult } from "../fleet/rollout.js";
import { objectsByContext, readVariablesFile } from "../fleet/variables-file.js";
import type { RolloutPolicy } from "../fleet/waves.js";
import { KeelsonError } from "../objects/errors.js";
import type { ObjectSet } from "../sets/object-set.js";
import type { SetInput } from "../sets/plan/input.js";
import type { Source } from "../sources/source.js";
import type { Invocation } from "./command.js";
import { connectOptionsOf, type ClusterFlags } from "./flags/cluster-flags.js";
import type { FleetFlags } from "./flags/fleet-flags.js";
import { fleetOutcome, type FleetView } from "./output/fleet-outcome.js";
import { fleetPrinter } from "./output/fleet-progress.js";
import { failure, type Outcome } from "./output/outcome.js";
import { printWarning, type RunHooks } from "./output/run-printer.js";

export interface FleetWork<Result> extends FleetView<Result> {
  input?: Source;
  /** By default the command runs on every cluster, whatever happens on the others. */
  rollout?: RolloutPolicy;
  call: (set: ObjectSet, objects: SetInput, hooks: RunHooks) => Promise<Result>;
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
    const onWarning = (message: string): void => printWarning(invocation, message);
    const variables =
      flags.variables === undefined
        ? undefined
        : await readVariablesFile(flags.variables, { onWarning, signal });
    const { objects = [] } = (await work.input?.load({ local: true, onWarning, signal })) ?? {};
    const objectsFor = objectsByContext(objects, contexts, variables);

    const { onEvent, stop } = fleetPrinter(invocation, contexts.length);
    const { namespace, timeout } = flags;
    const policy = work.rollout ?? everyCluster;
    results = await rollOut(
      contexts,
      (set, { context, ...hooks }) => work.call(set, objectsFor(context), { ...hooks, logs: true }),
      { set: name, namespace, connection, policy, timeout, signal, onEvent },
    ).finally(stop);
  } catch (error) {
    return failure(error, { set: name, clusters: [] });
  }
  const interruption = signal.aborted ? new KeelsonError("Aborted", "interrupted") : undefined;
  return fleetOutcome(name, results, work, interruption);
}
