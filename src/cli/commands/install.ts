// `keelson install` installs or upgrades the controller.
import { InvalidArgumentError, Option, type Command } from "commander";
import {
  defaultNamespace,
  defaultReplicas,
  defaultShards,
  installationName,
  installObjects,
  type InstallOptions,
} from "../../controller/install/install-objects.js";
import { install } from "../../controller/install/install.js";
import { toYaml } from "../../manifests/write.js";
import type { RunEvent } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import type { Invocation } from "../command.js";
import { addClusterFlags, addTimeoutFlag, type ClusterFlags } from "../flags/cluster-flags.js";
import { wholeNumber } from "../flags/flag-values.js";
import { linesOf } from "../output/line.js";
import type { Outcome } from "../output/outcome.js";
import { withChanges } from "../output/run-printer.js";
import { withSet } from "../set-run.js";

interface InstallFlags extends ClusterFlags, InstallOptions {
  crdsOnly?: boolean;
  print?: boolean;
  wait: boolean;
  adopt?: boolean;
}

export function define(command: Command): void {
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
    .addOption(
      new Option("--crds-only", "Install only the CRDs, and delete nothing").conflicts([
        "image",
        "shards",
        "replicas",
      ]),
    )
    .option("--print", "Print the objects of a new installation, and touch no cluster")
    .option("--no-wait", "Do not wait until the controller is ready")
    .option("--adopt", "Take over an installation that another tool made");
  addTimeoutFlag(command);
  addClusterFlags(command, `The controller's namespace (default: ${defaultNamespace})`);
}

export const examples = {
  "Install, or upgrade and keep what was set": "keelson install --image registry.example/keelson:1",
  "Scale out": "keelson install --image registry.example/keelson:1 --shards 3",
  "Prepare for a controller outside the cluster": "keelson install --crds-only",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = { namespace: defaultNamespace, ...command.opts<InstallFlags>() };
  if (flags.image === undefined && !flags.crdsOnly) {
    const message = "name the controller's image with --image, or pass --crds-only";
    throw new KeelsonError("InvalidInput", message);
  }
  if (flags.print) {
    const items = installObjects(flags);
    return {
      status: 0,
      document: { apiVersion: "v1", kind: "List", items },
      lines: () => linesOf(items.map(toYaml).join("---\n").trimEnd()),
    };
  }

  const { wait, adopt, timeout } = flags;
  return withSet(installationName, flags, invocation, (set, cluster) =>
    withChanges(invocation, set.namespace, (hooks) => {
      // The user gave no input, so there is no revision of theirs to announce.
      const onEvent = (event: RunEvent): void => {
        if (event.type !== "revision") hooks.onEvent(event);
      };
      return install(cluster, set, flags, { wait, adopt, timeout, ...hooks, onEvent });
    }),
  );
}

/** The API server takes any text for an image, so a typo would show only on a node. */
function imageName(text: string): string {
  if (/^[\w[][\w.:/@[\]-]*$/.test(text) && !/:\/\/|[:/@]$/.test(text)) return text;
  throw new InvalidArgumentError("Give an image such as registry.example/keelson:1.");
}
