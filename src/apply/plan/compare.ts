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
import { lastAppliedAnnotation } from "../../objects/kinds.js";
import { isFields, type KubeObject } from "../../objects/kube-object.js";
import { keyedItems } from "../../objects/list-keys.js";
import { serverAnnotations, serverMetadata } from "../input/normalize.js";
import type { ForcedConflict } from "../managed-fields/field-owners.js";
import { startsWith } from "../managed-fields/field-sets.js";
import { pairItems } from "./item-pairs.js";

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

/** A field on one side of a comparison. */
interface Place {
  path: FieldPath;
  value?: unknown;
  /** The value as it may be shown. */
  shown?: unknown;
}

/**
 * Lists are compared item by item, as `pairItems` pairs them; a new order is a change of the whole
 * list. Values and the names of items are taken from `shown`, a masked copy of the two sides.
 */
export function fieldChanges(
  before: unknown,
  after: unknown,
  conflicts: readonly ForcedConflict[],
  shown = { before, after },
): FieldChange[] {
  const old = { path: [], value: before, shown: shown.before };
  return changesAt("", old, { path: [], value: after, shown: shown.after }, conflicts);
}

function changesAt(
  field: string,
  old: Place,
  next: Place,
  conflicts: readonly ForcedConflict[],
): FieldChange[] {
  const [before, after] = [old.value, next.value];
  if (isDeepStrictEqual(before, after)) return [];
  if (Array.isArray(before) && Array.isArray(after))
    return listChanges(field, old, next, conflicts);
  const areMaps = isFields(before ?? {}) && isFields(after ?? {});
  const keys = areMaps ? Object.keys({ ...(before as object), ...(after as object) }) : [];
  if (keys.length === 0) return [changeOf(field, old, next, conflicts)];
  return keys.flatMap((key) =>
    changesAt(`${field}.${key}`, childOf(old, key), childOf(next, key), conflicts),
  );
}

function listChanges(
  field: string,
  old: Place,
  next: Place,
  conflicts: readonly ForcedConflict[],
): FieldChange[] {
  const { pairs, isReordered } = pairItems(old.value as unknown[], next.value as unknown[]);
  const [oldItems, nextItems] = [itemsOf(old), itemsOf(next)];
  const stays = new Set(pairs.values());
  // An item that is new, or a new order, has drifted only if another manager set the whole list.
  const ofList = conflicts.filter(({ path }) => path && startsWith(old.path, path));
  return [
    ...(isReordered ? [changeOf(field, old, next, ofList)] : []),
    ...oldItems.flatMap(([name, item], from) => {
      const [, counterpart] = nextItems[pairs.get(from) ?? -1] ?? [];
      if (counterpart) return changesAt(field + name, item, counterpart, conflicts);
      return changeOf(field + name, item, { path: next.path }, conflicts);
    }),
    ...nextItems.flatMap(([name, item], to) =>
      stays.has(to) ? [] : changeOf(field + name, { path: old.path }, item, ofList),
    ),
  ];
}

function childOf({ path, value, shown }: Place, key: string): Place {
  return { path: [...path, key], value: fieldAt(value, key), shown: fieldAt(shown, key) };
}

function itemsOf({ path, value, shown }: Place): [selector: string, item: Place][] {
  return keyedItems(shown as unknown[]).map(([selector, item], at) => [
    selector,
    { path: [...path, String(at)], value: (value as unknown[])[at], shown: item },
  ]);
}

function changeOf(
  field: string,
  old: Place,
  next: Place,
  conflicts: readonly ForcedConflict[],
): FieldChange {
  const from = conflicts.find(
    ({ path }) => path && (startsWith(path, old.path) || startsWith(old.path, path)),
  );
  return {
    path: pointerOf(old.value === undefined ? next.path : old.path),
    field,
    ...(old.value !== undefined && { before: old.shown }),
    ...(next.value !== undefined && { after: next.shown }),
    ...(from && { manager: from.manager, time: from.time }),
  };
}
