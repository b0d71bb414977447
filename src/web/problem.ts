// Turns an error into what the page may be told of it.
import { KeelsonError } from "../objects/errors.js";
import type { Problem } from "./protocol.js";

/** Only Keelson's own errors are known to be masked. */
export function problemOf(error: unknown): Problem {
  if (error instanceof KeelsonError) return { code: error.code, message: error.message };
  const name = error instanceof Error ? ` (${error.name})` : "";
  return { code: "Internal", message: `unexpected failure${name}, please report it` };
}
