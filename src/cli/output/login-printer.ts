// Lets a person see, and answer, what an exec plugin asks.
import type { LoginListener } from "../../client/auth/login-event.js";
import type { Terminal } from "./terminal.js";

export function loginPrinter(terminal: Terminal): LoginListener {
  return (event) => {
    if (event.type === "stderr") terminal.relay(event.text);
    else if (event.type === "start") terminal.lend(event.interactive);
    else terminal.reclaim(event.interactive);
  };
}
