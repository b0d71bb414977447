// `keelson controller` runs the controller for Manifests and Fleets.
import { readFile } from "node:fs/promises";
import { setFlagsFromString } from "node:v8";
import { InvalidArgumentError, Option, type Command } from "commander";
import { connect } from "../../cluster/connect.js";
import type { ListenerSettings } from "../../controller/listener.js";
import { parseHost, type HostPattern } from "../../controller/notify/hosts.js";
import { defaultWorkers } from "../../controller/reconciler/options.js";
import { onlyShard, type Shard } from "../../controller/shards.js";
import { maskQuoted } from "../../masking/text-masking.js";
import { invalidInput, KeelsonError, messageOf } from "../../objects/errors.js";
import { decodeText } from "../../objects/text.js";
import type { Invocation } from "../command.js";
import { addKubeconfigFlags, allowExecFlag, type ClusterFlags } from "../flags/cluster-flags.js";
import { choice, dnsLabel, flagValue, notEmpty, wholeNumber } from "../flags/flag-values.js";
import type { Outcome } from "../output/outcome.js";

type Address = ListenerSettings["address"];

const logLevels = ["debug", "info", "warn"];

interface Flags extends ClusterFlags {
  leaderElect?: boolean;
  leaderElectNamespace?: string;
  shard?: Shard;
  concurrency?: number;
  allowExec?: string[];
  allowNotify?: HostPattern[];
  metricsAddress?: Address;
  logLevel?: string;
  listenerAddress?: Address;
  listenerCert?: string;
  listenerKey?: string;
  listenerClientCa?: string;
  listenerTrustProxy?: boolean;
  listenerNoVerify?: boolean;
}

export function define(command: Command): void {
  command
    .description("Reconcile a cluster's Manifests and Fleets until stopped. Logs JSON lines.")
    .option("--leader-elect", "Stand by unless this process holds the Lease")
    .addOption(
      new Option(
        "--leader-elect-namespace <name>",
        "The Lease's namespace (default: the context's)",
      )
        .argParser(dnsLabel)
        .implies({ leaderElect: true }),
    )
    .option("--shard <i/n>", "Take the I-th of N shares of the clusters, from 1", shard)
    .option(
      "--concurrency <n>",
      `Manifests to reconcile at once (default: ${defaultWorkers})`,
      wholeNumber(1, 1000),
    )
    .option(...allowExecFlag)
    .option(
      "--allow-notify <host>",
      "Let notifications go to HOST[:PORT] or *.DOMAIN; repeatable",
      hosts,
    )
    .option("--metrics-address <host:port>", "Serve /metrics, /healthz and /readyz", address)
    .addOption(choice("--log-level <level>", "The least to log (default: info)", logLevels))
    .optionsGroup("Listener:")
    .option("--listener-address <host:port>", "Let managed clusters ask for a reconcile", address)
    .option("--listener-cert <file>", "The listener's TLS certificate", notEmpty)
    .option("--listener-key <file>", "Its key", notEmpty)
    .option("--listener-client-ca <file>", "The authority that senders must chain to", notEmpty)
    .option("--listener-trust-proxy", "Take the sender from X-Forwarded-Client-Cert")
    .option("--listener-no-verify", "Accept events from anyone")
    .optionsGroup("Cluster:");
  addKubeconfigFlags(command);
}

export const examples = {
  "Run it from a kubeconfig": "keelson install --crds-only && keelson controller",
  "Let Fleets and Manifests notify Slack": "keelson controller --allow-notify hooks.slack.com",
  "Run the second of three shards": "keelson controller --leader-elect --shard 2/3",
};

export async function run(command: Command, { signal }: Invocation): Promise<Outcome> {
  const flags = command.opts<Flags>();
  const [{ pino }, { ControllerProcess }] = await Promise.all([
    import("pino").then((module) => module.default),
    import("../../controller/process.js"),
  ]);
  const log = pino({
    level: flags.logLevel ?? "info",
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const { kubeconfig, context, allowExec, allowNotify, metricsAddress, concurrency } = flags;
  const listener = await listenerOf(flags);
  const cluster = await connect({
    kubeconfig,
    context,
    signal,
    // A warning may quote a value, which may have come from a Secret.
    onWarning: (text) => log.warn(maskQuoted(text)),
    onLogin: (event) => {
      if (event.type === "stderr") log.warn({ plugin: event.command }, event.text.trim());
    },
  });
  const namespace = flags.leaderElectNamespace ?? cluster.context.namespace;
  const settings = {
    allowExec,
    allowNotify,
    metricsAddress,
    concurrency,
    listener,
    shard: flags.shard ?? onlyShard,
    leaseNamespace: flags.leaderElect ? namespace : undefined,
  };
  // V8 would let the heap grow to four times what is live before it collects.
  setFlagsFromString("--heap-growing-percent=50");
  await new ControllerProcess(cluster, settings, log).run(signal).finally(() => cluster.close());
  return { status: 0, document: {} };
}

async function listenerOf(flags: Flags): Promise<ListenerSettings | undefined> {
  if (!flags.listenerAddress) {
    if (!Object.keys(flags).some((flag) => flag.startsWith("listener"))) return undefined;
    throw invalidInput("the listener's flags need --listener-address");
  }
  return {
    address: flags.listenerAddress,
    cert: await textOf(flags.listenerCert),
    key: await textOf(flags.listenerKey),
    clientCa: await textOf(flags.listenerClientCa),
    trustProxy: flags.listenerTrustProxy,
    verify: !flags.listenerNoVerify,
  };
}

async function textOf(path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const bytes = await readFile(path).catch((cause: unknown) => {
    throw new KeelsonError("InvalidInput", `cannot read ${path}: ${messageOf(cause)}`, { cause });
  });
  return decodeText(bytes, path);
}

function address(text: string): Address {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:.]+)\]|([^:]*)):(\d{1,5})$/i.exec(text) ?? [];
  if (Number(port) <= 65535) return { host: bracketed ?? (plain || undefined), port: Number(port) };
  throw new InvalidArgumentError("Give HOST:PORT, or :PORT for every interface.");
}

function hosts(text: string, earlier: HostPattern[] = []): HostPattern[] {
  return [...earlier, flagValue(parseHost)(text)];
}

function shard(text: string): Shard {
  const [index = 0, count = 0] = /^\d{1,3}\/\d{1,3}$/.test(text) ? text.split("/").map(Number) : [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError("Give I/N, such as 2/3, with I from 1 to N.");
}
