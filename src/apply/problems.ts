import { ApiError } from "../client/api-error.js";
import type { Action, ChangeEntry } from "../objects/change-set.js";
import { hasCode, KeelsonError, type ErrorCode } from "../objects/errors.js";
import { subjectOf, type ObjectRef } from "../objects/identity.js";

/** Why an object is kept, skipped or failed. */
export interface Explanation {
  reason: string;
  message: string;
}

/** Something wrong with one object. */
export interface Problem {
  ref?: ObjectRef;
  origin?: string;
  message: string;
  retryable?: boolean;
}

const mostListed = 20;

/** One error for all problems, each on a line with its place. */
export function problemsError(
  code: ErrorCode,
  heading: string,
  problems: readonly Problem[],
  afterHeading = "\n  ",
): KeelsonError {
  const lines = problems
    .slice(0, mostListed)
    .map(({ origin, ref, message }) =>
      [origin, ref && subjectOf(ref), message].filter(Boolean).join(": "),
    );
  if (problems.length > mostListed) lines.push(`and ${problems.length - mostListed} more`);
  return new KeelsonError(code, heading + afterHeading + lines.join("\n  "), {
    object: problems[0]?.ref,
    retryable: problems.every((problem) => problem.retryable),
  });
}

/** Whether an error concerns only the object of the request, so that the others can go on. */
function isRefusal(error: unknown): error is KeelsonError {
  return hasCode(
    error,
    "InvalidInput",
    "Forbidden",
    "NotFound",
    "Conflict",
    "Rejected",
    "Unavailable",
    "UnknownKind",
  );
}

/** For `.catch()`: makes a refusal a value, and lets through what ends the whole run. */
export function asRefusal(error: unknown): KeelsonError {
  if (isRefusal(error)) return error;
  throw error;
}

/**
 * For `.catch()` on a read that a guard can do without: undefined where asking again would not help,
 * as without the right or behind a dead webhook. An outage is let through, since it is no absence.
 */
export function unlessOutage(error: unknown): undefined {
  const refusal = asRefusal(error);
  if (refusal.retryable && !(refusal instanceof ApiError && refusal.webhookFailed)) throw refusal;
  return undefined;
}

export function entryOf(ref: ObjectRef, action: Action, why?: Partial<Explanation>): ChangeEntry {
  const entry: ChangeEntry = Object.assign({}, ref, { subject: subjectOf(ref), action });
  if (why?.reason) entry.reason = why.reason;
  if (why?.message) entry.message = why.message;
  return entry;
}

/** For callers without types, who may pass one object, or a promise that they did not await. */
export function requireList(objects: unknown): void {
  if (Array.isArray(objects)) return;
  const hint = objects instanceof Promise ? "await the promise first" : "put one object in [ ]";
  throw new KeelsonError("InvalidInput", `the objects must be given as a list; ${hint}`);
}
