// Tells a refusal, an error that concerns one object only, from an error that ends the whole run.
import { ApiError } from "../client/api-error.js";
import { isDeniedByAdmission } from "../client/server-messages.js";
import type { Problem } from "../objects/advice.js";
import { hasCode, type ErrorCode, type KeelsonError } from "../objects/errors.js";

/** A refusal as plain data, so that a plan can hold it. */
export interface Refusal extends Problem {
  reason: ErrorCode;
  isStale: boolean;
  webhookFailed: boolean;
}

/** For `.catch()`: returns a refusal as a value, and throws any other error again. */
export function asRefusal(error: unknown): KeelsonError {
  const codes = ["InvalidInput", "Forbidden", "NotFound", "Conflict", "Rejected"] as const;
  if (hasCode(error, ...codes, "Unavailable", "UnknownKind")) return error;
  throw error;
}

export function toRefusal(error: unknown): Refusal {
  const refusal = asRefusal(error);
  const { code: reason, message, retryable } = refusal;
  const webhookFailed = refusal instanceof ApiError && refusal.webhookFailed;
  return { reason, message, retryable, isStale: isStale(refusal), webhookFailed };
}

/**
 * For `.catch()` on an optional read: returns undefined if a retry would not help, as when RBAC
 * forbids the read or a webhook is down. An outage is thrown again, lest it be taken for absence.
 */
export function unlessOutage(error: unknown): undefined {
  const { retryable, webhookFailed } = toRefusal(error);
  if (retryable && !webhookFailed) throw error;
}

/** Whether a request was refused only because the object has changed since it was read. */
export function isStale(refusal: KeelsonError): boolean {
  if (!(refusal instanceof ApiError)) return false;
  return refusal.status === 409 || refusal.causes.some(({ field }) => field === "metadata.uid");
}

/** Whether the kind's own validation refused the object, and not a policy or a webhook. */
export function failsValidation(refusal: KeelsonError): refusal is ApiError {
  return (
    refusal instanceof ApiError && refusal.status === 422 && !isDeniedByAdmission(refusal.message)
  );
}
