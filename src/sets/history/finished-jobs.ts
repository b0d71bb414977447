// Leaves out of a rollback the Jobs that its revision has run, since an old migration must not meet
// a new schema. They stay out for as long as the input declares them unchanged.
import type { Desired } from "../../apply/input/desired.js";
import type { LiveState } from "../../apply/live/live-state.js";
import { isJob } from "../../objects/kinds.js";
import type { Members } from "../inventory/inventory.js";
import type { DesiredSet } from "../plan/input.js";
import { currentOf, type History } from "./history.js";

export function withoutFinishedJobs(
  input: DesiredSet,
  history: History | undefined,
  members: Members | undefined,
  seen: ReadonlyMap<string, LiveState>,
): DesiredSet {
  const recorded = currentOf(history)?.finishedJobs ?? [];
  if (!input.hasRunJobs && recorded.length === 0) return input;
  const wouldRun = ({ id, digest }: Desired): boolean => {
    const member = members?.get(id);
    return member?.digest !== digest || !(seen.get(id) ?? member.job === "Complete");
  };
  const finished = input.members.filter(
    (it) => isJob(it.ref) && (recorded.includes(it.digest) || (input.hasRunJobs && wouldRun(it))),
  );
  const ids = new Set(finished.map(({ id }) => id));
  return {
    ...input,
    members: input.members
      .filter(({ id }) => !ids.has(id))
      .map((it) => ({ ...it, dependsOn: it.dependsOn.filter((id) => !ids.has(id)) })),
    finishedJobs: finished.map(({ digest }) => digest),
    skippedJobs: finished.map(({ ref }) => ref),
  };
}
