// A connection that could not be opened.
import { KeelsonError } from "../objects/errors.js";

/** The message quotes nothing that the server sent, and holds advice only about a proxy. */
export class DialError extends KeelsonError {
  constructor(
    /** What was wrong: the server's certificate or lack of TLS, the proxy, or the way there. */
    readonly fault: "authority" | "name" | "scheme" | "proxy" | "network",
    message: string,
    cause?: unknown,
  ) {
    super("Unreachable", message, { cause });
  }
}
