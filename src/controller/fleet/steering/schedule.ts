// Tells whether a Fleet's windows and freezes let a cluster get a new revision, and if not, when.
import { Cron } from "croner";
import { parseDuration } from "../../../objects/duration.js";
import { KeelsonError, messageOf } from "../../../objects/errors.js";
import type { Rollout } from "../fleet-schema.js";

type Schedule = Pick<Rollout, "windows" | "freezes">;

export interface Closure {
  reason: "Frozen" | "OutsideWindow";
  /** The first moment that is in a window and in no freeze. */
  until: number;
}

export function hasSchedule({ windows = [], freezes = [] }: Schedule): boolean {
  return windows.length + freezes.length > 0;
}

/** Undefined while rollouts may go on. Throws if a window cannot be read. */
export function closureAt(
  { windows = [], freezes = [] }: Schedule,
  now: number,
): Closure | undefined {
  const openings = windows.map(openingOf);
  const freezeAt = (time: number): { to: string } | undefined =>
    freezes.find(({ from, to }) => Date.parse(from) <= time && time < Date.parse(to));
  let until = now;
  // Each turn but the last passes a freeze.
  for (;;) {
    const from = until;
    if (openings.length > 0) until = Math.min(...openings.map((opening) => opening(from)));
    const freeze = freezeAt(until);
    if (!freeze) break;
    until = Date.parse(freeze.to);
  }
  return until > now ? { reason: freezeAt(now) ? "Frozen" : "OutsideWindow", until } : undefined;
}

export function describeClosure({ reason, until }: Closure): string {
  const cause = reason === "Frozen" ? "a freeze" : "rollout.windows";
  return `is held by ${cause} until ${new Date(until).toISOString().replace(".000", "")}`;
}

/** Gives the first moment, from a time on, at which the window is open. */
function openingOf(
  { schedule, duration, timeZone = "UTC" }: NonNullable<Schedule["windows"]>[number],
  index: number,
): (time: number) => number {
  const length = parseDuration(duration);
  return (time) => {
    try {
      // Its error names the time zone, which the cron library's buries.
      new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions();
      const start = new Cron(schedule, { timezone: timeZone }).nextRun(new Date(time - length));
      if (!start) throw new Error(`${JSON.stringify(schedule)} names no time that exists`);
      return Math.max(start.getTime(), time);
    } catch (cause) {
      const why = messageOf(cause).replace(/^CronPattern: /, "");
      throw new KeelsonError("InvalidInput", `rollout.windows[${index}]: ${why}`, { cause });
    }
  };
}
