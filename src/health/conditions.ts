import { fieldAt, type FieldPath } from "../objects/field-path.js";
import { isFields, type Condition, type Fields } from "../objects/kube-object.js";

// A custom resource's status can hold anything, so these readers take a wrong type as absent.

export function textAt(root: unknown, ...path: FieldPath): string | undefined {
  const value = fieldAt(root, ...path);
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function numberAt(root: unknown, ...path: FieldPath): number | undefined {
  const value = fieldAt(root, ...path);
  return typeof value === "number" || typeof value === "bigint" ? Number(value) : undefined;
}

export function entriesAt(root: unknown, ...path: FieldPath): Fields[] {
  const value = fieldAt(root, ...path);
  return Array.isArray(value) ? value.filter(isFields) : [];
}

/** The entries of `status.conditions`, in their order. */
export function conditionsOf(object: object): Condition[] {
  return entriesAt(object, "status", "conditions").map((entry) => ({
    type: textAt(entry, "type") ?? "",
    status: textAt(entry, "status") ?? "Unknown",
    reason: textAt(entry, "reason"),
    message: textAt(entry, "message"),
    observedGeneration: numberAt(entry, "observedGeneration"),
    lastTransitionTime: textAt(entry, "lastTransitionTime"),
  }));
}

export function conditionOf(object: object, type: string): Condition | undefined {
  return conditionsOf(object).find((condition) => condition.type === type);
}

/** The condition, if its status is True. */
export function trueCondition(object: object, type: string): Condition | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === "True" ? condition : undefined;
}

/** A condition in its controller's own words: `reason: message`. */
export function explain({ type, status, reason, message }: Condition): string {
  return [reason, message].filter(Boolean).join(": ") || `${type} is ${status}`;
}
