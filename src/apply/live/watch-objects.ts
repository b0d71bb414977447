// Watches objects with one watch per kind. If RBAC forbids that, it watches per namespace, then per
// object, and as a last resort polls.
import { sleep } from "../../async/timers.js";
import type { KubeClient } from "../../client/kube-client.js";
import { groupBy } from "../../objects/grouping.js";
import { groupKindOf, idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Labels } from "../owner.js";
import { asRefusal } from "../refusals.js";
import {
  getLive,
  nameSelector,
  narrowScopes,
  selectorOf,
  sharedNamespace,
  type LiveState,
} from "./live-state.js";

export interface ObjectWatch {
  client: KubeClient;
  signal: AbortSignal;
  /** The objects' expected labels, to narrow the watches. */
  labels: Labels | undefined;
  /** Read each object once, instead of watching until `signal` fires. */
  checkOnce: boolean;
  metadataOnly: (ref: ObjectRef) => boolean | Promise<boolean>;
  onState: (ref: ObjectRef, state: LiveState) => Promise<void>;
  onRetry: (error: Error) => void;
}

const pollInterval = 1000;

export async function watchObjects(refs: readonly ObjectRef[], spec: ObjectWatch): Promise<void> {
  const groups = [...groupBy(refs, groupKindOf).values()];
  await Promise.all(groups.map((group) => watchOrNarrow(group, spec)));
}

async function watchOrNarrow(group: ObjectRef[], spec: ObjectWatch): Promise<void> {
  const [first] = group;
  if (!first) return;
  const refusal = await watch(first, group, spec).catch(asRefusal);
  if (!refusal) return;
  if (group.length === 1) return poll(first, spec);
  await Promise.all(narrowScopes(group).map((part) => watchOrNarrow(part, spec)));
}

async function watch(first: ObjectRef, group: ObjectRef[], spec: ObjectWatch): Promise<void> {
  const { client, signal, labels, checkOnce, onState, onRetry } = spec;
  const kind = await client.discovery.findAnyVersion(first, { signal });
  if (!kind) {
    for (const ref of group) await onState(ref, undefined);
    return;
  }
  const byLabels = group.length > 1 && labels !== undefined;
  const metadataOnly = await spec.metadataOnly(first);
  const options = {
    namespace: sharedNamespace(group),
    fieldSelector: group.length === 1 ? nameSelector(first.name) : undefined,
    labelSelector: byLabels ? selectorOf(labels) : undefined,
    metadataOnly,
    signal,
  };
  const members = new Map(group.map((ref) => [idOf(ref), ref]));
  const singleWatches: Promise<unknown>[] = [];

  // An object that lost its labels looks deleted to a watch that selects by them.
  const missing = async (ref: ObjectRef): Promise<void> => {
    const live = byLabels ? await getLive(spec, ref, metadataOnly) : undefined;
    await onState(ref, live);
    if (!live || checkOnce) return;
    members.delete(idOf(ref));
    singleWatches.push(watchOrNarrow([ref], spec).catch((error: unknown) => error));
  };
  const listed = async (objects: KubeObject[]): Promise<void> => {
    const byId = new Map(objects.map((object) => [idOf(refOf(object)), object]));
    await Promise.all(
      [...members].map(([id, ref]) => (byId.has(id) ? onState(ref, byId.get(id)) : missing(ref))),
    );
  };

  if (checkOnce) return listed((await client.list(kind, options)).items);
  for await (const event of client.watch(kind, { ...options, onRetry })) {
    if (event.type === "Listed") {
      await listed(event.objects);
      continue;
    }
    const ref = members.get(idOf(refOf(event.object)));
    if (ref) await (event.type === "Deleted" ? missing(ref) : onState(ref, event.object));
  }
  await Promise.all(singleWatches);
}

async function poll(ref: ObjectRef, spec: ObjectWatch): Promise<void> {
  for (;;) {
    await spec.onState(ref, await getLive(spec, ref).catch(asRefusal));
    if (spec.checkOnce) return;
    await sleep(pollInterval, spec.signal);
  }
}
