import { Option, type Command } from "commander";
import type { ConnectOptions } from "../../cluster/connect.js";
import { KeelsonError } from "../../objects/errors.js";
import { dnsLabel, notEmpty, repeated, timeout } from "./flag-values.js";

/** The flags that say which cluster to reach, and how. */
export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  as?: string;
  asGroup?: string[];
  fieldManager?: string;
  healthChecks?: string;
  timeout?: number;
}

export function addSetArgument(command: Command): void {
  command.argument("<set>", "The set's name, such as shop", dnsLabel);
}

export function addTimeoutFlag(command: Command): void {
  command.option("--timeout <duration>", "Give up after this long (default: 5m)", timeout);
}

export function addHealthChecksFlag(command: Command): void {
  command.option("--health-checks <file>", "A YAML list of CEL health checks", notEmpty);
}

/** Adds kubectl's cluster flags, and `-o`. */
export function addClusterFlags(
  command: Command,
  namespaceHelp = "The set's namespace (default: the context's)",
): void {
  command
    .optionsGroup("Cluster:")
    .option("-n, --namespace <name>", namespaceHelp, dnsLabel)
    .option("--kubeconfig <file>", "Read this, not $KUBECONFIG or ~/.kube/config", notEmpty)
    .option("--context <name>", "The kubeconfig context to use", notEmpty)
    .option("--as <user>", "Act as this user", notEmpty)
    .option("--as-group <group>", "Act as a member of this group; repeatable", repeated)
    .optionsGroup("Output:")
    .addOption(
      new Option("-o, --output <format>", "How to print results").choices([
        "text",
        "json",
        "ndjson",
      ]),
    )
    .helpOption("-h, --help", "Show help");
}

/** What the flags ask of `connect()`. It reads the file of health checks. */
export async function connectOptionsOf(
  flags: ClusterFlags,
  signal: AbortSignal,
): Promise<ConnectOptions> {
  if (flags.asGroup && flags.as === undefined) {
    throw new KeelsonError("InvalidInput", "--as-group needs a user; add --as USER");
  }
  const options: ConnectOptions = {
    kubeconfig: flags.kubeconfig,
    context: flags.context,
    signal,
    impersonate: flags.as === undefined ? undefined : { user: flags.as, groups: flags.asGroup },
    owner: flags.fieldManager === undefined ? undefined : { field: flags.fieldManager },
  };
  if (flags.healthChecks === undefined) return options;
  const { readHealthChecks } = await import("./health-checks-file.js");
  return { ...options, healthChecks: await readHealthChecks(flags.healthChecks, signal) };
}
