import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1.js";
import type { FieldConflict } from "../../objects/change-set.js";
import { fieldAt, withField, type FieldPath } from "../../objects/field-path.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { describeLeaf, fieldSetOf, leafPathsOf, locate, startsWith } from "./field-sets.js";

/** A field that a write would take from another manager. */
export interface ForcedConflict extends FieldConflict {
  path: FieldPath | undefined;
  time: string | undefined;
}

export function entriesOf(object: KubeObject): ManagedFieldsEntry[] {
  return object.metadata.managedFields ?? [];
}

/** The entry that records what a manager has applied to the object itself. */
export function appliedBy(object: KubeObject, manager: string): ManagedFieldsEntry | undefined {
  return entriesOf(object).find(
    (entry) => entry.manager === manager && entry.operation === "Apply" && !entry.subresource,
  );
}

/** Whether a manager owns a field of nested maps, by an apply or by an update. */
export function owns(object: KubeObject, manager: string, path: FieldPath): boolean {
  const keys = path.map((key) => `f:${key}`);
  return entriesOf(object).some(
    (entry) => entry.manager === manager && fieldAt(fieldSetOf(entry), ...keys),
  );
}

/** What other managers own in `live` and no longer in `preview`: the server's conflicts. */
export function forcedConflicts(
  live: KubeObject,
  preview: KubeObject,
  us: string,
): ForcedConflict[] {
  return entriesOf(live).flatMap((entry) => {
    const { manager = "", operation, subresource, time } = entry;
    if (manager === us || subresource === "status") return [];
    const remaining = entriesOf(preview).filter(
      (after) =>
        after.manager === manager &&
        after.operation === operation &&
        after.subresource === subresource,
    );
    return leafPathsOf(fieldSetOf(entry))
      .filter((leaf) => !remaining.some((after) => fieldAt(fieldSetOf(after), ...leaf)))
      .map((leaf) => ({ manager, time, field: describeLeaf(leaf), path: locate(live, leaf) }));
  });
}

/** The other managers that own something at or beneath a field of nested maps. */
export function othersBeneath(live: KubeObject, path: FieldPath, us: string): string[] {
  const keys = path.map((key) => `f:${key}`);
  return entriesOf(live)
    .filter((entry) => entry.manager !== us && fieldAt(fieldSetOf(entry), ...keys))
    .map(({ manager = "" }) => manager);
}

/**
 * The declared object with the ignored fields left as they are. Leaving a field out does that,
 * unless we own it or it lies in a list that is replaced as a whole: then it is sent back as it is.
 */
export function leavingAlone(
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
  const ours = owned([appliedBy(live, us)]);
  const anyones = owned(entriesOf(live));

  return ignored.reduce((object, field) => {
    const mustSend =
      ours.some((path) => startsWith(path, field)) ||
      anyones.some((path) => path.length < field.length && startsWith(field, path));
    const inAbsentItem = field.some(
      (key, depth) => /^\d+$/.test(key) && !fieldAt(object, ...field.slice(0, depth + 1)),
    );
    if (inAbsentItem) return object;
    return withField(object, field, mustSend ? fieldAt(live, ...field) : undefined);
  }, desired);
}
