import type { FleetEvent } from "../../fleet/rollout.js";
import type { ClusterState } from "../../fleet/waves.js";
import { count } from "../../objects/phrases.js";
import type { Invocation } from "../command.js";
import type { Line } from "./line.js";
import { displayProgress } from "./progress-display.js";
import { ndjsonPrinter, printWarning, type Printer } from "./run-printer.js";
import { RunProgress, shortened } from "./run-progress.js";

/** What output calls the state that a cluster ended in. */
export const stateWords: Record<ClusterState, string> = {
  ready: "done",
  failed: "failed",
  unreachable: "unreachable",
  waiting: "not reached",
  progressing: "running",
};

/** What JSON calls it. A cluster where the command ran to its end need not be healthy. */
export const stateNames: Record<ClusterState, string> = {
  ready: "done",
  failed: "failed",
  unreachable: "unreachable",
  waiting: "notReached",
  progressing: "running",
};

/** The printer for a run on many clusters: a line for each that is under way. */
export function fleetPrinter(invocation: Invocation, total: number): Printer<FleetEvent> {
  const { terminal, format } = invocation;
  if (format === "ndjson") {
    const { onEvent, stop } = ndjsonPrinter(invocation);
    const named = (event: FleetEvent): object =>
      event.type === "cluster" ? { ...event, state: stateNames[event.state] } : event;
    return { onEvent: (event) => onEvent(named(event)), stop };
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
