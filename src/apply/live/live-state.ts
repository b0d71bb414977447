// Gets and lists live objects, through whichever version of their kind is served.
import type { ApiResource } from "../../client/discovery/api-catalog.js";
import { hasCode, type KeelsonError } from "../../objects/errors.js";
import { generatorOf } from "../../objects/generated-name.js";
import { groupBy } from "../../objects/grouping.js";
import { groupKindOf, idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { holdsSecretValues } from "../../objects/kinds.js";
import type { KubeObject, TypeMeta } from "../../objects/kube-object.js";
import type { Labels } from "../owner.js";
import { asRefusal } from "../refusals.js";
import type { Run } from "../run.js";

/** Undefined only if the object is certainly absent. An error is never absence. */
export type LiveState = KubeObject | undefined | KeelsonError;

export function getLive(
  run: Pick<Run, "client" | "signal">,
  ref: ObjectRef,
  metadataOnly = false,
): Promise<KubeObject | undefined> {
  const { client, signal } = run;
  const { name, namespace } = ref;
  return whereServed(run, ref, (kind) =>
    client.find(kind, { name, namespace, metadataOnly, signal }),
  );
}

export async function whereServed<T>(
  { client, signal }: Pick<Run, "client" | "signal">,
  kind: TypeMeta,
  read: (resource: ApiResource) => Promise<T>,
): Promise<T | undefined> {
  const attempt = async (): Promise<T | undefined> => {
    const resource = await client.discovery.findAnyVersion(kind, { signal });
    return resource && read(resource);
  };
  return attempt().catch((error: unknown) => {
    if (!hasCode(error, "UnknownKind", "NotFound")) throw error;
    // The CRD may have gone since discovery was read.
    client.discovery.invalidate();
    return attempt();
  });
}

/**
 * The metadata of at least those of `refs` that have `labels`, by id. It lists per kind or, if RBAC
 * forbids that, per namespace, then per object. Secrets come whole, as their values have no digest.
 */
export async function listLive(
  run: Run,
  refs: readonly ObjectRef[],
  labels: Labels,
): Promise<Map<string, LiveState>> {
  const { client, signal } = run;
  const seen = new Map<string, LiveState>();

  const list = async (group: ObjectRef[]): Promise<void> => {
    const resource = group[0] && (await client.discovery.findAnyVersion(group[0], { signal }));
    if (!resource) return;
    const scope = { namespace: sharedNamespace(group), labelSelector: selectorOf(labels) };
    const metadataOnly = !holdsSecretValues(resource);
    const { items } = await client.list(resource, { ...scope, metadataOnly, signal });
    for (const item of items) seen.set(idOf(refOf(item)), item);
  };
  const listOrNarrow = async (group: ObjectRef[], isRetry = false): Promise<void> => {
    // To select by label, the server reads the whole kind in the namespace. That is worth it for a
    // generated object, as the list shows its previous version too.
    if (group.length === 1 && (isRetry || !group.some(generatorOf))) {
      for (const [id, state] of await getEach(run, group)) seen.set(id, state);
      return;
    }
    const refusal = await list(group).catch(asRefusal);
    if (!refusal) return;
    if (refusal.code === "Unavailable") for (const ref of group) seen.set(idOf(ref), refusal);
    else await run.map(narrowScopes(group), (part) => listOrNarrow(part, true));
  };

  await run.map([...groupBy(refs, groupKindOf).values()], (group) => listOrNarrow(group));
  return seen;
}

/** The metadata of all of `refs`, by id. Most are expected to have `labels`. */
export async function getAllLive(
  run: Run,
  refs: readonly ObjectRef[],
  labels: Labels | undefined,
): Promise<Map<string, LiveState>> {
  const worthListing = labels !== undefined && refs.length > 32;
  const seen = worthListing ? await listLive(run, refs, labels) : new Map<string, LiveState>();
  const unseen = refs.filter((ref) => !seen.has(idOf(ref)));
  return new Map([...seen, ...(await getEach(run, unseen))]);
}

function getEach(run: Run, refs: ObjectRef[]): Promise<[id: string, LiveState][]> {
  return run.map(refs, async (ref) => [
    idOf(ref),
    await getLive(run, ref, !holdsSecretValues(ref)).catch(asRefusal),
  ]);
}

/** Splits a request that RBAC forbids: by namespace, or within one namespace by object. */
export function narrowScopes(refs: readonly ObjectRef[]): ObjectRef[][] {
  const byNamespace = [...groupBy(refs, (ref) => ref.namespace).values()];
  return byNamespace.length > 1 ? byNamespace : refs.map((ref) => [ref]);
}

/** Undefined if `refs` need a cluster-wide request. */
export function sharedNamespace(refs: readonly ObjectRef[]): string | undefined {
  const namespace = refs[0]?.namespace;
  return refs.every((ref) => ref.namespace === namespace) ? namespace : undefined;
}

/** Labels cannot hold a selector's punctuation, so nothing needs escaping. */
export function selectorOf(labels: Labels): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(",");
}

export function nameSelector(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
}
