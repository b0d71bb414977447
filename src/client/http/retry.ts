// Decides whether and when a failed API request is retried.
import { backoff } from "../../async/backoff.js";
import { ApiError } from "../api-error.js";
import { NetworkError } from "./connection.js";

/** An unexplained 500 is more often permanent than transient. */
const attemptsAfter500 = 4;

export function mayHaveSucceeded(error: unknown): boolean {
  if (error instanceof NetworkError) return error.stage === "sent";
  if (!(error instanceof ApiError)) return false;
  const shed = error.status === 503 && error.retryAfter !== undefined;
  return error.status >= 500 && !shed;
}

export function worthRetrying(error: unknown, repeatable: boolean, attempts: number): boolean {
  if (!repeatable && mayHaveSucceeded(error)) return false;
  if (!(error instanceof ApiError)) return error instanceof NetworkError;
  // The caller decides how long to wait for a webhook.
  if (!error.retryable || error.webhookFailed) return false;
  if (error.status === 500) return attempts < attemptsAfter500;
  return [408, 429, 502, 503, 504].includes(error.status);
}

/** Exponential, with jitter, and never less than Retry-After. */
export function retryDelay(error: unknown, attempts: number, longest: number): number {
  const asked = (error instanceof ApiError && error.retryAfter) || 0;
  const step = backoff(50, attempts, longest);
  return asked + step * (0.5 + Math.random() / 2);
}
