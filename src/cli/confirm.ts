import { createInterface } from "node:readline";
import { throwIfAborted } from "../objects/errors.js";
import type { Invocation } from "./command.js";

/** Whether someone is there to see a question and answer it. */
export function canAsk(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Asks a question. Anything but a yes, the end of input too, is a no. */
export async function confirm(
  question: string,
  { terminal, signal }: Invocation,
): Promise<boolean> {
  throwIfAborted(signal);
  terminal.prompt(`${question} [y/N]`);
  // The terminal's own line editing leaves Ctrl-C a signal, as it is everywhere else.
  for await (const answer of createInterface({ input: process.stdin, terminal: false, signal })) {
    return /^y(es)?$/i.test(answer.trim());
  }
  throwIfAborted(signal);
  terminal.note({ text: "" });
  return false;
}
