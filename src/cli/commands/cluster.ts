// `keelson cluster` adds, lists and removes the clusters of a hub.
import type { Command } from "commander";
import { ClusterPool } from "../../cluster/cluster-pool.js";
import type { Cluster } from "../../cluster/cluster.js";
import { addCluster } from "../../controller/clusters/add.js";
import { clusterRecordOf } from "../../controller/clusters/cluster-secret.js";
import { planAdd, type AddPlan } from "../../controller/clusters/plan-add.js";
import { planRemove, removeCluster, revokeCommands } from "../../controller/clusters/remove.js";
import { allowsInventories } from "../../controller/clusters/rights.js";
import {
  clusterSecrets,
  readManifestsByCluster,
  summaryOf,
} from "../../controller/clusters/list.js";
import { ignoring } from "../../objects/errors.js";
import type { NamespacedName } from "../../objects/identity.js";
import { subcommandOf, type Invocation } from "../command.js";
import { confirm, requireTerminal } from "../confirm.js";
import { addAddFlags, addRequestOf, type AddFlags } from "../flags/cluster-add-flags.js";
import { addClusterFlags, yesFlag, type ClusterFlags } from "../flags/cluster-flags.js";
import { notEmpty } from "../flags/flag-values.js";
import { objectName } from "../flags/pair-values.js";
import {
  addedLines,
  clusterLines,
  departureTexts,
  howToRevoke,
  useTexts,
} from "../output/cluster-lines.js";
import { noneFound, type Outcome } from "../output/outcome.js";
import { printWarning } from "../output/run-printer.js";
import { connectWith } from "../set-run.js";

interface Flags extends ClusterFlags, AddFlags {
  fromContext?: string;
  fromKubeconfig?: string;
  keepCredential?: boolean;
  yes?: boolean;
}

interface Scope {
  hub: Cluster;
  /** The cluster of `--from-context`. */
  target: Cluster | undefined;
  secret: NamespacedName;
  flags: Flags;
  invocation: Invocation;
}

export function define(command: Command): void {
  command.description("Add, list and remove the clusters that a hub manages.");
  const sub = subcommandOf.bind(undefined, command);
  const fromKubeconfig = "The file with that context (default: the hub's kubeconfig)";
  addAddFlags(
    sub(
      "add",
      "Make an account on a cluster, and store its credential on the hub",
      "Run again, it changes only what its flags name.",
    )
      .argument("<cluster>", "Its name on the hub, such as prod-eu", objectName)
      .requiredOption("--from-context <name>", "Your own login to that cluster", notEmpty)
      .option("--from-kubeconfig <file>", fromKubeconfig, notEmpty),
  );
  sub("list", "List the clusters, with their labels and Manifests").option(
    "-A, --all-namespaces",
    "List those of every namespace",
  );
  sub(
    "remove",
    "Take a cluster off the hub, and revoke its credential",
    "Its sets stay. It asks first.",
  )
    .argument("<cluster>", "Its name on the hub", objectName)
    .option(...yesFlag)
    .option("--from-context <name>", "Revoke with your own login to that cluster", notEmpty)
    .option("--from-kubeconfig <file>", fromKubeconfig, notEmpty)
    .option("--keep-credential", "Revoke nothing, as when another hub has a copy of the Secret");
  for (const leaf of command.commands)
    addClusterFlags(leaf, "The namespace on the hub (default: the context's)");
}

export const examples = {
  "Add a cluster": "keelson cluster add prod-eu --from-context eks-eu --label env=prod -n platform",
  "Let the hub work in one namespace only":
    "keelson cluster add prod-eu --from-context eks-eu --role admin --namespaces shop",
  "See how each is doing": "keelson cluster list -n platform",
  "Take one off the hub, and leave its workloads": "keelson cluster remove prod-eu -n platform",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = command.opts<Flags>();
  const { fromContext: context, fromKubeconfig: kubeconfig = flags.kubeconfig } = flags;
  const hub = await connectWith(flags, invocation);
  let target: Cluster | undefined;
  try {
    if (context ?? flags.fromKubeconfig)
      target = await connectWith({ kubeconfig, context }, invocation);
    const namespace = flags.namespace ?? hub.context.namespace;
    const secret = { namespace, name: command.args[0] ?? "" };
    const subcommands: Record<string, typeof add> = { add, list, remove };
    return await subcommands[command.name()]!({ hub, target, secret, flags, invocation });
  } finally {
    await Promise.all([hub.close(), target?.close()]);
  }
}

