// Finds the values that a chart generates, and carries earlier ones over to a new render. A value
// counts as generated if two renders of the same input disagree on it.
import { hash } from "node:crypto";
import { shortestDistinct } from "../../masking/text-masking.js";
import { fieldAt, leafEntriesOf, withField, type FieldPath } from "../../objects/field-path.js";
import { idOf, refOf } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { copyOrigin } from "../../objects/origin.js";
import { livePathOf } from "../history/withheld-values.js";

/** The object as it was before: live, or in an earlier render. */
export type Earlier = (object: KubeObject) => KubeObject | undefined;

/** Its texts have one character for each byte, since a key may be binary. */
export interface Generated {
  object: KubeObject;
  path: FieldPath;
  text: string;
  /** In the second render. */
  other: string;
}

type Kept = Generated & { was: string };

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
      return text && other ? { object, path, text, other } : [];
    });
  });
}

/** Only for a render of the very same input. Undefined unless every value is known. */
export function withAllValues(
  objects: readonly KubeObject[],
  generated: readonly Generated[],
  earlier: Earlier,
): KubeObject[] | undefined {
  const known = knownAmong(generated, earlier);
  return known.length === generated.length ? withTexts(objects, known) : undefined;
}

export interface WithPasswords {
  objects: KubeObject[];
  kept: Generated[];
  /** The values in Secrets that are generated anew. */
  renewed: Generated[];
  /** Those whose earlier value holds a password, but between other text than the chart now gives. */
  lost: Generated[];
}

/** For an input that may have changed. Hashes and certificates are made anew, as they depend on it. */
export function withPasswords(
  objects: readonly KubeObject[],
  generated: readonly Generated[],
  earlier: Earlier,
): WithPasswords {
  const inSecrets = generated.filter(({ object }) => isSecret(object));
  const certified = new Set(
    inSecrets.filter(({ text }) => text.includes("-BEGIN CERTIFICATE-")).map((it) => it.object),
  );
  const isDerived = (it: Generated): boolean =>
    isHash(it) || (certified.has(it.object) && it.text.includes("-----BEGIN"));
  const known = knownAmong(inSecrets, earlier).filter((it) => !isDerived(it));
  const kept = known.filter(hasSameSurroundings);
  const distinct = kept.filter(({ text }) => text.length >= shortestDistinct);
  const copies = generated.flatMap((it): Kept[] => {
    const was = distinct.reduce(withCopiesReplaced, it.text);
    return was === it.text || kept.some(({ path }) => path === it.path) ? [] : [{ ...it, was }];
  });
  const isLeft = (it: Generated): boolean =>
    ![...kept, ...copies].some(({ path }) => path === it.path);
  return {
    objects: withTexts(objects, [...kept, ...copies]),
    kept,
    renewed: inSecrets.filter(isLeft),
    lost: known.filter(isLeft),
  };
}

/** A password may also stand within another value: as it is, in a URL, digested, or in base64. */
function withCopiesReplaced(value: string, { text, was }: Kept): string {
  const forms = [
    (it: string): string => it,
    (it: string): string => encodeURIComponent(Buffer.from(it, "latin1").toString()),
    (it: string): string => hash("sha256", Buffer.from(it, "latin1")),
  ];
  const replaced = forms.reduce(
    (rest, form) => rest.replaceAll(form(text), () => form(was)),
    value,
  );
  return replaced.replace(/[\w+/]{8,}=*/g, (run) => {
    const bytes = Buffer.from(run, "base64").toString("latin1");
    return bytes.includes(text) ? btoa(bytes.replaceAll(text, () => was)) : run;
  });
}

/** As `htpasswd` and `bcrypt` make. It differs in each render, even for a password that was given. */
export function isHash({ text }: Generated): boolean {
  return /\$2[aby]\$\d\d\$/.test(text);
}

/** The text that both renders have around the generated part, such as the rest of a URL. */
function hasSameSurroundings({ text, other, was }: Kept): boolean {
  const reversed = (it: string): string => [...it].reverse().join("");
  const startsAlike = (a: string, b: string, earlier: string): boolean => {
    const shared = a.slice(
      0,
      Math.max(
        0,
        [...a].findIndex((it, at) => it !== b[at]),
      ),
    );
    // Random text may begin alike by chance, and base64 ends in its padding.
    const fixed = shared.replace(/[a-z0-9+/=]+$/i, "");
    return fixed.length < 2 || earlier.startsWith(fixed);
  };
  return (
    startsAlike(text, other, was) && startsAlike(reversed(text), reversed(other), reversed(was))
  );
}

function knownAmong(generated: readonly Generated[], earlier: Earlier): Kept[] {
  return generated.flatMap((it) => {
    const { object, path } = it;
    const before = earlier(object);
    // Others may have added to a list, such as a container's `env`, so its items' names must agree.
    const nameAt = (root: unknown, depth: number): unknown =>
      fieldAt(root, ...path.slice(0, depth), "name");
    if (!before || path.some((_, depth) => nameAt(before, depth) !== nameAt(object, depth)))
      return [];
    const was = textAt(before, path) ?? textAt(before, livePathOf(path));
    return was ? [{ ...it, was }] : [];
  });
}

function withTexts(objects: readonly KubeObject[], values: readonly Kept[]): KubeObject[] {
  return withValuesAt(objects, values, ({ object, path, was }) =>
    Buffer.from(was, "latin1").toString(encodingAt(object, path)),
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

function textAt(object: KubeObject, path: FieldPath): string | undefined {
  const value = fieldAt(object, ...path);
  if (typeof value !== "string") return undefined;
  return Buffer.from(value, encodingAt(object, path)).toString("latin1");
}

function encodingAt(object: KubeObject, path: FieldPath): BufferEncoding {
  return isSecret(object) && path[0] === "data" ? "base64" : "utf8";
}
