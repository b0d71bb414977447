// `keelson install` installs or upgrades the controller.
import { InvalidArgumentError, Option, type Command } from "commander";
import { controllerPodOf } from "../../controller/install/deployment.js";
import {
  defaultInstallNamespace,
  defaultReplicas,
  defaultShards,
  installationName,
  installObjects,
  type InstallOptions,
} from "../../controller/install/install-objects.js";
import { install, installCrds } from "../../controller/install/install.js";
import { describeSettings } from "../../controller/install/settings.js";
import { isAggregated, isTeamRole, teamRoleName } from "../../controller/install/team-role.js";
import { toYaml } from "../../manifests/write.js";
import type { RunEvent } from "../../objects/change-set.js";
import { invalidInput } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Invocation } from "../command.js";
import { addClusterFlags, addTimeoutFlag, type ClusterFlags } from "../flags/cluster-flags.js";
import { wholeNumber } from "../flags/flag-values.js";
import { addSettingFlags, podSettingsOf } from "../flags/install-flags.js";
import { linesOf, type Line } from "../output/line.js";
import type { Outcome } from "../output/outcome.js";
import { withPrintedChanges } from "../output/run-printer.js";
import { withSet } from "../set-run.js";

interface InstallFlags extends ClusterFlags, InstallOptions {
  crdsOnly?: boolean;
  print?: boolean;
  wait: boolean;
  adopt?: boolean;
}

export function define(command: Command): void {
  const crdsOnly = new Option("--crds-only", "Install only the CRDs, and delete nothing");
  command
    .description("Install or upgrade the controller, with its CRDs and rights, and wait for it.")
    .option("--image <image>", "The controller's image, built from the Dockerfile", imageName)
    .option(
      "--shards <count>",
      `Divide the clusters among Deployments (default: as installed, or ${defaultShards})`,
      wholeNumber(1, 100),
    )
    .option(
      "--replicas <count>",
      `Pods per shard: a leader and standbys (default: as installed, or ${defaultReplicas})`,
      wholeNumber(0, 100),
    )
    .option(
      "--aggregate-roles",
      "Let the roles edit and admin write Manifests and Fleets (default)",
    )
    .option("--no-aggregate-roles", `Leave that to those who are bound to ${teamRoleName}`)
    .addOption(crdsOnly)
    .option("--print", "Print the objects of a new installation, and touch no cluster")
    .option("--no-wait", "Do not wait until the controller is ready")
    .option("--adopt", "Take over an installation that another tool made");
  addTimeoutFlag(command);
  crdsOnly.conflicts([
    "image",
    "shards",
    "replicas",
    "aggregateRoles",
    ...addSettingFlags(command),
  ]);
  addClusterFlags(command, `The controller's namespace (default: ${defaultInstallNamespace})`);
}

export const examples = {
  "Install, or upgrade and keep what was set": "keelson install --image registry.example/keelson:1",
  "Scale out": "keelson install --image registry.example/keelson:1 --shards 3",
  "Give it more memory, on nodes of its own":
    "keelson install --limits memory=6Gi --node-selector pool=infra --toleration infra:NoSchedule",
  "Take a setting away": "keelson install --unset toleration",
  "Prepare for a controller outside the cluster": "keelson install --crds-only",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = { namespace: defaultInstallNamespace, ...command.opts<InstallFlags>() };
  const { image, shards, replicas, aggregateRoles, namespace } = flags;
  const settings = { shards, replicas, aggregateRoles, ...podSettingsOf(command) };
  const changesSettings = Object.values(settings)
    .flat()
    .some((it) => it !== undefined);
  if (image === undefined && !flags.crdsOnly && (flags.print || !changesSettings)) {
    const message = "name the controller's image with --image, or pass --crds-only";
    throw invalidInput(message);
  }
  if (flags.print) {
    const items = installObjects({ ...settings, image, namespace });
    return {
      status: 0,
      document: { apiVersion: "v1", kind: "List", items },
      lines: () => linesOf(items.map(toYaml).join("---\n").trimEnd()),
    };
  }

  const { wait, adopt, timeout } = flags;
  let summary: Summary | undefined;
  const outcome = await withSet(installationName, flags, invocation, (set, cluster) =>
    withPrintedChanges(invocation, set.namespace, (progress) => {
      // The user gave no input, so there is no revision of theirs to announce.
      const onEvent = (event: RunEvent): void => {
        if (event.type !== "revision") progress.onEvent(event);
      };
      const options = { wait, adopt, timeout, ...progress, onEvent };
      if (flags.crdsOnly) return installCrds(cluster, set, options);
      const onApplied = (objects: readonly KubeObject[]): void =>
        void (summary = summaryOf(objects));
      return install(cluster, set, { ...settings, image }, { ...options, onApplied });
    }),
  );
  if (!summary) return outcome;
  const lines = [...(outcome.lines?.() ?? []), ...summaryLines(summary)];
  return { ...outcome, document: { ...outcome.document, ...summary }, lines: () => lines };
}

/** Flags add to what is installed, so the result shows the sum. */
interface Summary {
  /** Those of the first shard. */
  settings: Record<string, string[]>;
  aggregated: boolean;
}

function summaryOf(objects: readonly KubeObject[]): Summary {
  const [first] = objects.flatMap((it) => controllerPodOf(it) ?? []);
  const aggregated = objects.filter(isTeamRole).some(isAggregated);
  return { settings: first ? describeSettings(first) : {}, aggregated };
}

function summaryLines({ settings, aggregated }: Summary): Line[] {
  const set = Object.entries(settings).filter(([, items]) => items.length > 0);
  const roles = aggregated
    ? "The roles edit and admin may write Manifests and Fleets."
    : `The roles edit and admin may not write Manifests or Fleets; bind ${teamRoleName} to those who may.`;
  const texts = set.map(([name, items]) => `  ${name}: ${items.join(" ")}`);
  return ["", "The controller has", ...texts, roles].map((text) => ({ text }));
}

/** The API server takes any text for an image, so a typo would show only on a node. */
function imageName(text: string): string {
  if (/^[\w[][\w.:/@[\]-]*$/.test(text) && !/:\/\/|[:/@]$/.test(text)) return text;
  throw new InvalidArgumentError("Give an image such as registry.example/keelson:1.");
}
