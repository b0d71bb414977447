// Reads an existing installation of the controller, reduced to the fields that somebody set.
import { applyEntryOf, managedFieldsOf } from "../../apply/managed-fields/field-owners.js";
import {
  fieldSetOf,
  itemMatches,
  unionOf,
  type FieldSet,
} from "../../apply/managed-fields/field-sets.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { Deployment } from "../../kubernetes/index.js";
import { ignoring } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import type { ObjectSet } from "../../sets/object-set.js";
import { shardNamed } from "./deployment.js";

export interface Installed {
  /** The shards' Deployments, the newest first. */
  deployments: (KubeObject & Deployment)[];
  /** By id. */
  others: Map<string, KubeObject>;
  /** How many shards the inventory lists, for when their Deployments are gone. */
  shards: number | undefined;
}

/** The labels and annotations of Helm, Flux and Argo CD, which adoption removes. */
const trackingKey =
  /^(meta\.helm\.sh\/|helm\.sh\/chart$|app\.kubernetes\.io\/managed-by$|applyset\.kubernetes\.io\/|(kustomize|helm)\.toolkit\.fluxcd\.io\/name|argocd\.argoproj\.io\/(instance|tracking-id)$)/;

/** Also reads the `wanted` objects that exist outside the set. */
export async function readInstalled(
  { client, manager, conventions: { owner } }: Cluster,
  set: ObjectSet,
  wanted: readonly KubeObject[],
  signal: AbortSignal | undefined,
): Promise<Installed> {
  const { namespace } = set;
  const shardOf = (ref: ObjectRef): ReturnType<typeof shardNamed> =>
    ref.kind === "Deployment" && ref.namespace === namespace ? shardNamed(ref.name) : undefined;
  const [inventory, { items }] = await Promise.all([
    set.inventory({ signal }),
    client.list({ apiVersion: "apps/v1", kind: "Deployment" }, { namespace, signal }),
  ]);
  const members = [...(inventory?.members.values() ?? [])].map(({ ref }) => ref);
  const wantedRefs = wanted.map(refOf);
  const refs = new Map([...members, ...wantedRefs].map((ref) => [idOf(ref), ref]));
  const found = await Promise.all(
    [...refs.values()]
      .filter((ref) => !shardOf(ref))
      .map((ref) => client.find(ref, { ...ref, signal }).catch(ignoring("UnknownKind"))),
  );

  const wantedIds = new Set(wantedRefs.map(idOf));
  const others = found.flatMap((live): [string, KubeObject][] => {
    if (!live || live.metadata.deletionTimestamp) return [];
    const id = idOf(refOf(live));
    const { name, namespace: home } = manager.ownerOf(live) ?? {};
    if (!wantedIds.has(id) && (name !== set.name || home !== namespace)) return [];
    return [[id, whatWasSet(live, owner.field, wantedIds.has(id) ? "lists" : "none")]];
  });
  const createdAt = ({ metadata }: KubeObject): string => metadata.creationTimestamp ?? "";
  const deployments = (items as (KubeObject & Deployment)[])
    .filter((it) => shardOf(refOf(it)) && !it.metadata.deletionTimestamp)
    .sort((a, b) => createdAt(b).localeCompare(createdAt(a)))
    .map((it) => whatWasSet(it, owner.field, "all") as KubeObject & Deployment);
  const shards = members.map(shardOf).findLast(Boolean)?.count;
  return { deployments, others: new Map(others), shards };
}

/**
 * The fields that we applied, plus other managers' fields that would be lost: `all` of a
 * Deployment, which a new shard copies, and the atomic `lists` of a role or binding. Before
 * adoption, which removes the former manager's fields, every manager's fields count.
 */
function whatWasSet(live: KubeObject, us: string, ofOthers: "all" | "lists" | "none"): KubeObject {
  const ours = applyEntryOf(live, us);
  const entries =
    ours && ofOthers !== "all"
      ? [ours]
      : managedFieldsOf(live).filter((it) => it.subresource !== "status");
  const object = ownedPart(live, unionOf(entries.map(fieldSetOf))) as Partial<KubeObject>;
  const untracked = (map: Record<string, string> | undefined): typeof map =>
    map &&
    Object.fromEntries(Object.entries(map).filter(([key]) => ours || !trackingKey.test(key)));
  const { name, namespace } = live.metadata;
  const { labels, annotations } = object.metadata ?? {};
  const metadata = { ...object.metadata, name, namespace };
  return {
    ...object,
    ...(ofOthers === "lists" && { rules: live.rules, subjects: live.subjects }),
    apiVersion: live.apiVersion,
    kind: live.kind,
    metadata: { ...metadata, labels: untracked(labels), annotations: untracked(annotations) },
  };
}

/** An empty field set stands for the whole value. */
function ownedPart(value: unknown, set: FieldSet): unknown {
  const entries = Object.entries(set);
  if (entries.length === 0) return value;
  if (Array.isArray(value)) {
    return value.flatMap((item: unknown) => {
      const fields = entries.find(([key]) => itemMatches(key, item))?.[1];
      return fields ? [ownedPart(item, fields)] : [];
    });
  }
  if (!isFields(value)) return value;
  const part: Fields = {};
  for (const [key, fields] of entries) {
    const child = key.startsWith("f:") ? fieldAt(value, key.slice(2)) : undefined;
    if (child !== undefined) part[key.slice(2)] = ownedPart(child, fields);
  }
  return part;
}
