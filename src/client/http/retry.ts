import { doubled } from "../../async/doubling.js";
import { ApiError } from "../api-error.js";
import { LinkError } from "./connection.js";

/** An unexplained 500 is more often a fault that stays than one that passes. */
const attemptsAfter500 = 4;

/** Whether a request that failed this way may have had its effect all the same. */
export function mayHaveLanded(error: unknown): boolean {
  if (error instanceof LinkError) return error.stage === "sent";
  if (!(error instanceof ApiError)) return false;
  const turnedAway = error.status === 503 && error.retryAfter !== undefined;
  return error.status >= 500 && !turnedAway;
}

/** Whether sending the request again can succeed and can do no harm. */
export function worthRetrying(error: unknown, repeatable: boolean, attempts: number): boolean {
  if (!repeatable && mayHaveLanded(error)) return false;
  if (!(error instanceof ApiError)) return error instanceof LinkError;
  // How long a webhook is worth waiting for is the caller's to say.
  if (!error.retryable || error.webhookFailed) return false;
  if (error.status === 500) return attempts < attemptsAfter500;
  return [408, 429, 502, 503, 504].includes(error.status);
}

/** The wait after a number of failed attempts: doubling, jittered, and never under Retry-After. */
export function backOff(error: unknown, attempts: number, longest: number): number {
  const asked = (error instanceof ApiError && error.retryAfter) || 0;
  const step = doubled(50, attempts, longest);
  return asked + step * (0.5 + Math.random() / 2);
}
