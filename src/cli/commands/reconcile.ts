// `keelson reconcile` has the controller reconcile a Manifest or Fleet now.
import { InvalidArgumentError, type Command } from "commander";
import {
  deletedAsAsked,
  requestReconcile,
  type ReconcileOutcome,
  type ReconcileTarget,
} from "../../controller/manifest/reconcile-at.js";
import type { Invocation } from "../command.js";
import { addClusterFlags, addTimeoutFlag, type ClusterFlags } from "../flags/cluster-flags.js";
import { nameOf } from "../output/entry-lines.js";
import type { Outcome } from "../output/outcome.js";
import { withProgress } from "../output/run-printer.js";
import { connectWith } from "../set-run.js";

type Named = Omit<ReconcileTarget, "namespace">;

export function define(command: Command): void {
  command.description(
    "Have the controller check a Manifest or Fleet now, and wait until it is Ready on its present source. Exit status: 0 Ready; 1 not healthy; 2 error.",
  );
  command.argument("<name>", "NAME, manifest/NAME or fleet/NAME", parseName);
  addTimeoutFlag(command);
  addClusterFlags(command, "The resource's namespace (default: the context's)");
}

export const examples = {
  "Await a release, after changing its source": "keelson reconcile shop -n team-a",
  "Await a rollout to many clusters": "keelson reconcile fleet/ingress --timeout 30m",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = command.opts<ClusterFlags>();
  const cluster = await connectWith(flags, invocation);
  const { timeout, namespace = cluster.context.namespace } = flags;
  const target = { ...(command.processedArgs[0] as Named), namespace };
  const result = withProgress(invocation, { namespace }, ({ signal, onEvent }) =>
    requestReconcile(cluster, target, { signal, timeout, onEvent }),
  );
  return outcomeOf(await result.finally(() => cluster.close()));
}

function outcomeOf(result: ReconcileOutcome): Outcome {
  const { namespace, status, message, revision } = result;
  const name = nameOf(result, namespace);
  const document = { ...result, healthy: status === "Current" };
  if (document.healthy)
    return { status: 0, document, lines: () => [{ text: `${name} is Ready at ${revision}` }] };
  if (result.reason === deletedAsAsked)
    return { status: 0, document, lines: () => [{ text: `${name} ${message}` }] };
  const cause = status === "InProgress" ? "timed out: " : "";
  const error = { code: "NotHealthy", message: `${cause}${name}: ${message}` };
  return { status: 1, document, error };
}

/** Also accepts what `kubectl get -o name` prints. */
function parseName(text: string): Named {
  const match = /^(?:(manifest|fleet)s?(?:\.keelson\.dev)?\/)?([a-z0-9][-a-z0-9.]*)$/i.exec(text);
  if (!match?.[2]) throw new InvalidArgumentError("Give NAME, manifest/NAME or fleet/NAME.");
  const kinds = ["Manifest", "Fleet"] as const;
  return { kind: kinds.find((it) => it.toLowerCase() === match[1]?.toLowerCase()), name: match[2] };
}
