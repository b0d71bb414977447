// The subcommands of `keelson fleet`, with their flags.
import { InvalidArgumentError, type Command } from "commander";
import { subcommandOf } from "../command.js";
import { addClusterFlags, addTimeoutFlag, type ClusterFlags } from "./cluster-flags.js";
import { dnsLabel, timeout } from "./flag-values.js";

export interface SteeringFlags extends ClusterFlags {
  allNamespaces?: boolean;
  watch?: boolean;
  untilApproval?: boolean;
  full?: boolean;
  revision?: string;
  stage?: string;
  to?: string;
  wait?: boolean;
  yes?: boolean;
}

export function addViewCommands(command: Command): void {
  const subcommands = [
    subcommandOf(command, "list", "List the Fleets, and why any is not Ready").option(
      "-A, --all-namespaces",
      "List those of every namespace",
    ),
    onOne(
      command,
      "status",
      "Show a Fleet's rollout, and its clusters in groups",
      "Exit status: 0 Ready; 1 not Ready; 2 error.",
    )
      .option("-w, --watch", "Follow it until it is Ready, or has failed")
      .option("--until-approval", "Follow it likewise, but also succeed once it awaits approval")
      .option("--revision <id>", "Fail unless this is the newest revision", revisionId)
      .option("--timeout <duration>", "Stop following after this long (default: never)", timeout)
      .option("--full", "Name every cluster, and show every cause whole"),
    onOne(command, "history", "List a Fleet's last rollouts, with their halts and approvals"),
  ];
  subcommands.forEach(addHubFlags);
}

export function addActionCommands(command: Command): void {
  const action = (name: string, summary: string, more = ""): Command =>
    onOne(command, name, summary, more).option(
      "--revision <id>",
      "Refuse unless this is the newest revision",
      revisionId,
    );
  const asks = "On a terminal it asks first, unless --revision is given.";
  const yes = ["-y, --yes", "Do not ask"] as const;
  const subcommands = [
    action("promote", "Let the newest revision enter the stage that awaits approval", asks)
      .option("--stage <name>", "Approve this stage, also ahead of time", dnsLabel)
      .option(...yes),
    action("pause", "Give no more clusters a new revision", "Drift is still repaired."),
    action("resume", "Go on after a pause"),
    action("retry", "Try a revision again that has failed, or was rolled back"),
    action(
      "rollback",
      "Return every cluster to the last good revision before the newest",
      `${asks} Exit status: 0 back and healthy; 1 not healthy; 2 error.`,
    )
      .option("--to <id>", "Return to this good revision of the history instead", revisionId)
      .option("--no-wait", "Do not wait for the clusters")
      .option(...yes),
  ];
  subcommands.filter((it) => it.name() === "rollback").forEach(addTimeoutFlag);
  subcommands.forEach(addHubFlags);
}

function onOne(command: Command, name: string, summary: string, more = ""): Command {
  return subcommandOf(command, name, summary, more).argument("<fleet>", "Its name", dnsLabel);
}

function addHubFlags(command: Command): void {
  addClusterFlags(command, "The namespace on the hub (default: the context's)");
}

function revisionId(text: string): string {
  if (/^[0-9a-f]{12}$/.test(text)) return text;
  throw new InvalidArgumentError("Give the 12 characters that keelson fleet history shows.");
}
