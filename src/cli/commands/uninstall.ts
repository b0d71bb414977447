// `keelson uninstall` removes the controller.
import type { Command } from "commander";
import {
  defaultInstallNamespace,
  installationName,
} from "../../controller/install/install-objects.js";
import { planUninstall, uninstall } from "../../controller/install/uninstall.js";
import type { Invocation } from "../command.js";
import { confirmDeletion, requireTerminal } from "../confirm.js";
import {
  addClusterFlags,
  addTimeoutFlag,
  yesFlag,
  type ClusterFlags,
} from "../flags/cluster-flags.js";
import type { Outcome } from "../output/outcome.js";
import { withPrintedChanges } from "../output/run-printer.js";
import { withSet } from "../set-run.js";

type UninstallFlags = ClusterFlags & { yes?: boolean; orphan?: boolean };

export function define(command: Command): void {
  command
    .description("Remove the controller and its CRDs. It shows what would go and asks first.")
    .option(...yesFlag)
    .option("--orphan", "Delete Manifests and Fleets too, but leave their objects");
  addTimeoutFlag(command);
  addClusterFlags(command, `The controller's namespace (default: ${defaultInstallNamespace})`);
}

export const examples = {
  "See what would go, then decide": "keelson uninstall",
  "Remove the controller, and keep all that it applied": "keelson uninstall --orphan --yes",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = { namespace: defaultInstallNamespace, ...command.opts<UninstallFlags>() };
  const { orphan, timeout, namespace } = flags;
  return withSet(installationName, flags, invocation, async (set, cluster) => {
    if (!flags.yes) {
      const { signal } = invocation;
      const entries = await planUninstall(cluster, set, { orphan, timeout, signal });
      // After planning, so that nobody adds --yes just to be refused for another reason.
      requireTerminal("uninstall");
      const question = `Uninstall Keelson from namespace ${namespace}`;
      await confirmDeletion(question, { entries, namespace }, cluster, invocation);
    }
    return withPrintedChanges(invocation, set.namespace, (progress) =>
      uninstall(cluster, set, { orphan, timeout, ...progress }),
    );
  });
}
