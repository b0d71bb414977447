import type { Command } from "commander";
import type { Format, Outcome } from "./output/outcome.js";
import type { Terminal } from "./output/terminal.js";

/** What a command runs with. */
export interface Invocation {
  terminal: Terminal;
  format: Format;
  /** Fires on Ctrl-C and SIGTERM. */
  signal: AbortSignal;
}

/** What each file in `commands/` exports. */
export interface CommandModule {
  /** Declares the arguments, flags and help. */
  define(command: Command): void;
  /** Command lines for the help page, by purpose. */
  examples: Record<string, string>;
  /** Does the work, once `command` holds what was typed. A failure may be thrown or returned. */
  run(command: Command, invocation: Invocation): Promise<Outcome>;
}
