// Tells the errors that say a whole cluster cannot be used.
import { hasCode, type KeelsonError } from "../../objects/errors.js";

export function isOutage(error: unknown): error is KeelsonError {
  return hasCode(error, "Unreachable", "Unauthorized");
}
