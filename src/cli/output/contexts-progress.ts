// Shows the progress of a run on many clusters: a line for each that is running.
import type { FleetEvent } from "../../fleet/rollout.js";
import type { ClusterState } from "../../fleet/waves.js";
import { count } from "../../objects/phrases.js";
import type { Invocation } from "../command.js";
import type { Line } from "./line.js";
import { jsonLines } from "./outcome.js";
import { displayProgress } from "./progress-display.js";
import { printWarning } from "./run-printer.js";
import { RunProgress, shortened } from "./run-progress.js";

/** What text calls a cluster's state. A cluster that is `done` need not be healthy. */
export const stateWords: Record<ClusterState, string> = {
  ready: "done",
  failed: "failed",
  unreachable: "unreachable",
  waiting: "not reached",
  progressing: "running",
};

/** What JSON calls the state. */
export const stateNames = { ...stateWords, waiting: "notReached" };

export function contextsPrinter(
  invocation: Invocation,
  total: number,
): { onEvent: (event: FleetEvent) => void; stop?: () => void } {
  const { terminal, format } = invocation;
  if (format === "ndjson") {
    const named = (event: FleetEvent): object =>
      event.type === "cluster" ? { ...event, state: stateNames[event.state] } : event;
    return { onEvent: (event) => terminal.print(jsonLines(named(event))) };
  }
  const running = new Map<string, { progress: RunProgress; namespace?: string }>();
  let finished = 0;
  let inWaves = false;

  const stop = displayProgress(terminal, (height) => {
    const lines = [...running].map(([context, { progress, namespace }]): Line => {
      const [detail] = progress.details(1, namespace);
      return { text: `${context}: ${detail?.text ?? progress.headline}` };
    });
    return {
      headline: `${finished} of ${count(total, "cluster")} finished`,
      details: shortened(lines, lines.length, height),
    };
  });

  const onEvent = (event: FleetEvent): void => {
    if (event.type === "wave") {
      inWaves = event.waves > 1;
      if (inWaves) terminal.note({ text: `Wave ${event.wave} of ${event.waves}`, style: "bold" });
    } else if (event.type === "warning") {
      printWarning(invocation, `${event.context}: ${event.message}`);
    } else if (event.type !== "cluster") {
      running.get(event.context)?.progress.record(event);
    } else if (event.state === "progressing") {
      running.set(event.context, { progress: new RunProgress(), namespace: event.namespace });
    } else {
      running.delete(event.context);
      finished++;
      if (inWaves) terminal.note({ text: `  ${event.context} ${stateWords[event.state]}` });
    }
  };
  return { onEvent, stop };
}
