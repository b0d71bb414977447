// Prints the warnings, progress and changes of a run on one cluster.
import type { ChangeSet, RunEvent } from "../../objects/change-set.js";
import type { Invocation } from "../command.js";
import { entryLine, totalsLines } from "./entry-lines.js";
import { linesOf, type Line } from "./line.js";
import { jsonLines, type Outcome } from "./outcome.js";
import { displayProgress } from "./progress-display.js";
import { RunProgress } from "./run-progress.js";

/** The options that every call on a set gets. */
export interface ProgressOptions {
  signal: AbortSignal;
  onEvent: (event: RunEvent) => void;
  logs: true;
}

export function printWarning({ terminal, format, warnings }: Invocation, message: string): void {
  warnings?.push(message);
  if (format === "ndjson") terminal.print(jsonLines({ type: "warning", message }));
  else terminal.note(...linesOf(`warning: ${message}`, "yellow"));
}

/** Runs `call`, and prints its events meanwhile. `namespace` is the set's. */
export async function withProgress<Result>(
  invocation: Invocation,
  { namespace, printsChanges }: { namespace: string; printsChanges?: boolean },
  call: (progress: ProgressOptions) => Promise<Result>,
): Promise<Result> {
  const { terminal, format, signal } = invocation;
  if (format === "ndjson") {
    return call({ signal, logs: true, onEvent: (event) => terminal.print(jsonLines(event)) });
  }
  const progress = new RunProgress();
  const stop = displayProgress(terminal, (height) => ({
    headline: progress.headline,
    details: progress.details(height, namespace),
  }));
  let revision: number | undefined;
  const onEvent = (event: RunEvent): void => {
    progress.record(event);
    if (event.type === "warning") printWarning(invocation, event.message);
    if (!printsChanges || format !== "text") return;
    if (event.type === "revision") {
      terminal.note(...revisionLines(event, revision));
      ({ revision } = event);
    }
    if (event.type === "change" && event.entry.action !== "unchanged") {
      terminal.print([entryLine(event.entry, namespace)]);
    }
  };
  try {
    return await call({ signal, logs: true, onEvent });
  } finally {
    stop();
  }
}

/** A rollback follows an `earlier` revision of the same run only if that has failed. */
function revisionLines(
  { revision, source, rollbackOf }: Extract<RunEvent, { type: "revision" }>,
  earlier: number | undefined,
): Line[] {
  const text = `Revision ${revision}: ${source}${rollbackOf ? `, a rollback to ${rollbackOf}` : ""}`;
  const failed: Line[] =
    rollbackOf && earlier ? [{ text: `Revision ${earlier} failed`, style: "red" }] : [];
  return [...failed, { text, style: "bold" }];
}

/** Runs a call that writes. Each change is printed as it is made, and the totals at the end. */
export async function withPrintedChanges(
  invocation: Invocation,
  namespace: string,
  call: (progress: ProgressOptions) => Promise<ChangeSet>,
): Promise<Outcome> {
  const changes = await withProgress(invocation, { namespace, printsChanges: true }, call);
  return { status: 0, document: changes, lines: () => totalsLines(changes.entries) };
}
