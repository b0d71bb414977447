// Spares a run the parsing of documents whose text an earlier run has applied. Such a document is
// parsed when its object is first needed, as for a dry run. So a record of it can only cause an
// object to be found unchanged: whatever is sent comes from the text.
import { hash } from "node:crypto";
import type { DocumentReader } from "../../manifests/read.js";
import type { ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { copyOrigin, setOrigin } from "../../objects/origin.js";

/** What an earlier run made of a document. */
export interface AppliedDocument {
  ref: ObjectRef;
  digest: string;
  textDigest: string;
  defines?: string;
}

export interface Unparsed extends AppliedDocument {
  text: string;
  parse: () => KubeObject;
}

/** Raise this when the same text comes to give another desired object. */
const readerVersion = 1;

const unparsed = new WeakMap<object, Unparsed>();
const textDigests = new WeakMap<object, string>();

/**
 * For each document of `applied`, the reader gives an object that has nothing but its identity.
 * `settings` is all that decides, besides its text, what becomes of a document.
 */
export function readerSkipping(
  applied: readonly AppliedDocument[],
  settings: unknown,
): DocumentReader {
  const known = new Map(applied.map((it) => [it.textDigest, it]));
  const prefix = JSON.stringify([readerVersion, settings]);
  return ({ text, origin, parse }) => {
    const textDigest = hash("sha256", prefix + text, "base64url").slice(0, 16);
    const document = known.get(textDigest);
    if (!document) {
      const { objects, isPlain } = parse();
      if (isPlain && objects[0]) textDigests.set(objects[0], textDigest);
      return objects;
    }
    const { ref, digest, defines } = document;
    const { apiVersion, kind, namespace, name } = ref;
    const head = { apiVersion, kind, metadata: { name, namespace } };
    let whole: KubeObject | undefined;
    const parseOnce = (): KubeObject => {
      if (whole) return whole;
      const object = parse().objects[0] as KubeObject;
      copyOrigin(head, object);
      textDigests.set(object, textDigest);
      return (whole = object);
    };
    setOrigin(head, origin);
    unparsed.set(head, { ref, digest, textDigest, defines, text, parse: parseOnce });
    return [head];
  };
}

export function unparsedOf(object: object): Unparsed | undefined {
  return unparsed.get(object);
}

/** The whole object, for one that may have only its identity. */
export function parsed<T extends object>(object: T): T | KubeObject {
  return unparsed.get(object)?.parse() ?? object;
}

/** Undefined for a copy, such as one with its variables filled in. */
export function textDigestOf(object: object): string | undefined {
  return textDigests.get(object);
}
