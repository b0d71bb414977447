// Shows what a command would do, and asks the user whether to go on.
import { createInterface } from "node:readline";
import type { Cluster } from "../cluster/cluster.js";
import type { ChangeEntry } from "../objects/change-set.js";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import type { Invocation } from "./command.js";
import { entryLine } from "./output/entry-lines.js";

export function canAsk(): boolean {
  return !!process.stdin.isTTY && !!process.stderr.isTTY;
}

/** Throws if nobody is there to answer. `action` completes "add --yes to". */
export function requireTerminal(action: string): void {
  if (canAsk()) return;
  throw new KeelsonError("InvalidInput", `there is no terminal to ask on; add --yes to ${action}`);
}

export function confirmDeletion(
  question: string,
  { entries, namespace }: { entries: readonly ChangeEntry[]; namespace: string },
  { config: { context, server } }: Cluster,
  invocation: Invocation,
): Promise<void> {
  for (const entry of entries) invocation.terminal.note(entryLine(entry, namespace, true));
  return confirm(`${question} on ${context ?? server}`, invocation);
}

/** Throws on anything but a yes, the end of input included. */
export async function confirm(question: string, { terminal, signal }: Invocation): Promise<void> {
  throwIfAborted(signal);
  terminal.prompt(`${question}? [y/N]`);
  const declined = new KeelsonError("Aborted", "not confirmed; nothing was changed");
  // The terminal's own line editing leaves Ctrl-C a signal, as it is everywhere else.
  for await (const answer of createInterface({ input: process.stdin, terminal: false, signal })) {
    if (/^y(es)?$/i.test(answer.trim())) return;
    throw declined;
  }
  throwIfAborted(signal);
  terminal.note({ text: "" });
  throw declined;
}
