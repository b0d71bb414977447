// `keelson ui` serves a page that shows Fleets and sets.
import type { Command } from "commander";
import type { PageBundle } from "../../web/server/page-files.js";
import { servePage } from "../../web/server/serve-page.js";
import type { Invocation } from "../command.js";
import {
  addKubeconfigFlags,
  addLoginFlags,
  allowExecFlag,
  type ClusterFlags,
} from "../flags/cluster-flags.js";
import { dnsLabel, wholeNumber } from "../flags/flag-values.js";
import type { Outcome } from "../output/outcome.js";
import { connectWith } from "../set-run.js";

/** The page's script and styles, which the bundler fills in. */
declare const KEELSON_PAGE: PageBundle;

export function define(command: Command): void {
  command
    .description(
      "Serve a page on loopback until Ctrl-C, and print its address. It shows Fleets, clusters " +
        "and sets, and steers rollouts, with your own rights. So can anyone who has the address.",
    )
    .option("--port <N>", "The port to listen on (default: a free one)", wholeNumber(0, 65_535))
    .option(...allowExecFlag)
    .optionsGroup("Cluster:")
    .option("-n, --namespace <name>", "Show only this namespace (default: all)", dnsLabel);
  addLoginFlags(addKubeconfigFlags(command));
}

export const examples = {
  "See every Fleet and set": "keelson ui",
  "See one team's, on a fixed port": "keelson ui -n team-a --port 8080",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const { terminal, signal } = invocation;
  const flags = command.opts<ClusterFlags & { port?: number; allowExec?: string[] }>();
  const { port, namespace, allowExec } = flags;
  const hub = await connectWith(flags, invocation);
  const context = hub.config.context ?? new URL(hub.config.server).host;
  const onListening = (address: string): void => {
    terminal.note({ text: `Showing ${context} until Ctrl-C. Open this, and keep it to yourself:` });
    terminal.print([{ text: address }]);
  };
  const settings = { bundle: KEELSON_PAGE, context, port, namespace, allowExec };
  await servePage(hub, { ...settings, onListening, signal }).finally(() => hub.close());
  return { status: 0, document: {} };
}
