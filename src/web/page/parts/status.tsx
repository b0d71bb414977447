// Shows a state by its shape, its colour and its name.
import type { VNode } from "preact";
import { clusterStates } from "../../../fleet/cluster-states.js";
import type { FleetRow } from "../../protocol.js";

const shapes = {
  failed: "M4 4l8 8M12 4l-8 8",
  unreachable: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM4.2 11.8l7.6-7.6",
  drifted: "M3 6h10M3 10h10M10.5 2.5l-5 11",
  warning: "M8 3v6M8 12.5v.1",
  progressing: "M13 8a5 5 0 11-1.6-3.7M12 1.8v3H9",
  paused: "M5.5 4v8M10.5 4v8",
  leaving: "M3 8h10M9 4l4 4-4 4",
  waiting: "M3.5 8h.1M8 8h.1M12.5 8h.1",
  ready: "M3.5 8.5l3 3 6-7",
};

export type Tone = keyof typeof shapes;

/** The words of health, of outcomes and of events. Any other is shown as `waiting`. */
const words: Record<Tone, string[]> = {
  failed: ["Error", "Failed", "Halted", "RolledBack", "Interrupted", "Damaged", "NotFound"],
  unreachable: [],
  drifted: ["Drifted"],
  warning: ["Warning", "Unknown", "NewerFormat"],
  progressing: ["Processing", "InProgress", "Running", "RollingOut", "Started", "Retried"],
  paused: ["AwaitingApproval", "Suspended", "OutsideWindow", "Frozen"],
  leaving: ["Deleting", "Terminating", "Deleted", "Superseded"],
  waiting: [],
  ready: ["Ready", "Current", "Healthy", "RolledOut", "Done", "Approved"],
};

export function toneOf(word: string): Tone {
  const tones = Object.keys(words) as Tone[];
  return tones.find((it) => it === word || words[it].includes(word)) ?? "waiting";
}

export function toneOfFleet({ state, reason }: FleetRow): Tone {
  return ["paused", "drifted"].includes(toneOf(reason)) ? toneOf(reason) : toneOf(state);
}

/** `AwaitingApproval` becomes `Awaiting approval`. */
export function inWords(word: string): string {
  const rest = word.slice(1).replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (it) => ` ${it.toLowerCase()}`);
  return word.charAt(0).toUpperCase() + rest;
}

export function Icon({ tone }: { tone: Tone }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={shapes[tone]} />
    </svg>
  );
}

export function Badge({ word, tone = toneOf(word) }: { word: string; tone?: Tone }): VNode {
  return (
    <span class={`badge ${tone}`}>
      <Icon tone={tone} />
      {inWords(word)}
    </span>
  );
}

export function FleetBadge({ fleet }: { fleet: FleetRow }): VNode {
  return <Badge word={fleet.reason || fleet.state} tone={toneOfFleet(fleet)} />;
}

export function Counts({ counts }: { counts: FleetRow["counts"] }): VNode {
  return (
    <span class="counts">
      {clusterStates
        .filter((state) => counts[state])
        .map((state) => (
          <span key={state} class={state}>
            <Icon tone={state} />
            {counts[state]} {state}
          </span>
        ))}
    </span>
  );
}

/** A bar that fills from the left, with the same counts in words. */
export function Progress({ counts }: { counts: FleetRow["counts"] }): VNode {
  return (
    <div class="progress">
      <div class="bar" aria-hidden="true">
        {clusterStates
          .filter((state) => counts[state])
          .map((state) => (
            <span key={state} class={state} style={{ flexGrow: counts[state] }} />
          ))}
      </div>
      <Counts counts={counts} />
    </div>
  );
}
