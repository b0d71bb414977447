import type { Health } from "../objects/health.js";
import type { ObjectHead } from "../objects/kube-object.js";

/** Gives a verdict, or undefined to leave it to the next rule. */
export type Rule = (object: ObjectHead) => Health | undefined;

export const current = (message: string): Health => ({ status: "Current", message });
export const inProgress = (message: string): Health => ({ status: "InProgress", message });
export const failed = (message: string): Health => ({ status: "Failed", message });
export const unknown = (message: string): Health => ({ status: "Unknown", message });
