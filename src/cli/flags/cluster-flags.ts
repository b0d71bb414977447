// The flags that say which cluster to connect to, and as whom.
import type { Command } from "commander";
import { defaultTimeout } from "../../apply/options.js";
import type { ConnectOptions } from "../../cluster/connect.js";
import { compileHealthChecks, type HealthCheck } from "../../health/checks.js";
import { formatDuration } from "../../objects/duration.js";
import { invalidInput, KeelsonError, messageOf } from "../../objects/errors.js";
import type { Invocation } from "../command.js";
import { loginPrinter } from "../output/login-printer.js";
import type { Format } from "../output/outcome.js";
import { choice, dnsLabel, notEmpty, repeated, timeout } from "./flag-values.js";

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  as?: string;
  asGroup?: string[];
  fieldManager?: string;
  ownerGroup?: string;
  healthChecks?: string;
  timeout?: number;
}

export function addSetArgument(command: Command): void {
  command.argument("<set>", "The set's name, such as shop", dnsLabel);
}

export function addTimeoutFlag(command: Command): void {
  command.option(
    "--timeout <duration>",
    `Give up after this long (default: ${formatDuration(defaultTimeout)})`,
    timeout,
  );
}

export function addHealthChecksFlag(command: Command): void {
  command.option("--health-checks <file>", "A YAML list of CEL health checks", notEmpty);
}

export const yesFlag = ["-y, --yes", "Do not ask; needed where there is no terminal"] as const;
export const allowExecFlag = [
  "--allow-exec <command>",
  "Let kubeconfig Secrets run this plugin; repeatable",
  repeated,
] as const;
export const kubeconfigFlag = [
  "--kubeconfig <file>",
  "Read this, not $KUBECONFIG or ~/.kube/config",
  notEmpty,
] as const;

export function addKubeconfigFlags(command: Command): Command {
  return command
    .option(...kubeconfigFlag)
    .option("--context <name>", "The kubeconfig context to use", notEmpty);
}

/** Adds kubectl's cluster flags, and `-o`. */
export function addClusterFlags(
  command: Command,
  namespaceHelp = "The set's namespace (default: the context's)",
  moreFormats: readonly Format[] = [],
): void {
  command.optionsGroup("Cluster:").option("-n, --namespace <name>", namespaceHelp, dnsLabel);
  addOutputFlags(addLoginFlags(addKubeconfigFlags(command)), moreFormats);
}

export function addLoginFlags(command: Command): Command {
  return command
    .option("--as <user>", "Act as this user", notEmpty)
    .option("--as-group <group>", "Act as a member of this group; repeatable", repeated);
}

export function addOutputFlags(command: Command, moreFormats: readonly Format[] = []): void {
  const formats = ["text", "json", "ndjson", ...moreFormats];
  command
    .optionsGroup("Output:")
    .addOption(choice("-o, --output <format>", "How to print results", formats))
    .helpOption("-h, --help", "Show help");
}

/** The options for `connect()`. Reads the file of `--health-checks`. */
export async function connectOptionsOf(
  flags: ClusterFlags,
  { terminal, signal }: Invocation,
): Promise<ConnectOptions> {
  if (flags.asGroup && flags.as === undefined) {
    throw invalidInput("--as-group needs a user; add --as USER");
  }
  return {
    kubeconfig: flags.kubeconfig,
    context: flags.context,
    signal,
    onLogin: loginPrinter(terminal),
    impersonate: flags.as === undefined ? undefined : { user: flags.as, groups: flags.asGroup },
    owner: { field: flags.fieldManager, group: flags.ownerGroup },
    healthChecks: flags.healthChecks
      ? await readHealthChecks(flags.healthChecks, signal)
      : undefined,
  };
}

/** An invalid check is reported once, with the file's name, before any request. */
async function readHealthChecks(path: string, signal: AbortSignal): Promise<HealthCheck[]> {
  const { readDataFile } = await import("../../manifests/data-file.js");
  const checks = (await readDataFile(path, { signal })) as HealthCheck[];
  if (!Array.isArray(checks)) {
    const shape = "a list of health checks, each with apiVersion, kind and current";
    throw new KeelsonError("InvalidInput", `${path}: expected ${shape}`);
  }
  await compileHealthChecks(checks).catch((cause: unknown) => {
    throw new KeelsonError("InvalidInput", `${path}: ${messageOf(cause)}`, { cause });
  });
  return checks;
}
