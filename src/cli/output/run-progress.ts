// Tracks a run's progress from its events.
import { weightOf } from "../../apply/wait/not-healthy.js";
import type { HealthEntry, RunEvent } from "../../objects/change-set.js";
import { idOf } from "../../objects/identity.js";
import { count } from "../../objects/phrases.js";
import { nameOf } from "./entry-lines.js";
import type { Line } from "./line.js";

type Phase = Extract<RunEvent, { type: "phase" }>["phase"];

const verbs: Record<Phase, [doing: string, done: string]> = {
  plan: ["Checking", "done"],
  apply: ["Applying", "done"],
  wait: ["Waiting for", "healthy"],
  delete: ["Deleting", "done"],
};

export class RunProgress {
  #phase: Phase | undefined;
  #total = 0;
  #waitingFor: string | undefined;
  /** The event whose hooks are running. */
  #hookEvent: string | undefined;
  readonly #done = new Set<string>();
  readonly #awaited = new Map<string, HealthEntry>();

  record(event: RunEvent): void {
    if (event.type === "warning") return;
    this.#waitingFor = event.type === "waiting" ? event.message : undefined;
    if (event.type === "phase") {
      this.#phase = event.phase;
      this.#total = event.total;
      this.#hookEvent = undefined;
      this.#done.clear();
      this.#awaited.clear();
    } else if (event.type === "change") {
      this.#awaited.delete(idOf(event.entry));
      this.#hookEvent = event.entry.hook;
      if (this.#phase !== "wait" && !this.#hookEvent && event.entry.action !== "unchanged") {
        this.#done.add(idOf(event.entry));
      }
    } else if (event.type === "health") {
      this.#recordHealth(event.entry);
    }
  }

  #recordHealth(entry: HealthEntry): void {
    const id = idOf(entry);
    const isDone = entry.status === (this.#phase === "delete" ? "NotFound" : "Current");
    if (isDone) this.#awaited.delete(id);
    else this.#awaited.set(id, entry);
    if (this.#phase !== "wait") return;
    if (isDone) this.#done.add(id);
    else this.#done.delete(id);
  }

  /** `Waiting for 12 objects: 9 healthy`. */
  get headline(): string {
    if (this.#hookEvent) return `Running the ${this.#hookEvent} hooks`;
    if (this.#phase === undefined) return "Reading the cluster";
    const [doing, done] = verbs[this.#phase];
    const reached = Math.min(this.#done.size, this.#total);
    return `${doing} ${count(this.#total, "object")}${reached > 0 ? `: ${reached} ${done}` : ""}`;
  }

  /** What the run is waiting for and why, in at most `height` lines. */
  details(height: number, namespace: string | undefined): Line[] {
    const lines: Line[] = this.#waitingFor ? [{ text: this.#waitingFor, style: "yellow" }] : [];
    const entries = [...this.#awaited.values()].sort((a, b) => weightOf(b) - weightOf(a));
    const [explained] = entries;
    // A live line is cut at the terminal's edge, so the first cause gets a line for each part.
    if (explained?.cause && height - lines.length > 1) {
      const health = explained.message.replace(`; ${explained.cause}`, "");
      const parts = explained.cause.split(/; (?=Event |that Pod |its log )/);
      lines.push({ text: `${nameOf(explained, namespace)}: ${health}` });
      lines.push(...parts.map((part): Line => ({ text: `  ${part}`, style: "yellow" })));
      entries.shift();
    }
    const total = lines.length + entries.length;
    for (const entry of entries.slice(0, height)) {
      const text = entry.message.replace(/\n\s*/g, " ") || entry.status;
      lines.push({ text: `${nameOf(entry, namespace)}: ${text}` });
    }
    return shortened(lines, total, height);
  }
}

/** Fits the first of `total` lines into `height`, saying how many are left out if there is room. */
export function shortened(lines: Line[], total: number, height: number): Line[] {
  if (total <= height || height < 2) return lines.slice(0, Math.max(0, height));
  return [...lines.slice(0, height - 1), { text: `and ${total - height + 1} more`, style: "dim" }];
}
