// Compares two specs of a Fleet, setting by setting.
import { isDeepStrictEqual } from "node:util";
import { fieldChanges } from "../../../apply/plan/compare.js";
import { fieldAt, parsePointer } from "../../../objects/field-path.js";
import { fleetSpecSchema } from "../fleet-schema.js";

export interface SettingChange {
  /** Such as `rollout.soak`. */
  field: string;
  change: "added" | "changed" | "removed";
  /** Absent for a field that may hold a Secret's value. */
  before?: unknown;
  after?: unknown;
}

const sections = ["template", "rollout"];
/** They may hold the values of Secrets. The plans show their effect, with those masked. */
const contentFields = ["source", "values", "variables", "patches", "resource", "overrides"];

export function settingChanges(before: unknown, after: unknown, prefix = ""): SettingChange[] {
  return Object.keys({ ...(before as object), ...(after as object) })
    .sort()
    .flatMap((key): SettingChange | SettingChange[] => {
      const [was, is] = [fieldAt(before, key), fieldAt(after, key)];
      if (isDeepStrictEqual(was, is)) return [];
      if (sections.includes(key)) return settingChanges(was, is, `${key}.`);
      const change = was === undefined ? "added" : is === undefined ? "removed" : "changed";
      const values = contentFields.includes(key) ? {} : { before: was, after: is };
      return { field: prefix + key, change, ...values };
    });
}

/** The fields that an apply leaves in the spec though the file lacks them, as after `kubectl edit`. */
export function fieldsLeftIn(applied: unknown, given: unknown): string[] {
  const { data: defaulted } = fleetSpecSchema.safeParse(given);
  if (!defaulted) return [];
  return fieldChanges(defaulted, applied, [])
    .filter(({ path, field }) => !field.includes("[") && !isGiven(given, path))
    .map(({ field }) => `spec${field}`);
}

function isGiven(spec: unknown, pointer: string): boolean {
  return fieldAt(spec, ...parsePointer(pointer)) !== undefined;
}
