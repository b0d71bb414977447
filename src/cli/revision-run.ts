// What `apply` and `rollback` add to their changes: the revision that they made, and its notes.
import type { ChangeSet, RunEvent } from "../objects/change-set.js";
import { messageOf } from "../objects/errors.js";
import type { ObjectSet } from "../sets/object-set.js";
import type { Invocation } from "./command.js";
import { linesOf, type Line } from "./output/line.js";
import { printWarning, type ProgressOptions } from "./output/run-printer.js";

interface RevisionChanges extends ChangeSet {
  /** Absent if the run found its revision applied already. */
  revision?: number;
}

export async function withRevision<Options extends ProgressOptions>(
  options: Options,
  call: (options: Options) => Promise<ChangeSet>,
): Promise<RevisionChanges> {
  let revision: number | undefined;
  const onEvent = (event: RunEvent): void => {
    if (event.type === "revision") revision = event.revision;
    options.onEvent(event);
  };
  const { entries, ...set } = await call({ ...options, onEvent });
  return { ...set, revision, entries };
}

/** The run has succeeded by now, so notes that cannot be read are only a warning. */
export async function notesOf(
  set: ObjectSet,
  { revision }: RevisionChanges,
  invocation: Invocation,
): Promise<Line[]> {
  if (revision === undefined) return [];
  try {
    const { notes = "" } = await set.get({ revision, signal: invocation.signal });
    return notes.trim() ? [{ text: "" }, ...notesLines(notes)] : [];
  } catch (error) {
    printWarning(invocation, `cannot show the chart's notes: ${messageOf(error)}`);
    return [];
  }
}

export function notesLines(notes: string): Line[] {
  return linesOf(notes.trimEnd().replaceAll("\r\n", "\n"));
}
