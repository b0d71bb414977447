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
  /** Does the work, once `command` holds what was typed. A failure may be thrown or returned. */
  run(command: Command, invocation: Invocation): Promise<Outcome>;
}

/** The end of a help page: each command line under a comment that says what it does. */
export function examples(...pairs: [purpose: string, line: string][]): string {
  return `\nExamples:\n${pairs.map(([purpose, line]) => `  # ${purpose}\n  ${line}`).join("\n\n")}`;
}
