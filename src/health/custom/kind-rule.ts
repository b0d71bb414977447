// The format of a rule in known-kinds.ts, and its evaluation.
import { fieldAt } from "../../objects/field-path.js";
import { groupOf } from "../../objects/identity.js";
import type { Condition, ObjectHead } from "../../objects/kube-object.js";
import { textAt } from "../conditions.js";
import { describe } from "./by-conditions.js";
import { describeField } from "./by-fields.js";

/**
 * Tests on an object. A key that starts with `spec.` or `status.` is a field, and any other is a
 * condition's type. Its value lists what that may hold; `"*"` is anything but absence.
 */
type Tests = Record<string, string | boolean | (string | boolean)[]>;

/** What an API documents of its status. The conventions still apply to what a rule leaves out. */
export interface KindRule {
  /** The API groups. `*.example.com` stands for every group below that one, and `*` for any. */
  groups: string[];
  /** By default every kind of the groups. */
  kinds?: string[];
  /** The rule holds only for objects that pass all of these. */
  when?: Tests;
  /** The object is awaited until it passes all of these. With none, until it has a status. */
  healthy?: Tests;
  /** Any of these keeps the object from being healthy. */
  unhealthy?: Tests;
  /** Any of these is final, and ends a wait. */
  failed?: Tests;
  /** Two numbers, or lists by their length, of which the first must reach the second. */
  reaches?: [have: string, wanted: string];
  /** The kind runs Pods, even where its spec has no Pod template. */
  isWorkload?: true;
  /** Conditions and fields that the conventions would misread. */
  ignore?: string[];
  /** Why no status is awaited. A failure in the status still counts. */
  unreported?: string;
}

interface TestResult {
  passes: boolean;
  /** What the object holds: `Ready is False`. */
  fact: string;
  /** The same, with the controller's explanation. */
  message: string;
}

export function appliesTo({ groups, kinds, when }: KindRule, object: ObjectHead): boolean {
  const group = groupOf(textAt(object, "apiVersion") ?? "");
  return (
    groups.some((it) => (it.startsWith("*") ? group.endsWith(it.slice(1)) : it === group)) &&
    (kinds?.includes(object.kind) ?? true) &&
    resultsOf(when, object, []).every(({ passes }) => passes)
  );
}

export function resultsOf(
  tests: Tests | undefined,
  object: ObjectHead,
  conditions: readonly Condition[],
): TestResult[] {
  const absent = (what: string): TestResult => {
    const fact = `has no ${what} yet`;
    return { passes: false, fact, message: fact };
  };
  return Object.entries(tests ?? {}).flatMap(([key, values]) => {
    const allowed = [values].flat();
    if (!/^(spec|status)\./.test(key)) {
      const found = conditions.filter(({ type }) => type === key);
      if (found.length === 0) return absent(`${key} condition`);
      return found.map((it) => ({
        passes: allowed.includes(it.status),
        fact: `${key} is ${it.status}`,
        message: describe(it),
      }));
    }
    const path = key.split(".");
    const value = fieldAt(object, ...path);
    if (value === undefined || value === "") return absent(key);
    const shown = typeof value === "string" || typeof value === "boolean" ? String(value) : "set";
    const passes = allowed.some((it) => it === "*" || it === value);
    return {
      passes,
      fact: `${key} is ${allowed.includes("*") ? "set" : shown}`,
      message: describeField(object, path, shown),
    };
  });
}
