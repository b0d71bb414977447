// The options that `apply`, `diff` and `delete` share, and their defaults.
import type { RunEvent } from "../objects/change-set.js";
import { trueOrFalse, type Choices } from "../objects/check-options.js";

export const defaultTimeout = 300_000;
export const defaultConcurrency = 128;

/** What every run takes. */
export interface RunOptions {
  /** Stops the run. It then rejects with `Aborted`, and the error's `changes` says what was done. */
  signal?: AbortSignal;
  /** Called with each step as it happens. */
  onEvent?: (event: RunEvent) => void;
  /** Milliseconds for the whole run, waits included. Five minutes by default. */
  timeout?: number;
  /** How many objects are worked on at once. 128 by default. */
  concurrency?: number;
  /**
   * Check once instead of waiting, and reject with `NotHealthy`. For a caller with its own watches.
   * @internal
   */
  nonBlocking?: boolean;
  /**
   * Quote a failing container's log. A log can hold anything, so this is for a terminal.
   * @internal
   */
  logs?: boolean;
}

/** How objects that exist already are treated. */
export interface ChangePolicy {
  /** Take objects over from kubectl, Helm or another set, leaving none of their fields behind. */
  adopt?: boolean;
  /** Delete and create an object when an immutable field changes. */
  recreate?: boolean;
  /** Whether a field that another manager changed is taken back, the default, or fails the run. */
  conflicts?: "take" | "fail";
  /** Allow deleting claims, volumes, and the CRDs, Namespaces and owners that would take data along. */
  deleteData?: boolean;
}

/**
 * One object of options may serve several calls, so each call accepts all of these.
 * @internal
 */
export const runChoices: Choices<RunOptions & ChangePolicy & { wait: boolean; variables: object }> =
  {
    signal: [],
    onEvent: [],
    timeout: [],
    concurrency: [],
    variables: [],
    nonBlocking: [],
    logs: [],
    conflicts: ["take", "fail"],
    wait: trueOrFalse,
    adopt: trueOrFalse,
    recreate: trueOrFalse,
    deleteData: trueOrFalse,
  };