const nameOf = ({ config }: Cluster): string => config.context ?? config.server;

async function add({ hub, target, secret, flags, invocation }: Scope): Promise<Outcome> {
  const { signal, terminal } = invocation;
  const plan = await planAdd(hub, target!, await addRequestOf(flags, secret), signal);
  const departures = departureTexts(plan);
  terminal.note(...departures.map((text) => ({ text })));
  if (departures.length > 0 && !flags.yes) {
    requireTerminal("give it these labels");
    await confirm(`Give ${secret.name} these labels on ${nameOf(hub)}`, invocation);
  }
  const warnings = await warningsOf(hub, plan, signal);
  const added = await addCluster(hub, target!, plan, signal);
  for (const warning of warnings) printWarning(invocation, warning);
  const document = { ...added, fleets: plan.fleets?.selecting };
  return { status: 0, document, lines: () => addedLines(added, nameOf(hub), plan) };
}

async function warningsOf(hub: Cluster, plan: AddPlan, signal: AbortSignal): Promise<string[]> {
  const { rules, record, stored } = plan;
  const { namespace, name } = plan.secret.metadata;
  const others = await clusterSecrets(hub.client, { namespace, signal }).catch(
    ignoring("Forbidden"),
  );
  const twin = others?.find(
    (it) =>
      it.metadata.name !== name &&
      record.clusterUid &&
      clusterRecordOf(it)?.clusterUid === record.clusterUid,
  );
  const former = clusterRecordOf(stored);
  const commands = former ? revokeCommands(former) : [];
  return [
    twin && `${twin.metadata.name} is the same cluster; let no Fleet select both for long`,
    rules &&
      !allowsInventories(rules) &&
      "these rights cannot write Secrets, and so no set's inventory; only a Manifest with a serviceAccountName that they may impersonate will work",
    stored &&
      former?.account.name !== record.account.name &&
      `the Secret's former credential is not revoked, as it may be in use elsewhere\n${howToRevoke(commands)}`,
  ].filter((it) => typeof it === "string");
}

async function list({ hub, secret, flags, invocation }: Scope): Promise<Outcome> {
  const { signal } = invocation;
  const { allNamespaces = false } = flags;
  const query = { namespace: allNamespaces ? undefined : secret.namespace, signal };
  const [secrets, manifestsOf] = await Promise.all([
    clusterSecrets(hub.client, query),
    readManifestsByCluster(hub.client, query),
  ]);
  const clusters = secrets.map(summaryOf).map((it) => ({ ...it, manifests: manifestsOf?.(it) }));
  const whenEmpty = noneFound("clusters", query.namespace);
  return {
    status: 0,
    document: { clusters },
    lines: () => clusterLines(clusters, allNamespaces),
    whenEmpty,
  };
}

async function remove({ hub, target, secret, flags, invocation }: Scope): Promise<Outcome> {
  const { signal, terminal } = invocation;
  const pool = new ClusterPool(hub);
  hub.onClose(() => pool.close());
  const { keepCredential } = flags;
  const plan = await planRemove(hub, pool, { ...secret, target, keepCredential }, signal);
  const { fleets, manifests, account, revocation } = plan;
  const uses = useTexts(plan).map((text) => ({ text }));
  if (!flags.yes) {
    const fate = revocation.revoke ? "be revoked" : `not be revoked: ${revocation.reason}`;
    terminal.note(...uses, { text: `Its credential will ${fate}.` });
    requireTerminal("remove the cluster");
    const question = `Remove ${secret.name} from namespace ${secret.namespace} on ${nameOf(hub)}`;
    await confirm(question, invocation);
  }
  const reason = await removeCluster(hub, plan, signal);
  const revoked = reason === undefined;
  const commands = revoked ? [] : plan.commands;
  if (!revoked)
    printWarning(invocation, `the credential is not revoked: ${reason}\n${howToRevoke(commands)}`);
  const done = `cluster/${secret.name} removed${revoked ? ", and its credential revoked" : ""}`;
  return {
    // A revocation that was due and failed is an error. One that was never due has been announced.
    status: revocation.revoke && !revoked ? 2 : 0,
    document: { ...secret, fleets, manifests, account, revoked, reason, commands },
    lines: () => [...(flags.yes ? uses : []), { text: done }],
  };
}
