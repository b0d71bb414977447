// `keelson sandbox` runs a local control plane.
import { once } from "node:events";
import type { Command } from "commander";
import { defaultContextName } from "../../sandbox/credentials.js";
import { startSandbox } from "../../sandbox/index.js";
import { shellWord } from "../../objects/shell-word.js";
import type { Invocation } from "../command.js";
import { notEmpty } from "../flags/flag-values.js";
import { linesOf } from "../output/line.js";
import type { Outcome } from "../output/outcome.js";

export function define(command: Command): void {
  command
    .description(
      "Run a real Kubernetes control plane on loopback until Ctrl-C. " +
        "Its one node is simulated, so no container runs. Your kubeconfig is not touched.",
    )
    .option("--name <name>", `Its context's name (default: ${defaultContextName})`, notEmpty)
    .option("--kubernetes-version <version>", "The release to run, such as 1.34.3", notEmpty);
}

export const examples = {
  "Start it, then paste the line it prints into another shell": "keelson sandbox",
};

export async function run(command: Command, { terminal, signal }: Invocation): Promise<Outcome> {
  const { name, kubernetesVersion } = command.opts<{ name?: string; kubernetesVersion?: string }>();
  const sandbox = await startSandbox({
    name,
    kubernetesVersion,
    signal,
    onProgress: (text) => terminal.note({ text, style: "dim" }),
  });
  terminal.note(...linesOf(`The sandbox is ready at ${sandbox.server}. In another shell, run:\n`));
  terminal.print([{ text: `export KUBECONFIG=${shellWord(sandbox.kubeconfig)}` }]);
  terminal.note(...linesOf("\nCtrl-C stops it and removes its data."));
  if (!signal.aborted) await once(signal, "abort");
  await sandbox.stop();
  return { status: 0, document: {} };
}
