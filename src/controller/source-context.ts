// What the source of a Manifest or Fleet is given: its own namespace, the shared polls, and no local path.
import { parseDuration } from "../objects/duration.js";
import type { ObjectHead } from "../objects/kube-object.js";
import { sourceOf } from "../sources/source-kinds.js";
import type { Follower, SourceContext, SourceObject } from "../sources/source.js";
import { valuesObjectOf } from "../sources/values-from.js";
import { cacheOf, type Hub } from "./hub.js";
import type { ManifestTemplate } from "./manifest/manifest-schema.js";
import { reconcileAtAnnotation, type Status } from "./status/status.js";

export const acceptAnnotation = "keelson.dev/accept-force-push";

type Resource = ObjectHead & {
  status?: Pick<Status, "source">;
};

export interface Following {
  /** The resource as the cache has it now. */
  cached(): ObjectHead | undefined;
  /** Has the resource read its source again. */
  requeue(): void;
  /** The source as it was last taken, for a resource whose status does not tell. */
  recorded?: Follower["previous"];
}

export function sourceContextOf(
  hub: Hub,
  { metadata: { namespace = "" } }: ObjectHead,
  { decryption }: ManifestTemplate,
  signal: AbortSignal,
): SourceContext {
  const { cluster, artifacts } = hub;
  return { signal, cluster: { client: cluster.client, namespace, artifacts }, decryption };
}

export function followerOf(
  hub: Hub,
  { kind, metadata, status }: Resource,
  spec: ManifestTemplate,
  following: Following,
): Follower {
  const { name, namespace = "", uid = "", generation = 0, annotations } = metadata;
  const request = annotations?.[reconcileAtAnnotation];
  const reads = sourceOf(spec.source).reads ?? [];
  const credentials = versionsOf(hub, reads, namespace);
  const poll = hub.polls.for({
    id: uid,
    namespace,
    mark: JSON.stringify([generation, request, credentials]),
    interval: parseDuration(spec.interval),
    isCurrent() {
      const now = following.cached()?.metadata;
      const isSame = now?.uid === uid && (now.generation ?? 0) <= generation;
      return isSame && !now.deletionTimestamp && versionsOf(hub, reads, namespace) === credentials;
    },
    requeue: () => following.requeue(),
  });
  return {
    poll,
    previous: async () => status?.source ?? following.recorded?.(),
    accepted: annotations?.[acceptAnnotation],
    howToAccept: (forcePush) =>
      `kubectl annotate ${kind.toLowerCase()} ${name} -n ${namespace} --overwrite ${acceptAnnotation}=${forcePush}`,
  };
}

/** Every ConfigMap and Secret that goes into a spec's objects, or gives access to them. */
export function readsOf({ source, valuesFrom = [], decryption }: ManifestTemplate): SourceObject[] {
  const keys = decryption ? [{ kind: "Secret", name: decryption.secret } as const] : [];
  return [...(sourceOf(source).reads ?? []), ...valuesFrom.map(valuesObjectOf), ...keys];
}

/** Changes whenever the cache shows a change of one of the objects. */
export function versionsOf(hub: Hub, objects: readonly SourceObject[], namespace = ""): string {
  return objects
    .map((it) => cacheOf(hub, it.kind).get({ ...it, namespace })?.metadata.resourceVersion)
    .join();
}
