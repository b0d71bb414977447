// Reads `config.kubernetes.io/depends-on`, and finds the objects that it names.
import { invalidInput } from "../../objects/errors.js";
import { nameWithoutHash } from "../../objects/generated-name.js";
import { groupBy } from "../../objects/grouping.js";
import { groupOf, idOf, type ObjectRef } from "../../objects/identity.js";
import { listOf } from "../../objects/phrases.js";

export const dependsOnAnnotation = "config.kubernetes.io/depends-on";

/** With no namespace it is the short form, which also follows a renaming. */
export interface Dependency {
  text: string;
  group: string | undefined;
  kind: string;
  namespace: string | undefined;
  name: string;
}

export function parseDependency(text: string): Dependency {
  const parts = /^(?:([^/]*)\/(?:namespaces\/([^/]+)\/)?)?([^/.]+)(?:\.([^/]+))?\/([^/]+)$/.exec(
    text,
  );
  if (!parts) {
    throw invalidInput(
      `depends-on names ${JSON.stringify(text)}; write Kind/name, or group/namespaces/NAMESPACE/Kind/name`,
    );
  }
  const [, leadingGroup, namespace, kind = "", trailingGroup, name = ""] = parts;
  return { text, group: leadingGroup ?? trailingGroup, kind: kind.toLowerCase(), namespace, name };
}

/** Makes a search among `refs`. Several objects may look like renamings of one, and all are found. */
export function dependencyFinder(
  refs: readonly ObjectRef[],
): (dependency: Dependency, dependent: ObjectRef) => ObjectRef[] {
  let byKind: Map<string, ObjectRef[]> | undefined;
  let byName: Map<string, ObjectRef[]> | undefined;
  return ({ group, kind, namespace, name }, dependent) => {
    const scope = namespace ?? dependent.namespace;
    const isCandidate = (ref: ObjectRef): boolean =>
      groupOf(ref.apiVersion) === (group ?? groupOf(ref.apiVersion)) &&
      (!scope || ref.namespace === scope || (!ref.namespace && !namespace));
    byName ??= groupBy(refs, (ref) => `${ref.kind.toLowerCase()}/${ref.name}`);
    const named = byName.get(`${kind}/${name}`)?.filter(isCandidate) ?? [];
    if (named.length > 0 || namespace) return named;

    byKind ??= groupBy(refs, (ref) => ref.kind.toLowerCase());
    return (byKind.get(kind) ?? []).filter(
      (ref) => ref !== dependent && isCandidate(ref) && isRenamed(name, ref, dependent),
    );
  };
}

/**
 * kustomize gives an object and its dependent the same prefix and suffix, and a generated one a hash
 * too, but leaves the annotation as it is.
 */
function isRenamed(name: string, ref: ObjectRef, dependent: ObjectRef): boolean {
  const [renamed, own] = [nameWithoutHash(ref), nameWithoutHash(dependent)];
  for (let at = renamed.indexOf(name); at >= 0; at = renamed.indexOf(name, at + 1)) {
    const [prefix, suffix] = [renamed.slice(0, at), renamed.slice(at + name.length)];
    const length = prefix.length + suffix.length;
    if (own.length > length && own.startsWith(prefix) && own.endsWith(suffix)) return true;
  }
  return false;
}

/** Whether the objects that a reference found are of one kind, in one namespace. */
export function isUnambiguous(found: readonly ObjectRef[]): boolean {
  return new Set(found.map((ref) => idOf({ ...ref, name: "" }))).size === 1;
}

/** Says why a reference finds no object, or several. */
export async function describeMiss(
  { text, kind, name }: Dependency,
  dependent: ObjectRef,
  found: readonly ObjectRef[],
  refs: readonly ObjectRef[],
): Promise<string> {
  const textOf = (ref: ObjectRef): string => {
    const namespace = ref.namespace ? `namespaces/${ref.namespace}/` : "";
    return `${groupOf(ref.apiVersion)}/${namespace}${ref.kind}/${ref.name}`;
  };
  if (found.length > 1)
    return `depends on ${text}, which could be ${listOf(found.map(textOf), 3)}; write one of those`;

  const { distance } = await import("fastest-levenshtein");
  const distanceTo = (ref: ObjectRef): number =>
    distance(`${kind}/${name}`, `${ref.kind.toLowerCase()}/${ref.name}`) -
    (ref.name.includes(name) ? ref.name.length - name.length : 0) +
    (ref.namespace === dependent.namespace ? 0 : 0.5);
  const [nearest] = refs
    .filter(
      (ref) => ref !== dependent && (ref.kind.toLowerCase() === kind || ref.name.includes(name)),
    )
    .map((ref) => ({ ref, away: distanceTo(ref) }))
    .sort((a, b) => a.away - b.away)
    .map(({ ref }) => ref);
  const miss = `depends on ${text}, which is not in the input`;
  if (!nearest) return miss;
  const isBeside = !nearest.namespace || nearest.namespace === dependent.namespace;
  return `${miss}; did you mean ${isBeside ? `${nearest.kind}/${nameInBase(nearest, dependent, name)}` : textOf(nearest)}?`;
}

/** The name that would hold in every overlay: without the affixes of the dependent, unless `typed` has them. */
function nameInBase(ref: ObjectRef, dependent: ObjectRef, typed: string): string {
  const [words = [], own = []] = [ref, dependent].map((it) => nameWithoutHash(it).split("-"));
  const isAffix = (at: number): boolean =>
    Math.min(words.length, own.length) > 1 &&
    words.at(at) === own.at(at) &&
    !typed.split("-").includes(own.at(at) ?? "");
  while (isAffix(0)) for (const it of [words, own]) it.shift();
  while (isAffix(-1)) for (const it of [words, own]) it.pop();
  return words.join("-");
}
