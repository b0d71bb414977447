// An object's health, with the statuses of kstatus.
/** An object's health status. Only `Current` is healthy. */
export type HealthStatus =
  "Current" | "InProgress" | "Failed" | "Terminating" | "NotFound" | "Unknown";

/** A health status with its explanation. */
export interface Health {
  /** The status. */
  status: HealthStatus;
  /** The reason for the status, in a few words. */
  message: string;
  /** The object is `Current` only because it exists: nothing shows whether it works. */
  existsOnly?: true;
}
