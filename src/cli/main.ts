// Runs the `keelson` command: handles signals, and sets the exit status.
import { Terminal } from "./output/terminal.js";
import { runProgram } from "./program.js";

// npm and other wrappers pass on a signal that the terminal has sent to this process as well.
const duplicateWindow = 50;

/** Fires at the first Ctrl-C or SIGTERM. A second one ends the process at once. */
function interruptSignal(terminal: Terminal): AbortSignal {
  const controller = new AbortController();
  let first = 0;
  const interrupt = (byKeyboard: boolean): void => {
    if (!controller.signal.aborted) {
      first = Date.now();
      if (byKeyboard) {
        terminal.coverEcho();
        terminal.note({ text: "Stopping. Press Ctrl-C again to exit at once.", style: "yellow" });
      }
      controller.abort();
    } else if (Date.now() - first > duplicateWindow) {
      terminal.clearLive();
      process.exit(byKeyboard ? 130 : 143);
    }
  };
  process.on("SIGINT", () => interrupt(true)).on("SIGTERM", () => interrupt(false));
  return controller.signal;
}

async function main(): Promise<never> {
  const terminal = new Terminal(process.stdout, process.stderr, process.env);
  const status = await runProgram(process.argv.slice(2), terminal, interruptSignal(terminal));
  const written = await terminal.close();
  // Waiting for the event loop to empty would leave the exit to the slowest connection.
  process.exit(written ? status : 2);
}

void main();
