import type { RunEvent } from "../../objects/change-set.js";
import type { Invocation } from "../command.js";
import { entryLine } from "./entry-lines.js";
import { linesOf } from "./line.js";
import { jsonLines } from "./outcome.js";
import { displayProgress } from "./progress-display.js";
import { RunProgress } from "./run-progress.js";

/** Prints events as they come, until it is stopped. */
export interface Printer<Event> {
  onEvent: (event: Event) => void;
  stop: () => void;
}

export function printWarning({ terminal, format }: Invocation, message: string): void {
  if (format === "ndjson") terminal.print(jsonLines({ type: "warning", message }));
  else terminal.note(...linesOf(`warning: ${message}`, "yellow"));
}

export function ndjsonPrinter({ terminal }: Invocation): Printer<unknown> {
  return { onEvent: (event) => terminal.print(jsonLines(event)), stop: () => {} };
}

/** The printer for a run on one cluster. `home` is the set's namespace. */
export function runPrinter(
  invocation: Invocation,
  { home, printsChanges }: { home: string; printsChanges: boolean },
): Printer<RunEvent> {
  const { terminal, format } = invocation;
  if (format === "ndjson") return ndjsonPrinter(invocation);
  const progress = new RunProgress();
  const stop = displayProgress(terminal, (height) => ({
    headline: progress.headline,
    details: progress.details(height, home),
  }));
  const onEvent = (event: RunEvent): void => {
    progress.record(event);
    if (event.type === "warning") printWarning(invocation, event.message);
    if (event.type === "change" && printsChanges && format === "text") {
      if (event.entry.action !== "unchanged") terminal.print([entryLine(event.entry, home)]);
    }
  };
  return { onEvent, stop };
}
