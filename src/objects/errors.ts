// The error class of the whole library, and its codes.
import type { ChangeSet } from "./change-set.js";
import type { ObjectRef } from "./identity.js";

/** What went wrong. Codes are stable; later releases may add more. */
export type ErrorCode =
  /** Objects, files or options are malformed or past a limit. */
  | "InvalidInput"
  /** The kubeconfig or its credentials are missing, malformed or not allowed. */
  | "InvalidConfig"
  /** The server gave no answer. */
  | "Unreachable"
  /** The server did not accept the credentials. */
  | "Unauthorized"
  /** The server denied the request. */
  | "Forbidden"
  /** The object does not exist. */
  | "NotFound"
  /** The object exists already, changed meanwhile, or has fields that another manager owns. */
  | "Conflict"
  /** The server found the request invalid. */
  | "Rejected"
  /** The server failed, is overloaded, or cannot reach an API or webhook behind it. */
  | "Unavailable"
  /** The cluster does not serve the kind, or the kind cannot be told. */
  | "UnknownKind"
  /** Some objects could not be applied or deleted; `changes` says which and why. */
  | "ObjectsFailed"
  /** Some objects failed, or were not healthy or gone in time; `changes` says which and why. */
  | "NotHealthy"
  /** A guard stopped the run before any write. */
  | "Refused"
  /** A saved plan does not show what would be done now. */
  | "StalePlan"
  /** Another run holds the set's lock, or took it. */
  | "Locked"
  /** The time allowed ran out. */
  | "Timeout"
  /** The caller's signal ended the call. */
  | "Aborted";

/** What a {@link KeelsonError} carries besides its code and message. */
export interface ErrorDetails {
  /** The object concerned. */
  object?: ObjectRef;
  /** What had been done when the run stopped. */
  changes?: ChangeSet;
  /** Whether the same call may succeed later. By default this follows from the code. */
  retryable?: boolean;
  /** The underlying error. */
  cause?: unknown;
}

const retryableCodes: readonly ErrorCode[] = ["Unreachable", "Unavailable", "Locked", "Timeout"];

/** The base of every error that Keelson throws. */
export class KeelsonError extends Error {
  /** The name of the class. */
  override name = "KeelsonError";
  /** What went wrong, for programs to match on. */
  readonly code: ErrorCode;
  /** The object concerned, if there is one. */
  readonly object: ObjectRef | undefined;
  /** What had been done when the run stopped, if it was a run. */
  readonly changes: ChangeSet | undefined;
  /** Whether the same call may succeed later. */
  readonly retryable: boolean;

  /** Makes an error with a stable code. */
  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.object = details.object;
    this.changes = details.changes;
    this.retryable = details.retryable ?? retryableCodes.includes(code);
  }
}

export function invalidInput(message: string): KeelsonError {
  return new KeelsonError("InvalidInput", message);
}

export function withChanges(error: KeelsonError, changes: ChangeSet): KeelsonError {
  const { code, message, object, retryable } = error;
  const cause = error.changes ? error.cause : error;
  return new KeelsonError(code, message, { object, retryable, changes, cause });
}

export function withAddedLine(error: KeelsonError, line: string): KeelsonError {
  return new KeelsonError(error.code, `${error.message}\n${line}`, {
    ...error,
    cause: error.cause,
  });
}

/** Says where an error of ours arose. Any other is returned as it is. */
export function withPlace(error: unknown, place: string): unknown {
  if (!(error instanceof KeelsonError) || error.code === "Aborted") return error;
  return new KeelsonError(error.code, `${place}: ${error.message}`, {
    ...error,
    cause: error.cause,
  });
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is KeelsonError {
  return error instanceof KeelsonError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A failed system call's reason, such as "permission denied", without its code and its path. */
export function systemReasonOf(error: unknown): string {
  const message = messageOf(error);
  return /^E[A-Z0-9]+: ([^,]+),/.exec(message)?.[1] ?? message;
}

export function abortError(signal: AbortSignal): KeelsonError {
  const cause: unknown = signal.reason;
  if (cause instanceof KeelsonError) return cause;
  return cause instanceof Error && cause.name === "TimeoutError"
    ? new KeelsonError("Timeout", "timed out", { cause })
    : new KeelsonError("Aborted", "interrupted", { cause });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal);
}

/** For `catch`: gives undefined after an error with one of these codes, and throws any other. */
export function ignoring(...codes: ErrorCode[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}
