/** The verdict on an object. Only `Current` is healthy. */
export type HealthStatus =
  "Current" | "InProgress" | "Failed" | "Terminating" | "NotFound" | "Unknown";

/** A verdict with its explanation. */
export interface Health {
  /** The verdict. */
  status: HealthStatus;
  /** Why, in a few words. */
  message: string;
}
