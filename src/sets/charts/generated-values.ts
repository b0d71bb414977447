// Finds the values that a chart generates, and puts others in their place. A value counts as
// generated if two renders of the same input disagree on it.
import { fieldAt, leafEntriesOf, withField, type FieldPath } from "../../objects/field-path.js";
import { idOf, refOf } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { copyOrigin } from "../../objects/origin.js";
import { secretValuePaths } from "../../objects/secret-values.js";

/** The object as it was before: live, or in an earlier render. */
export type Earlier = (object: KubeObject) => KubeObject | undefined;

/** A value of an object. Its text is decoded, with one character for each byte: a key may be binary. */
export interface PlacedText {
  object: KubeObject;
  path: FieldPath;
  text: string;
}

export interface Generated extends PlacedText {
  /** In the second render. */
  other: string;
}

export const keyOf = ({ path }: PlacedText): string => path.at(-1) ?? "";

export const isSameKey = (a: PlacedText, b: PlacedText): boolean =>
  a.object === b.object && keyOf(a) === keyOf(b);

export function finderAmong(objects: readonly KubeObject[]): Earlier {
  const byId = new Map(objects.map((it) => [idOf(refOf(it)), it]));
  return (object) => byId.get(idOf(refOf(object)));
}

export function generatedIn(
  first: readonly KubeObject[],
  second: readonly KubeObject[],
): Generated[] {
  const twinOf = finderAmong(second);
  return first.flatMap((object) => {
    const twin = twinOf(object);
    return leafEntriesOf(object).flatMap(([path, leaf]) => {
      if (!twin || leaf === fieldAt(twin, ...path)) return [];
      const [text, other] = [textAt(object, path), textAt(twin, path)];
      return text && other && text !== other ? { object, path, text, other } : [];
    });
  });
}

export function secretTextsOf(secrets: readonly KubeObject[]): PlacedText[] {
  return secrets.flatMap((object) =>
    secretValuePaths(object).flatMap((path) => {
      const text = textAt(object, path);
      return text === undefined ? [] : { object, path, text };
    }),
  );
}

/** Only for a render of the very same input. Undefined unless every value is known. */
export function withAllValues(
  objects: readonly KubeObject[],
  generated: readonly Generated[],
  earlier: Earlier,
): KubeObject[] | undefined {
  const known = [...knownAmong(generated, earlier)].map(([it, text]) => ({ ...it, text }));
  return known.length === generated.length ? withTexts(objects, known) : undefined;
}

/** The earlier text of each value that has one. */
export function knownAmong(
  generated: readonly Generated[],
  earlier: Earlier,
): Map<Generated, string> {
  const entries = generated.flatMap((it): [Generated, string][] => {
    const { object, path } = it;
    const before = earlier(object);
    // Others may have added to a list, such as a container's `env`, so its items' names must agree.
    const nameAt = (root: unknown, depth: number): unknown =>
      fieldAt(root, ...path.slice(0, depth), "name");
    const isMoved =
      !isSecret(object) && path.some((_, depth) => nameAt(before, depth) !== nameAt(object, depth));
    const was = isMoved ? undefined : textAt(before, path);
    return was ? [[it, was]] : [];
  });
  return new Map(entries);
}

export function withTexts(
  objects: readonly KubeObject[],
  values: readonly PlacedText[],
): KubeObject[] {
  return withValuesAt(objects, values, ({ object, path, text }) =>
    Buffer.from(text, "latin1").toString(encodingAt(object, path)),
  );
}

/** The objects with new values at some places. Each keeps its origin. */
export function withValuesAt<Place extends { object: KubeObject; path: FieldPath }>(
  objects: readonly KubeObject[],
  places: readonly Place[],
  valueAt: (place: Place) => unknown,
): KubeObject[] {
  return objects.map((object) => {
    const copy = places
      .filter((it) => it.object === object)
      .reduce((rest, it) => withField(rest, it.path, valueAt(it)), object);
    copyOrigin(object, copy);
    return copy;
  });
}

/** A Secret's key is found under `stringData` and `data` alike. */
export function textAt(object: KubeObject | undefined, path: FieldPath): string | undefined {
  if (!object) return undefined;
  const isKey = isSecret(object) && path.length === 2 && path[0] !== "metadata";
  for (const each of isKey ? [path.with(0, "stringData"), path.with(0, "data")] : [path]) {
    const value = fieldAt(object, ...each);
    if (typeof value === "string")
      return Buffer.from(value, encodingAt(object, each)).toString("latin1");
  }
  return undefined;
}

function encodingAt(object: KubeObject, path: FieldPath): BufferEncoding {
  return isSecret(object) && path[0] === "data" ? "base64" : "utf8";
}
