import type { Command } from "commander";
import { defaultNamespace, installationName } from "../../controller/install/install-objects.js";
import { planUninstall, uninstall } from "../../controller/install/uninstall.js";
import { KeelsonError } from "../../objects/errors.js";
import { examples, type Invocation } from "../command.js";
import { canAsk, confirm } from "../confirm.js";
import { addClusterFlags, addTimeoutFlag, type ClusterFlags } from "../flags/cluster-flags.js";
import { entryLine, totalsLines } from "../output/entry-lines.js";
import type { Outcome } from "../output/outcome.js";
import { printing, withSet } from "../set-run.js";

interface UninstallFlags extends ClusterFlags {
  yes?: boolean;
  orphan?: boolean;
}

export function define(command: Command): void {
  command
    .description("Remove the controller and its CRDs. It shows what would go and asks first.")
    .option("-y, --yes", "Do not ask; needed where there is no terminal")
    .option("--orphan", "Delete Manifests and Fleets too, but leave their objects");
  addTimeoutFlag(command);
  addClusterFlags(command, `The controller's namespace (default: ${defaultNamespace})`);
  command.addHelpText(
    "after",
    examples(
      ["See what would go, then decide", "keelson uninstall"],
      ["Remove the controller, and keep all that it applied", "keelson uninstall --orphan --yes"],
    ),
  );
}

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = { namespace: defaultNamespace, ...command.opts<UninstallFlags>() };
  const { orphan, timeout, namespace } = flags;
  return withSet(installationName, flags, invocation, async (set, cluster) => {
    if (!flags.yes) {
      const plan = await planUninstall(cluster, set, {
        orphan,
        timeout,
        signal: invocation.signal,
      });
      // Only now, so that nobody adds --yes just to be refused for another reason.
      if (!canAsk()) {
        const message = "there is no terminal to ask on; add --yes to uninstall";
        throw new KeelsonError("InvalidInput", message);
      }
      for (const entry of plan) invocation.terminal.note(entryLine(entry, namespace, true));
      const { context, server } = cluster.config;
      const question = `Uninstall Keelson from namespace ${namespace} on ${context ?? server}?`;
      if (!(await confirm(question, invocation))) {
        throw new KeelsonError("Aborted", "not confirmed; nothing was deleted");
      }
    }
    const changes = await printing(set, invocation, { printsChanges: true }, (hooks) =>
      uninstall(cluster, set, { orphan, timeout, ...hooks }),
    );
    return { status: 0, document: changes, lines: () => totalsLines(changes.entries) };
  });
}
