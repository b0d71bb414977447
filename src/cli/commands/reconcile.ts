import { InvalidArgumentError, type Command } from "commander";
import { connect } from "../../cluster/connect.js";
import {
  requestReconcile,
  type ReconcileOutcome,
  type ReconcileTarget,
} from "../../controller/manifest/reconcile-at.js";
import { examples, type Invocation } from "../command.js";
import {
  addClusterFlags,
  addTimeoutFlag,
  connectOptionsOf,
  type ClusterFlags,
} from "../flags/cluster-flags.js";
import { nameOf } from "../output/entry-lines.js";
import type { Outcome } from "../output/outcome.js";
import { printWarning, runPrinter } from "../output/run-printer.js";

type Named = Omit<ReconcileTarget, "namespace">;

export function define(command: Command): void {
  command.description(
    "Have the controller check a Manifest or Fleet now, and wait until it is Ready on its present source. Exit status: 0 Ready; 1 not healthy; 2 error.",
  );
  command.argument("<name>", "NAME, manifest/NAME or fleet/NAME", parseName);
  addTimeoutFlag(command);
  addClusterFlags(command, "The resource's namespace (default: the context's)");
  command.addHelpText(
    "after",
    examples(
      ["Await a release, after changing its source", "keelson reconcile shop -n team-a"],
      ["Await a rollout to many clusters", "keelson reconcile fleet/ingress --timeout 30m"],
    ),
  );
}

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const { signal } = invocation;
  const flags = command.opts<ClusterFlags>();
  const cluster = await connect({
    ...(await connectOptionsOf(flags, signal)),
    onWarning: (message) => printWarning(invocation, message),
  });
  const { timeout, namespace = cluster.config.namespace ?? "default" } = flags;
  const target = { ...(command.processedArgs[0] as Named), namespace };
  const { onEvent, stop } = runPrinter(invocation, { home: namespace, printsChanges: false });
  try {
    return outcomeOf(await requestReconcile(cluster, target, { signal, timeout, onEvent }));
  } finally {
    stop();
    await cluster.close();
  }
}

function outcomeOf(result: ReconcileOutcome): Outcome {
  const { namespace, status, message, revision } = result;
  const name = nameOf(result, namespace);
  const document = { ...result, healthy: status === "Current" };
  if (document.healthy)
    return { status: 0, document, lines: () => [{ text: `${name} is Ready at ${revision}` }] };
  const cause = status === "InProgress" ? "timed out: " : "";
  const error = { code: "NotHealthy", message: `${cause}${name}: ${message}` };
  return { status: 1, document, error };
}

/** It also takes what `kubectl get -o name` prints. */
function parseName(text: string): Named {
  const match = /^(?:(manifest|fleet)s?(?:\.keelson\.dev)?\/)?([a-z0-9][-a-z0-9.]*)$/i.exec(text);
  if (!match?.[2]) throw new InvalidArgumentError("Give NAME, manifest/NAME or fleet/NAME.");
  const kinds = ["Manifest", "Fleet"] as const;
  return { kind: kinds.find((it) => it.toLowerCase() === match[1]?.toLowerCase()), name: match[2] };
}
