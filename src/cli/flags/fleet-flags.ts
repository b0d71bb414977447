import { InvalidArgumentError, Option, type Command } from "commander";
import { parseWaves, type WaveSize } from "../../fleet/waves.js";
import { KeelsonError } from "../../objects/errors.js";
import { flagValue, notEmpty, wholeNumber } from "./flag-values.js";

/** The flags that take a command to many clusters. */
export interface FleetFlags {
  contexts?: string[];
  variables?: string;
  waves?: WaveSize[];
  maxFailures?: number;
}

export function addFleetFlags(command: Command): void {
  command
    .optionsGroup("Many clusters:")
    .addOption(
      new Option("--contexts <NAME|GLOB,...>", "Work on these contexts, in this order")
        .argParser(patterns)
        .conflicts("context"),
    )
    .option("--variables <file>", "Values for ${keelson.NAME} by context; also for one", notEmpty);
}

export function addRolloutFlags(command: Command): void {
  command
    .option(
      "--waves <N|P%,...>",
      "Clusters reached by each wave (default: 1,25%,100%)",
      flagValue(parseWaves),
    )
    .option(
      "--max-failures <N>",
      "Halt when more clusters fail (default: 0)",
      wholeNumber(0, 1_000_000),
    );
}

function patterns(text: string, earlier: string[] = []): string[] {
  const given = text.split(",").map((pattern) => pattern.trim());
  if (given.includes("")) throw new InvalidArgumentError("It holds an empty name.");
  return [...earlier, ...given];
}

/** Whether the command is for many clusters. A flag that would have no effect is refused. */
export function isFleet<Flags extends FleetFlags>(
  flags: Flags,
): flags is Flags & { contexts: string[] } {
  if (flags.contexts) return true;
  const { waves, maxFailures } = flags;
  const given = { "--waves": waves, "--max-failures": maxFailures };
  const [idle] = Object.entries(given).find(([, value]) => value !== undefined) ?? [];
  if (idle) throw new KeelsonError("InvalidInput", `${idle} needs --contexts`);
  return false;
}
