import { sleep } from "../../async/timers.js";
import type { KubeClient } from "../../client/kube-client.js";
import { groupBy } from "../../objects/grouping.js";
import { groupKindOf, idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Labels } from "../owner.js";
import { asRefusal } from "../problems.js";
import { lookAt, nameSelector, selectorOf, sharedNamespace, type Sighting } from "./live-state.js";

export interface Following {
  client: KubeClient;
  signal: AbortSignal;
  /** Labels that the objects are expected to bear, to narrow the watches. */
  labels: Labels | undefined;
  /** Stop after the first look at each. */
  once: boolean;
  metadataOnly: (ref: ObjectRef) => Promise<boolean>;
  /** Hears each state of an object, in order. */
  see: (ref: ObjectRef, sighting: Sighting) => Promise<void>;
  onRetry: (error: Error) => void;
}

const pollInterval = 1000;

/**
 * Follows objects until the signal fires, with one watch per kind. Where RBAC allows no more it
 * watches per namespace, then per object, and as a last resort polls.
 */
export async function follow(refs: readonly ObjectRef[], following: Following): Promise<void> {
  const groups = [...groupBy(refs, groupKindOf).values()];
  await Promise.all(groups.map((group) => watchOrNarrow(group, following)));
}

async function watchOrNarrow(group: ObjectRef[], following: Following): Promise<void> {
  const [first] = group;
  if (!first) return;
  const refusal = await watch(first, group, following).catch(asRefusal);
  if (!refusal) return;
  if (group.length === 1) return poll(first, following);
  const byNamespace = [...groupBy(group, (ref) => ref.namespace).values()];
  const parts = byNamespace.length > 1 ? byNamespace : group.map((ref) => [ref]);
  await Promise.all(parts.map((part) => watchOrNarrow(part, following)));
}

async function watch(first: ObjectRef, group: ObjectRef[], following: Following): Promise<void> {
  const { client, signal, labels, once, see, onRetry } = following;
  const kind = await client.discovery.findAnyVersion(first, { signal });
  if (!kind) {
    for (const ref of group) await see(ref, undefined);
    return;
  }
  const byLabels = group.length > 1 && labels !== undefined;
  const metadataOnly = await following.metadataOnly(first);
  const options = {
    namespace: sharedNamespace(group),
    fieldSelector: group.length === 1 ? nameSelector(first.name) : undefined,
    labelSelector: byLabels ? selectorOf(labels) : undefined,
    metadataOnly,
    signal,
  };
  const members = new Map(group.map((ref) => [idOf(ref), ref]));
  const strays: Promise<unknown>[] = [];

  // An object that lost its labels looks deleted to a watch that selects by them.
  const missing = async (ref: ObjectRef): Promise<void> => {
    const live = byLabels ? await lookAt(following, ref, metadataOnly) : undefined;
    await see(ref, live);
    if (!live || once) return;
    members.delete(idOf(ref));
    strays.push(watchOrNarrow([ref], following).catch((error: unknown) => error));
  };
  const listed = async (objects: KubeObject[]): Promise<void> => {
    const byId = new Map(objects.map((object) => [idOf(refOf(object)), object]));
    await Promise.all(
      [...members].map(([id, ref]) => (byId.has(id) ? see(ref, byId.get(id)) : missing(ref))),
    );
  };

  if (once) return listed((await client.list(kind, options)).items);
  for await (const event of client.watch(kind, { ...options, onRetry })) {
    if (event.type === "Listed") {
      await listed(event.objects);
      continue;
    }
    const ref = members.get(idOf(refOf(event.object)));
    if (ref) await (event.type === "Deleted" ? missing(ref) : see(ref, event.object));
  }
  await Promise.all(strays);
}

async function poll(ref: ObjectRef, following: Following): Promise<void> {
  for (;;) {
    await following.see(ref, await lookAt(following, ref).catch(asRefusal));
    if (following.once) return;
    await sleep(pollInterval, following.signal);
  }
}
