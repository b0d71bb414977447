// A command's result or error, and how it is printed in each format.
import { KeelsonError, messageOf } from "../../objects/errors.js";
import { stringifyJson } from "../../objects/json.js";
import { linesOf, type Line } from "./line.js";
import { headingOf } from "./markdown.js";
import type { Terminal } from "./terminal.js";

/** What `-o` chooses. */
export type Format = "text" | "json" | "ndjson" | "markdown";

/** 0: done. 1: the cluster differs or is not healthy. 2: error. */
export type ExitStatus = 0 | 1 | 2;

export interface Outcome {
  status: ExitStatus;
  /** The result for programs. */
  document: object;
  /** The result for people, rendered only if it is wanted. */
  lines?: () => Line[];
  /** Said on standard error, in text only, if `lines` gives none. */
  whenEmpty?: string;
  /** The result as a comment for a pull request. It has to tell of `error` too. */
  markdown?: () => string;
  error?: ErrorReport;
}

export interface ErrorReport {
  code: string;
  message: string;
}

export function reportOf(error: unknown): ErrorReport {
  return error instanceof KeelsonError
    ? { code: error.code, message: error.message }
    : { code: "Internal", message: `unexpected failure, please report it: ${messageOf(error)}` };
}

/** The outcome of a run that threw, with the changes made so far. */
export function failure(cause: unknown, known: object = {}): Outcome {
  const error = reportOf(cause);
  const changes = cause instanceof KeelsonError ? cause.changes : undefined;
  return { status: error.code === "NotHealthy" ? 1 : 2, document: { ...known, ...changes }, error };
}

/** For a list of one namespace, or without `namespace` of all. */
export function noneFound(noun: string, namespace: string | undefined): string {
  return `No ${noun}${namespace ? ` in namespace ${namespace}; -A looks in all of them` : ""}.`;
}

export function jsonLines(value: unknown, indent?: number): Line[] {
  return linesOf(stringifyJson(value, indent));
}

export function printOutcome(outcome: Outcome, terminal: Terminal, format: Format): void {
  const { document, lines, whenEmpty, markdown, error } = outcome;
  terminal.clearLive();
  if (format === "text") {
    const shown = lines?.() ?? [];
    terminal.print(shown);
    if (whenEmpty && shown.length === 0) terminal.note({ text: whenEmpty });
  }
  if (format === "markdown")
    terminal.print(linesOf(markdown?.() ?? headingOf("keelson", error?.message)));
  if (format === "json") terminal.print(jsonLines({ ...document, error }, 2));
  if (format === "ndjson") terminal.print(jsonLines({ type: "result", ...document, error }));
  if (error) terminal.note(...errorLines(`error: ${error.message}`));
}

function errorLines(message: string): Line[] {
  return linesOf(message).map((line, index) => (index === 0 ? { ...line, style: "red" } : line));
}
