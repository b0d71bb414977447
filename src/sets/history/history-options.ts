// Validates the options that concern a set's history.
import { invalidInput } from "../../objects/errors.js";
import type { ApplyOptions } from "../options.js";
import type { StoredInput } from "./stored-input.js";

/** Each revision's record takes room in the inventory. */
export const largestHistory = 250;
export const longestMessage = 1000;

export function checkHistoryOptions({ history, message, rollbackOnFailure }: ApplyOptions): void {
  if (
    history !== undefined &&
    !(Number.isInteger(history) && history >= 0 && history <= largestHistory)
  )
    throw invalidInput(`history must be a whole number from 0 to ${largestHistory}`);
  if (message !== undefined && !(typeof message === "string" && message.length <= longestMessage))
    throw invalidInput(`the message must be text of at most ${longestMessage} characters`);
  if (rollbackOnFailure && history === 0)
    throw invalidInput("a rollback on failure needs the earlier revision, which history 0 drops");
}

export function storedRevisionOf(
  revision: number | undefined,
  otherwise: "current" | "previous",
): StoredInput["storedRevision"] {
  if (revision === undefined || (Number.isInteger(revision) && revision > 0))
    return revision ?? otherwise;
  throw invalidInput("a revision is a whole number from 1");
}
