// Records the file and line of each object, and what its read left out. The records are in
// WeakMaps, so that objects stay plain data.
import type { ObjectRef } from "./identity.js";

/** What a read left out. Pruning checks these first. */
interface Omissions {
  /** For each input that yielded no object, a sentence that names it and the likely mistake. */
  empty: string[];
  /** What the files that were left out declare. They are opened only when this is called. */
  skipped?(signal?: AbortSignal): AsyncIterable<SkippedObject> | Iterable<SkippedObject>;
  /** What the folders of other sets declare, each with a sentence that says so. */
  elsewhere?(signal: AbortSignal): AsyncIterable<{ ref: ObjectRef; message: string }>;
}

/** An object in a file that was not read. Its name and namespace may still hold variables. */
export interface SkippedObject {
  ref: ObjectRef;
  /** `file:line`. */
  origin: string;
  /** Why the file was not read, such as "it is in a hidden folder". */
  reason: string;
  /** How to have it read. */
  advice: string;
}

const origins = new WeakMap<object, string>();
const omissions = new WeakMap<object, readonly Omissions[]>();
const sensitive = new WeakMap<object, readonly string[]>();
const filled = new WeakSet<object>();

/** `file:line`; undefined for an object made in code. */
export function originOf(object: object): string | undefined {
  return origins.get(object);
}

export function setOrigin(object: object, origin: string | undefined): void {
  if (origin !== undefined) origins.set(object, origin);
}

/** The omissions of every read that gave one of these objects. */
export function omissionsOf(objects: readonly object[]): Omissions[] {
  const found = new Set<Omissions>();
  for (const object of objects) {
    omissions.get(object)?.forEach((it) => found.add(it));
    omissions.get(metadataOf(object))?.forEach((it) => found.add(it));
  }
  return [...found];
}

/** Also records them on each object's metadata, which a shallow copy shares. */
export function setOmissions(objects: readonly object[], found: readonly Omissions[]): void {
  if (found.length === 0) return;
  for (const object of objects) omissions.set(object, found).set(metadataOf(object), found);
}

/** The values that were decrypted for any of these objects. No output may show them. */
export function sensitiveOf(objects: readonly object[]): string[] {
  const lists = new Set(
    objects.flatMap((it) => [sensitive.get(it), sensitive.get(metadataOf(it))]),
  );
  return [...new Set([...lists].flatMap((it) => it ?? []))];
}

/** As omissions, they are recorded on the metadata too. */
export function setSensitive(objects: readonly object[], values: readonly string[]): void {
  if (values.length === 0) return;
  for (const object of objects) sensitive.set(object, values).set(metadataOf(object), values);
}

/** Whether an object's variables are filled in, so that any `${keelson.` left in it is text. */
export function isFilled(object: object): boolean {
  return filled.has(object);
}

export function markFilled(object: object): void {
  filled.add(object);
}

export function copyOrigin(original: object, copy: object): void {
  setOrigin(copy, originOf(original));
  setOmissions([copy], omissionsOf([original]));
  setSensitive([copy], sensitive.get(original) ?? sensitive.get(metadataOf(original)) ?? []);
  if (isFilled(original)) markFilled(copy);
}

function metadataOf(object: object): object {
  const metadata = (object as { metadata?: unknown } | null)?.metadata;
  return typeof metadata === "object" && metadata !== null ? metadata : object;
}
