// The inputs and results of health rules.
import type { Health } from "../objects/health.js";

/** What a run knows beyond the object's own fields. */
export interface HealthContext {
  /** When the run last wrote to any object, by the server's clock. */
  lastWrite?: number;
  /** What discovery and the CRD say of a custom resource's kind. */
  definition?: KindDefinition;
}

export interface KindDefinition {
  hasScale: boolean;
  /** The CRD prints a column from the Ready condition. */
  printsReady: boolean;
  /** The fields of `status` that the schema names. Undefined if it allows any, or is not known. */
  statusFields: string[] | undefined;
}

export const current = (message: string): Health => ({ status: "Current", message });
export const existsOnly = (why: string): Health => ({
  status: "Current",
  message: `exists; ${why}`,
  existsOnly: true,
});
export const inProgress = (message: string): Health => ({ status: "InProgress", message });
export const failed = (message: string): Health => ({ status: "Failed", message });
export const unknown = (message: string): Health => ({ status: "Unknown", message });
