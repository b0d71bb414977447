// Tells which earlier value a renamed Secret or key stands for, by who reads it and where. A key's
// name alone is no evidence: most components call theirs `password`.
import { claimPrefixesOf, requirementsOf } from "../../apply/delete/references.js";
import { leafEntriesOf, withField } from "../../objects/field-path.js";
import { groupBy } from "../../objects/grouping.js";
import { idOf, refOf } from "../../objects/identity.js";
import { isCustom, isSecret, pvcKind, secretKind } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { keyOf, secretTextsOf, textAt, type Earlier, type PlacedText } from "./generated-values.js";
import { podSpecOf, readsOf, type Read } from "./secret-reads.js";

/** A workload that stays with its volumes, and reads other keys than before. */
export interface Switch {
  workload: KubeObject;
  /** What it read, and what it will. */
  before: PlacedText[];
  after: PlacedText[];
  /** Those of each that have no counterpart in the other. */
  dropped: PlacedText[];
  added: PlacedText[];
}

export interface Renames {
  /** By a value of the new render, the one of the earlier render that it stands for. */
  predecessors: Map<PlacedText, PlacedText>;
  switches: Switch[];
}

/** A live Secret that stayed for the claims of a workload that has left the set. */
export interface KeptSecret {
  secret: KubeObject;
  claims: readonly string[];
}

interface Reader {
  workload: KubeObject;
  hasData: boolean;
  before: Read[];
  after: Read[];
}

/**
 * Of two objects in `earlier` with one name, the later counts. A value that `isKnown` needs no
 * predecessor.
 */
export function renamesBetween(
  earlier: readonly KubeObject[],
  objects: readonly KubeObject[],
  namespace: string,
  isKnown: (value: PlacedText) => boolean,
  kept: readonly KeptSecret[] = [],
): Renames {
  const was = indexOf([...kept.map((it) => it.secret), ...earlier], namespace);
  const now = indexOf(objects, namespace);
  const leaves = (it: PlacedText): boolean => !now.twinOf(it);
  const departed = [...was.objects].flatMap(([id, it]) => (now.objects.has(id) ? [] : it));
  const readers = [...now.objects].flatMap(([id, workload]): Reader[] => {
    const after = now.readsOf(workload);
    if (after.length === 0) return [];
    const shares = (it: KubeObject, volumesOf: typeof claimsOf): boolean =>
      volumesOf(it, namespace).some((each) => volumesOf(workload, namespace).includes(each));
    const same = was.objects.get(id);
    // A workload that is renamed too is known by its volumes. Where several had them, they must agree.
    const olds = same ? [same] : departed.filter((it) => shares(it, storageOf));
    if (olds.length === 0) {
      const values = keptFor(workload, kept, namespace).flatMap(was.valuesIn);
      const unknown = after.filter((it) => !isKnown(it.value));
      const staying = after
        .flatMap((it) => was.twinOf(it.value) ?? [])
        .map((value) => ({ place: "", value }));
      const before = [...staying, ...presumedReads(values.filter(leaves), unknown)];
      return [{ workload, hasData: true, before, after }];
    }
    // Unrelated workloads mount the same paths of a host, such as its time zone.
    const before = olds.flatMap((old) =>
      same || shares(old, claimsOf)
        ? withMainContainerOf(workload, old, was.readsOf(old))
        : was.readsOf(old).map(({ value }) => ({ place: "", value })),
    );
    const hasData = isCustom(workload) || olds.some((it) => shares(it, storageOf));
    return [{ workload, hasData, before, after }];
  });

  const byPlace = readers.flatMap(({ before, after }) =>
    after
      .filter(({ value }) => !isKnown(value))
      .flatMap(({ container, place, value }) =>
        before
          .filter((it) => it.container === container && it.place === place && leaves(it.value))
          .map((it) => ({ from: it.value, to: value })),
      ),
  );
  // The other keys of a renamed Secret go with those that are read.
  const isFree = (value: PlacedText): boolean =>
    !byPlace.some(({ from, to }) => from === value || to === value);
  const byKey = byPlace.flatMap((read) =>
    now.valuesIn(read.to.object).flatMap((to) => {
      const from = was.valuesIn(read.from.object).find((it) => keyOf(it) === keyOf(to));
      return from && leaves(from) && !isKnown(to) && isFree(from) && isFree(to) ? { from, to } : [];
    }),
  );
  const predecessors = new Map<PlacedText, PlacedText>();
  for (const [to, [first, ...others]] of groupBy([...byPlace, ...byKey], (it) => it.to))
    if (first && others.every(({ from }) => from.text === first.from.text))
      predecessors.set(to, first.from);

  const switches = readers
    .filter((it) => it.hasData)
    .flatMap((reader) => {
      const [before, after] = [valuesRead(reader.before), valuesRead(reader.after)];
      const origins = after.map((it) => predecessors.get(it) ?? was.twinOf(it));
      const dropped = before.filter((it) => !origins.includes(it));
      const added = after.filter((_, at) => !before.some((it) => it === origins[at]));
      const isSwitch = dropped.length > 0 && added.length > 0;
      return isSwitch ? { workload: reader.workload, before, after, dropped, added } : [];
    });
  return { predecessors, switches };
}

