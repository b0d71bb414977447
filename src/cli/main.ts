#!/usr/bin/env node
import { interruptSignal } from "./interrupt.js";
import { Terminal } from "./output/terminal.js";
import { runProgram } from "./program.js";

async function main(): Promise<never> {
  const terminal = new Terminal(process.stdout, process.stderr, process.env);
  const status = await runProgram(process.argv.slice(2), terminal, interruptSignal(terminal));
  const written = await terminal.close();
  // Waiting for the event loop to empty would leave the exit to the slowest connection.
  process.exit(written ? status : 2);
}

void main();
