// Carries the values that a chart generates, such as passwords, over to a new render. A value counts
// as generated if two renders of the same input disagree on it.
import { shortestDistinct } from "../../masking/text-masking.js";
import { fieldAt, mapLeaves, type FieldPath } from "../../objects/field-path.js";
import { idOf, refOf } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { copyOrigin } from "../../objects/origin.js";
import { liveTextAt } from "../history/withheld-values.js";

/** The object as it was before: live, or in an earlier render. */
export type Earlier = (object: KubeObject) => KubeObject | undefined;

export interface Generated {
  object: KubeObject;
  path: FieldPath;
  text: string;
}

export function finderAmong(objects: readonly KubeObject[]): Earlier {
  const byId = new Map(objects.map((it) => [idOf(refOf(it)), it]));
  return (object) => byId.get(idOf(refOf(object)));
}

export function generatedIn(
  first: readonly KubeObject[],
  second: readonly KubeObject[],
): Generated[] {
  const twinOf = finderAmong(second);
  const found: Generated[] = [];
  for (const object of first) {
    const twin = twinOf(object);
    mapLeaves(object, (leaf, path) => {
      const text = textAt(object, path);
      if (twin && text && leaf !== fieldAt(twin, ...path)) found.push({ object, path, text });
    });
  }
  return found;
}

/**
 * If every generated value is known, all are kept. Otherwise only those in Secrets are, and
 * certificates are not: what signed them may be lost. An object that `isOlder` has the values of an
 * earlier render than the rest, so they count only where the rest has none.
 */
export function withEarlierValues(
  objects: readonly KubeObject[],
  generated: readonly Generated[],
  earlier: Earlier,
  isOlder: (object: KubeObject) => boolean = () => false,
): KubeObject[] {
  const known = generated.flatMap((it) => {
    const was = earlierText(it, earlier(it.object));
    return was ? [{ ...it, was }] : [];
  });
  const newer = known.filter(({ object }) => !isOlder(object));
  const canStay = ({ object, text }: Generated): boolean =>
    isSecret(object) &&
    !text.includes("-----BEGIN") &&
    !(isOlder(object) && newer.some((it) => text.includes(it.text)));
  const kept = newer.length === generated.length ? known : known.filter(canStay);
  // A password may also stand within another value, such as a URL.
  const inOthers = (text: string): string =>
    kept
      .filter((it) => it.text.length >= shortestDistinct)
      .reduce((rest, it) => rest.replaceAll(it.text, () => it.was), text);
  return objects.map((object) => {
    const own = generated.filter((it) => it.object === object);
    if (own.length === 0) return object;
    const copy = mapLeaves(object, (leaf, path) => {
      const place = own.find((it) => it.path.join("\n") === path.join("\n"));
      if (!place) return leaf;
      const text = kept.find((it) => it.path === place.path)?.was ?? inOthers(place.text);
      return isEncoded(object, path) ? Buffer.from(text, "latin1").toString("base64") : text;
    });
    copyOrigin(object, copy);
    return copy;
  });
}

/** Others may have added to a list, such as a container's `env`, so its items' names must agree. */
function earlierText({ object, path }: Generated, was: KubeObject | undefined): string | undefined {
  const nameAt = (it: unknown, depth: number): unknown =>
    fieldAt(it, ...path.slice(0, depth), "name");
  if (!was || path.some((_, depth) => nameAt(was, depth) !== nameAt(object, depth)))
    return undefined;
  return textAt(was, path) ?? (isSecret(was) ? liveTextAt(was, path) : undefined);
}

function isEncoded(object: KubeObject, path: FieldPath): boolean {
  return isSecret(object) && path[0] === "data";
}

/** A key may be binary, so each byte becomes one character. */
function textAt(object: KubeObject, path: FieldPath): string | undefined {
  const value = fieldAt(object, ...path);
  if (typeof value !== "string") return undefined;
  return isEncoded(object, path) ? Buffer.from(value, "base64").toString("latin1") : value;
}
