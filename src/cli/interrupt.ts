import type { Terminal } from "./output/terminal.js";

// npm and other wrappers pass on a signal that the terminal has sent to this process as well.
const echoWindow = 50;

/** Fires at the first Ctrl-C or SIGTERM. A second one ends the process at once. */
export function interruptSignal(terminal: Terminal): AbortSignal {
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
    } else if (Date.now() - first > echoWindow) {
      terminal.clearLive();
      process.exit(byKeyboard ? 130 : 143);
    }
  };
  process.on("SIGINT", () => interrupt(true)).on("SIGTERM", () => interrupt(false));
  return controller.signal;
}