/** `earlier`, with each predecessor's value under its new name. */
export function withPredecessors(
  earlier: Earlier,
  predecessors: Renames["predecessors"],
  textOf: (predecessor: PlacedText) => string | undefined,
): Earlier {
  const renamed = new Map<KubeObject, KubeObject>();
  for (const [to, from] of predecessors) {
    const [{ object }, text] = [to, textOf(from)];
    const base = renamed.get(object) ??
      earlier(object) ?? { ...secretKind, metadata: object.metadata };
    if (text && !textAt(base, to.path))
      renamed.set(object, withField(base, ["data", keyOf(to)], btoa(text)));
  }
  return (object) => renamed.get(object) ?? earlier(object);
}

interface RenderIndex {
  objects: Map<string, KubeObject>;
  valuesIn: (secret: KubeObject) => PlacedText[];
  /** This render's value of the same Secret and key. */
  twinOf: (value: PlacedText) => PlacedText | undefined;
  readsOf: (object: KubeObject) => Read[];
}

function indexOf(render: readonly KubeObject[], namespace: string): RenderIndex {
  const idIn = (it: KubeObject): string => idOf({ namespace, ...refOf(it) });
  const objects = new Map(render.map((it) => [idIn(it), it]));
  const texts = secretTextsOf([...objects.values()].filter(isSecret));
  const values = groupBy(texts, (it) => idIn(it.object));
  const valuesIn = (secret: KubeObject): PlacedText[] => values.get(idIn(secret)) ?? [];
  return {
    objects,
    valuesIn,
    twinOf: (value) => valuesIn(value.object).find((it) => keyOf(it) === keyOf(value)),
    readsOf: (object) =>
      readsOf(object, (name = "") =>
        valuesIn({ ...secretKind, metadata: { ...object.metadata, name } }),
      ),
  };
}

const valuesRead = (reads: readonly Read[]): PlacedText[] => [
  ...new Set(reads.map((it) => it.value)),
];

function keptFor(
  workload: KubeObject,
  kept: readonly KeptSecret[],
  namespace: string,
): KubeObject[] {
  const requires = requirementsOf({ ...workload, metadata: { namespace, ...workload.metadata } });
  const isUsed = ({ secret, claims }: KeptSecret): boolean =>
    claims.some((name) => requires({ ...pvcKind, namespace: secret.metadata.namespace, name }));
  return kept.filter(isUsed).map((it) => it.secret);
}

/** A departed workload's spec is gone, so a value takes the place of the only one with its key. */
function presumedReads(values: readonly PlacedText[], reads: readonly Read[]): Read[] {
  return values.flatMap((value) => {
    const same = reads.filter((it) => keyOf(it.value) === keyOf(value));
    return valuesRead(same).length === 1
      ? same.map((it) => ({ ...it, value }))
      : { place: "", value };
  });
}

function claimsOf(workload: KubeObject, namespace: string): string[] {
  const names = [...claimPrefixesOf(workload), ...volumesBy("claimName", workload)];
  return names.map((it) => `${workload.metadata.namespace ?? namespace}/${it}`);
}

/** Names the volumes that outlast a workload's Pods. */
function storageOf(workload: KubeObject, namespace: string): string[] {
  return [...claimsOf(workload, namespace), ...volumesBy("path", workload)];
}

function volumesBy(field: "claimName" | "path", workload: KubeObject): string[] {
  return leafEntriesOf(podSpecOf(workload)?.volumes ?? []).flatMap(([[, type, key], leaf]) =>
    key === field ? `${type} ${String(leaf)}` : [],
  );
}

/** Charts name their first container as they name their Secrets, so it may be renamed with them. */
function withMainContainerOf(workload: KubeObject, old: KubeObject, reads: Read[]): Read[] {
  const namesIn = (it: KubeObject): unknown[] =>
    [podSpecOf(it)?.containers].flat().map((container) => container?.name);
  const [was, now] = [namesIn(old), namesIn(workload)];
  if (now.includes(was[0]) || was.includes(now[0])) return reads;
  return reads.map((it) => (it.container === was[0] ? { ...it, container: String(now[0]) } : it));
}
