// The interface that each file in commands/ implements.
import type { Command } from "commander";
import type { Format, Outcome } from "./output/outcome.js";
import type { Terminal } from "./output/terminal.js";

export interface Invocation {
  terminal: Terminal;
  format: Format;
  /** Fires on Ctrl-C and SIGTERM. */
  signal: AbortSignal;
  /** For `-o markdown`, those that have been printed. */
  warnings?: string[];
}

export interface CommandModule {
  /** Declares the arguments, flags and help. */
  define(command: Command): void;
  /** Command lines for the help page, by purpose. */
  examples: Record<string, string>;
  /** Called once the flags are parsed. A failure may be thrown or returned. */
  run(command: Command, invocation: Invocation): Promise<Outcome>;
}

/** `more` follows the summary on the subcommand's own help page. */
export function subcommandOf(command: Command, name: string, summary: string, more = ""): Command {
  return command.command(name).summary(summary).description(`${summary}. ${more}`.trim());
}
