// Compares two states of an object, without the fields that the server maintains.
import { isDeepStrictEqual } from "node:util";
import { masked, type Side } from "../../masking/diff-masking.js";
import type { FieldChange } from "../../objects/change-set.js";
import {
  fieldAt,
  pointerOf,
  withField,
  withoutFields,
  type FieldPath,
} from "../../objects/field-path.js";
import { isFields, type KubeObject } from "../../objects/kube-object.js";
import { lastAppliedAnnotation, serverAnnotations, serverMetadata } from "../input/normalize.js";
import type { ForcedConflict } from "../managed-fields/field-owners.js";
import { startsWith } from "../managed-fields/field-sets.js";

const noise: FieldPath[] = [
  ["status"],
  ...serverMetadata.map((key) => ["metadata", key]),
  ...serverAnnotations.map((key) => ["metadata", "annotations", key]),
];

export function withoutServerFields(object: KubeObject, fields = noise): KubeObject {
  const rest = withoutFields(object, fields);
  const emptied = Object.keys(rest.metadata.annotations ?? {}).length === 0;
  return emptied ? withField(rest, ["metadata", "annotations"], undefined) : rest;
}

export function differ(a: KubeObject, b: KubeObject): boolean {
  return !isDeepStrictEqual(withoutServerFields(a), withoutServerFields(b));
}

/** Also masks the values of Secrets. */
export function forDisplay(
  before: KubeObject | undefined,
  after: KubeObject | undefined,
): { before?: KubeObject; after?: KubeObject } {
  const hidden = [...noise, ["metadata", "annotations", lastAppliedAnnotation]];
  const show = (object: KubeObject, other: KubeObject | undefined, side: Side): KubeObject =>
    masked(withoutServerFields(object, hidden), other, side);
  return {
    ...(before && { before: show(before, after, "before") }),
    ...(after && { after: show(after, before, "after") }),
  };
}

export function fieldChanges(
  before: unknown,
  after: unknown,
  conflicts: readonly ForcedConflict[],
  path: FieldPath = [],
): FieldChange[] {
  if (isDeepStrictEqual(before, after)) return [];
  const alike =
    (isFields(before ?? {}) && isFields(after ?? {})) ||
    (Array.isArray(before) && Array.isArray(after));
  const keys = alike ? Object.keys({ ...(before as object), ...(after as object) }) : [];
  if (keys.length > 0) {
    return keys.flatMap((key) =>
      fieldChanges(fieldAt(before, key), fieldAt(after, key), conflicts, [...path, key]),
    );
  }
  const from = conflicts.find(
    (it) => it.path && (startsWith(it.path, path) || startsWith(path, it.path)),
  );
  return [
    {
      path: pointerOf(path),
      ...(before !== undefined && { before }),
      ...(after !== undefined && { after }),
      ...(from && { manager: from.manager, time: from.time }),
    },
  ];
}
