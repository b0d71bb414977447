// The flags of `keelson project`, and the options that they give.
import type { Command } from "commander";
import type { ProjectPlanOptions } from "../../project/options.js";
import {
  addLoginFlags,
  addOutputFlags,
  kubeconfigFlag,
  type ClusterFlags,
} from "./cluster-flags.js";
import { commaList, countOrShare, notEmpty, once, timeout } from "./flag-values.js";
import { addPlanFlags } from "./plan-flags.js";
import { addViewFlags, type ViewFlags } from "./view-flags.js";

export interface ProjectFlags extends ClusterFlags, ViewFlags, ProjectPlanOptions {
  filename?: string;
  wait?: boolean;
  yes?: boolean;
}

export function addFileFlags(command: Command): Command {
  return command
    .optionsGroup("Project:")
    .option(
      "-f, --filename <file>",
      "The project's file, or its folder (default: keelson.yaml)",
      once,
    )
    .option("--only <SET,...>", "Work on these sets alone", commaList);
}

export function addEnvironmentFlags(command: Command): Command {
  return addFileFlags(command)
    .option("--env <name>", "The environment", once)
    .option("--contexts <NAME|GLOB,...>", "Work on these of its contexts alone", commaList)
    .option("--timeout <duration>", "Give up on a set after this long (default: its own)", timeout);
}

export function addApplyFlags(command: Command, isDiff: boolean): void {
  addEnvironmentFlags(command)
    .optionsGroup("Policy, for every set:")
    .option("--prune-sets", "Delete the sets that have left the file")
    .option(
      "--renamed-from <PROJECT/ENV>",
      "Take in the sets that record these earlier names",
      once,
    )
    .option("--adopt", "Take over objects and Helm releases that exist outside the sets")
    .option("--recreate", "Delete and create an object to change an immutable field")
    .option("--max-deletes <N|P%>", "Allow a prune this large in each set", countOrShare)
    .option("--delete-data", "Allow deleting volumes, and what holds data")
    .option("--rerender", "Render the charts again, though they and their values are the same")
    .option("--verify", "Check every object with a server dry run")
    .option("--message <text>", "Why these revisions were made, for keelson history", notEmpty);
  addPlanFlags(command, { isDiff });
  addConnectionFlags(command, isDiff);
  if (isDiff) addViewFlags(command);
}

export function addConnectionFlags(command: Command, isDiff = false): void {
  command.optionsGroup("Cluster:").option(...kubeconfigFlag);
  addOutputFlags(addLoginFlags(command), isDiff ? ["markdown"] : []);
}

export function projectOptionsOf(flags: ProjectFlags): ProjectPlanOptions {
  const { pruneSets, adopt, recreate, maxDeletes, deleteData, rerender, verify } = flags;
  const { message, renamedFrom, plan, out } = flags;
  const policy = { pruneSets, adopt, recreate, maxDeletes, deleteData, rerender, verify };
  return { ...policy, message, renamedFrom, plan, out };
}
