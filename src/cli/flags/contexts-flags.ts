// The flags that run a command on many clusters.
import { Option, type Command } from "commander";
import { defaultWaves, parseWaves, type RolloutPolicy, type WaveSize } from "../../fleet/waves.js";
import { KeelsonError } from "../../objects/errors.js";
import { commaList, flagValue, notEmpty, wholeNumber } from "./flag-values.js";

export interface ContextsFlags {
  contexts?: string[];
  variables?: string;
  waves?: WaveSize[];
  maxFailures?: number;
}

const defaultMaxFailures = 0;

export function addContextsFlags(command: Command): void {
  command
    .optionsGroup("Many clusters:")
    .addOption(
      new Option("--contexts <NAME|GLOB,...>", "Work on these contexts, in this order")
        .argParser(commaList)
        .conflicts("context"),
    )
    .option("--variables <file>", "Values for ${keelson.NAME} by context; also for one", notEmpty);
}

export function addRolloutFlags(command: Command): void {
  command
    .option(
      "--waves <N|P%,...>",
      `Clusters reached by each wave (default: ${defaultWaves.join()})`,
      flagValue(parseWaves),
    )
    .option(
      "--max-failures <N>",
      `Halt when more clusters fail (default: ${defaultMaxFailures})`,
      wholeNumber(0, 1_000_000),
    );
}

export function rolloutOf(flags: ContextsFlags): RolloutPolicy {
  const { waves = defaultWaves, maxFailures = defaultMaxFailures } = flags;
  return { waves, maxFailures };
}

/** Throws for a flag that has no effect without `--contexts`. */
export function hasContexts<Flags extends ContextsFlags>(
  flags: Flags,
): flags is Flags & { contexts: string[] } {
  if (flags.contexts) return true;
  if (flags.waves || flags.maxFailures !== undefined) {
    const flag = flags.waves ? "--waves" : "--max-failures";
    throw new KeelsonError("InvalidInput", `${flag} needs --contexts`);
  }
  return false;
}
