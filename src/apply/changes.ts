// What each phase of a run returns: an entry for each object, and the error that stopped the phase.
import { describeProblem, type OptionSyntax, type Problem } from "../objects/advice.js";
import type { Action, ChangeEntry, ChangeSet } from "../objects/change-set.js";
import { KeelsonError, withChanges } from "../objects/errors.js";
import { idOf, subjectOf, type ObjectRef } from "../objects/identity.js";
import type { RunOptions } from "./options.js";
import { withRun, type Run, type RunContext, type SetName } from "./run.js";

export interface Changes {
  entries: ChangeEntry[];
  error?: KeelsonError;
}

export type AddChanges = <T extends Changes>(phase: T) => T;

/**
 * Runs `body`, and returns the sum of the phases that it adds, also after a failure. `add` throws a
 * phase's error. An object's last entry wins, and so does a hook's of the same name. The objects of
 * `order` come first, in that order.
 */
export async function collectChanges(
  order: readonly { id: string }[],
  body: (add: AddChanges) => Promise<void>,
): Promise<Changes> {
  const byId = new Map<string, ChangeEntry | undefined>(order.map(({ id }) => [id, undefined]));
  let error: KeelsonError | undefined;
  await body((phase) => {
    for (const entry of phase.entries)
      byId.set(`${idOf(entry)}${entry.hook ? " hook" : ""}`, entry);
    if (phase.error) throw phase.error;
    return phase;
  }).catch((thrown: unknown) => {
    if (!(thrown instanceof KeelsonError)) throw thrown;
    error = thrown;
  });
  return { entries: [...byId.values()].filter((it) => it !== undefined), error };
}

export function emitChanges({ emit }: Run, entries: ChangeEntry[]): Changes {
  for (const entry of entries) emit({ type: "change", entry });
  return { entries };
}

export type Outcome = Partial<Problem> & Pick<ChangeEntry, "conflicts">;

export function entryOf(
  ref: ObjectRef,
  action: Action,
  why?: Outcome,
  syntax: OptionSyntax = "flag",
): ChangeEntry {
  const entry: ChangeEntry = Object.assign({}, ref, { subject: subjectOf(ref), action });
  if (why?.reason) entry.reason = why.reason;
  if (why?.message) entry.message = describeProblem(why, syntax);
  if (why?.conflicts?.length)
    entry.conflicts = why.conflicts.map(({ field, manager }) => ({ field, manager }));
  return entry;
}

export function entriesOrThrow({ entries, error }: Changes): ChangeEntry[] {
  if (error) throw withChanges(error, { entries });
  return entries;
}

/** Resolves to a ChangeSet, or rejects with a partial one. */
export function runToChangeSet(
  context: RunContext,
  options: RunOptions,
  set: SetName,
  body: (run: Run) => Promise<Changes>,
): Promise<ChangeSet> {
  return withRun(context, options, set, async (run) => ({
    ...set,
    entries: entriesOrThrow(await body(run)).map(run.mask.entry),
  }));
}
