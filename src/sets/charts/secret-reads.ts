// Finds the values of Secrets that an object reads, and the place at which it reads each.
import { posix } from "node:path";
import { canRefer, referencesOf } from "../../apply/delete/references.js";
import type { Container, PodSpec, SecretProjection } from "../../kubernetes/index.js";
import { fieldAt, leafEntriesOf, pointerOf } from "../../objects/field-path.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { keyOf, type PlacedText } from "./generated-values.js";

export interface Read {
  container?: string;
  /** A variable, a file or a field. It is the same whichever Secret and key fill it. */
  place: string;
  value: PlacedText;
}

/** The values of the Secret of this name, in the reader's namespace. */
type ValuesOf = (name: string | undefined) => PlacedText[];

/** A template may give anything where a list belongs, which is for the server to refuse. */
const itemsOf = <T>(list: T[] | undefined): T[] =>
  Array.isArray(list) ? list.filter(Boolean) : [];

export function podSpecOf(object: KubeObject): PodSpec | undefined {
  const workload = fieldAt(object, "spec", "jobTemplate") ?? object;
  const pod = fieldAt(workload, "spec", "template") ?? workload;
  return fieldAt(pod, "spec", "containers") ? fieldAt<PodSpec>(pod, "spec") : undefined;
}

export function readsOf(object: KubeObject, valuesOf: ValuesOf): Read[] {
  if (!canRefer(object)) return [];
  const pod = podSpecOf(object);
  if (!pod) return fieldsOf(object, valuesOf);
  const files = itemsOf(pod.volumes).flatMap(({ name: volume, secret, projected }) =>
    [
      secret && { ...secret, name: secret.secretName },
      ...itemsOf(projected?.sources).map((it) => it.secret),
    ]
      .flatMap((it) => (it ? filesOf(it, valuesOf) : []))
      .map((it) => ({ ...it, volume })),
  );
  const mountsOf = ({ volumeMounts }: Container): Read[] =>
    itemsOf(volumeMounts).flatMap(({ name, mountPath, subPath }) =>
      files
        .filter(({ volume, place }) => volume === name && (!subPath || subPath === place))
        .map(({ place, value }) => ({
          place: posix.normalize(`${mountPath}/${subPath ? "" : place}/`),
          value,
        })),
    );
  return [
    ...files.map(({ volume, place, value }) => ({ place: `${volume}/${place}`, value })),
    ...[...itemsOf(pod.initContainers), ...itemsOf(pod.containers)].flatMap((it) =>
      [...variablesOf(it, valuesOf), ...mountsOf(it)].map((read) => ({
        ...read,
        container: it.name,
      })),
    ),
  ];
}

function variablesOf({ env, envFrom }: Container, valuesOf: ValuesOf): Read[] {
  const variables = new Map<string, PlacedText | undefined>();
  // Of two with one name, the later counts.
  for (const { prefix, secretRef } of itemsOf(envFrom))
    for (const it of valuesOf(secretRef?.name)) variables.set(`${prefix ?? ""}${keyOf(it)}`, it);
  for (const { name, valueFrom } of itemsOf(env)) {
    const ref = valueFrom?.secretKeyRef;
    variables.set(
      name,
      valuesOf(ref?.name).find((it) => keyOf(it) === ref?.key),
    );
  }
  return [...variables].flatMap(([place, value]) => (value ? { place, value } : []));
}

function filesOf({ name, items }: SecretProjection, valuesOf: ValuesOf): Read[] {
  const chosen = itemsOf(items);
  return valuesOf(name).flatMap((value) =>
    chosen.length === 0
      ? { place: keyOf(value), value }
      : chosen
          .filter(({ key }) => key === keyOf(value))
          .map(({ path }) => ({ place: path, value })),
  );
}

/** For an object without Pods, such as an operator's database. */
function fieldsOf(object: KubeObject, valuesOf: ValuesOf): Read[] {
  const secrets = referencesOf(object).filter(({ ref }) => isSecret(ref));
  return leafEntriesOf(object).flatMap(([path, leaf]) => {
    const field = pointerOf(path);
    const name = secrets.find(({ ref }) => ref.name === leaf)?.ref.name;
    if (!/secret/i.test(field)) return [];
    const key = fieldAt(object, ...path.with(-1, "key"));
    return valuesOf(name)
      .filter((it) => !key || key === keyOf(it))
      .map((value) => ({ place: key ? field : `${field}/${keyOf(value)}`, value }));
  });
}
