// Reads status fields and conditions. A custom resource's status can hold anything, so a value of
// the wrong type counts as absent.
import { fieldAt, type FieldPath } from "../objects/field-path.js";
import { groupKindOf } from "../objects/identity.js";
import { isFields, type Condition, type Fields } from "../objects/kube-object.js";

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

/** A time in milliseconds. NaN where there is none, so that every comparison with it is false. */
export function timeAt(root: unknown, ...path: FieldPath): number {
  return Date.parse(textAt(root, ...path) ?? "");
}

/** {@link groupKindOf} for an object that may lack either field. */
export function groupKindOfLive(object: object): string {
  const [apiVersion = "", kind = ""] = [textAt(object, "apiVersion"), textAt(object, "kind")];
  return groupKindOf({ apiVersion, kind });
}

/** When a manager last changed anything but the status, by the server's clock, to the second. */
export function lastWriteOf(object: object): number {
  const writes = entriesAt(object, "metadata", "managedFields")
    .filter((entry) => entry.subresource === undefined && !fieldAt(entry, "fieldsV1", "f:status"))
    .map((entry) => timeAt(entry, "time") || 0);
  return Math.max(timeAt(object, "metadata", "creationTimestamp") || 0, ...writes);
}

export function conditionsOf(object: object): Condition[] {
  return conditionsIn(fieldAt(object, "status"));
}

export function conditionsIn(status: unknown): Condition[] {
  // Some APIs append to the list as a history, in which only the last of each type holds.
  const latest = new Map<unknown, Fields>();
  for (const entry of entriesAt(status, "conditions")) {
    const previous = timeAt(latest.get(entry.type), "lastTransitionTime");
    if (!(timeAt(entry, "lastTransitionTime") < previous)) latest.set(entry.type, entry);
  }
  return [...latest.values()].map((entry) => ({
    type: textAt(entry, "type") ?? "",
    status: statusOf(entry.status),
    reason: textAt(entry, "reason"),
    message: textAt(entry, "message"),
    observedGeneration: numberAt(entry, "observedGeneration"),
    lastTransitionTime: textAt(entry, "lastTransitionTime"),
  }));
}

/** Some APIs write a condition's status as a boolean, or in lower case. */
function statusOf(value: unknown): string {
  const text = typeof value === "string" || typeof value === "boolean" ? String(value) : "";
  return text ? text.replace(/^./, (first) => first.toUpperCase()) : "Unknown";
}

export function conditionOf(object: object, type: string): Condition | undefined {
  return conditionsOf(object).find((condition) => condition.type === type);
}

export function trueCondition(object: object, type: string): Condition | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === "True" ? condition : undefined;
}

/** `reason: message`. */
export function explain({ type, status, reason, message }: Condition): string {
  return [reason, message].filter(Boolean).join(": ") || `${type} is ${status}`;
}
