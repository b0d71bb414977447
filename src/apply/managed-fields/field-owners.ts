// Reads from `managedFields` which field manager owns a field, and which fields an apply conflicts
// on. In this folder, `us` is the name of Keelson's own field manager.
import type { ManagedFieldsEntry } from "../../kubernetes/index.js";
import type { FieldConflict } from "../../objects/change-set.js";
import { fieldAt, withField, type FieldPath } from "../../objects/field-path.js";
import type { KubeObject } from "../../objects/kube-object.js";
import {
  describeLeaf,
  fieldKeysOf,
  fieldSetOf,
  leafPathsOf,
  locate,
  startsWith,
  subsetAt,
} from "./field-sets.js";

/** A field whose ownership a forced apply would take from another manager. */
export interface ForcedConflict extends FieldConflict {
  path: FieldPath | undefined;
  time: string | undefined;
}

/** An object to apply, and the fields of it that are left to other managers. */
export type DesiredFields = { object: KubeObject; ignore: readonly FieldPath[] };

export function managedFieldsOf(object: KubeObject): ManagedFieldsEntry[] {
  return object.metadata.managedFields ?? [];
}

export function applyEntryOf(
  object: KubeObject,
  manager: string,
  subresource = "",
): ManagedFieldsEntry | undefined {
  return managedFieldsOf(object).find(
    (it) =>
      it.manager === manager && it.operation === "Apply" && (it.subresource ?? "") === subresource,
  );
}

export function owns(object: KubeObject, manager: string, path: FieldPath): boolean {
  return ownersOf(object, path).some((entry) => entry.manager === manager);
}

/** The entries that own anything at or beneath a field of nested maps. */
export function ownersOf(object: KubeObject, path: FieldPath): ManagedFieldsEntry[] {
  return managedFieldsOf(object).filter((entry) => subsetAt(fieldSetOf(entry), fieldKeysOf(path)));
}

/** The fields that other managers own in `live` and have lost in the dry run's `preview`. */
export function forcedConflicts(
  live: KubeObject,
  preview: KubeObject,
  us: string,
): ForcedConflict[] {
  return managedFieldsOf(live).flatMap((entry) => {
    const { manager = "", operation, subresource, time } = entry;
    if (manager === us || subresource === "status") return [];
    const remaining = managedFieldsOf(preview).filter(
      (after) =>
        after.manager === manager &&
        after.operation === operation &&
        after.subresource === subresource,
    );
    return leafPathsOf(fieldSetOf(entry))
      .filter((leaf) => !remaining.some((after) => subsetAt(fieldSetOf(after), leaf)))
      .map((leaf) => ({ manager, time, field: describeLeaf(leaf), path: locate(live, leaf) }));
  });
}

export function otherOwnersOf(live: KubeObject, path: FieldPath, us: string): string[] {
  return ownersOf(live, path).flatMap(({ manager = "" }) => (manager === us ? [] : manager));
}

/**
 * The object to apply so that the ignored fields keep their live values. A field is omitted, unless
 * we own it or it lies in an atomic list: then its live value is sent.
 */
export function keepingIgnored(
  desired: KubeObject,
  ignored: readonly FieldPath[],
  live: KubeObject,
  us: string,
): KubeObject {
  if (ignored.length === 0) return desired;
  const owned = (entries: (ManagedFieldsEntry | undefined)[]): FieldPath[] =>
    entries
      .flatMap((entry) => leafPathsOf(fieldSetOf(entry)))
      .map((leaf) => locate(live, leaf))
      .filter((path) => path !== undefined);
  const ours = owned([applyEntryOf(live, us)]);
  const allOwned = owned(managedFieldsOf(live));

  return ignored.reduce((object, field) => {
    const mustSend =
      ours.some((path) => startsWith(path, field)) ||
      allOwned.some((path) => path.length < field.length && startsWith(field, path));
    const inAbsentItem = field.some(
      (key, depth) => /^\d+$/.test(key) && !fieldAt(object, ...field.slice(0, depth + 1)),
    );
    if (inAbsentItem) return object;
    return withField(object, field, mustSend ? fieldAt(live, ...field) : undefined);
  }, desired);
}
