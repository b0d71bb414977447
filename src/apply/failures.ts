// Turns the problems of many objects into one error that lists them.
import { describeProblem } from "../objects/advice.js";
import { KeelsonError, type ErrorCode } from "../objects/errors.js";
import { refOf, subjectOf, type ObjectRef } from "../objects/identity.js";
import { firstLines } from "../objects/phrases.js";
import { emitChanges, entryOf, type Changes, type Outcome } from "./changes.js";
import type { Run } from "./run.js";

/** `origin` is the `file:line` that the object was read at. */
export interface ObjectProblem extends Outcome {
  ref?: ObjectRef;
  origin?: string;
}

/** Reports each object as failed, with one error for all of them. No problems give no error. */
export function failures(
  run: Run,
  problems: readonly ObjectProblem[],
  heading: string,
  code: ErrorCode = "ObjectsFailed",
): Changes {
  if (problems.length === 0) return { entries: [] };
  const lines = problems.map((it) => ({ ...it, message: describeProblem(it, run.optionSyntax) }));
  const entries = problems.flatMap((it) =>
    it.ref ? entryOf(it.ref, "failed", it, run.optionSyntax) : [],
  );
  return { ...emitChanges(run, entries), error: problemsError(code, heading, lines) };
}

export const mostListed = 20;

export function problemsError(
  code: ErrorCode,
  heading: string,
  problems: readonly ObjectProblem[],
  afterHeading = "\n  ",
): KeelsonError {
  const lines = problems.map(({ origin, ref, message }) =>
    [origin, ref && subjectOf(ref), message].filter(Boolean).join(": "),
  );
  const first = problems[0]?.ref;
  const listed = firstLines(lines, mostListed).join("\n  ");
  return new KeelsonError(code, heading + afterHeading + listed, {
    // A problem may give a whole entry as its reference.
    object: first && refOf({ ...first, metadata: first }),
    retryable: problems.every((problem) => problem.retryable),
  });
}
