// Sets up the reconciler for Manifests, and requeues them when their inputs change.
import type { ClusterPool } from "../../cluster/cluster-pool.js";
import type { Cluster } from "../../cluster/cluster.js";
import { parseDuration } from "../../objects/duration.js";
import type { NamespacedName } from "../../objects/identity.js";
import { revisionLabel } from "../../objects/kinds.js";
import { keyOf, parseKey } from "../../runtime/key.js";
import { observedSourceOf } from "../../sources/source-version.js";
import { cachedInputs, type Hub } from "../hub.js";
import type { SetSettings } from "../reconciler/options.js";
import { Reconciler } from "../reconciler/reconciler.js";
import { acceptAnnotation, followerOf, sourceContextOf } from "../source-context.js";
import { impersonationOf, refuseLockout } from "./acting-account.js";
import { checkResource, crdOfResource, createResource } from "./default-resource.js";
import { affectsDependents, awaitDependencies } from "./dependencies.js";
import { clusterKeyOf, manifestKind, setNameOf, type Manifest } from "./manifest-schema.js";
import { dependentsOf, readersOf, Relations } from "./relations.js";
import { resolveManifest } from "./resolve.js";
import { removeResource } from "./resource-removal.js";
import { fromFleetOf } from "./rollback-target.js";

export function manifestReconciler(
  hub: Hub,
  pool: ClusterPool,
  concurrency: number | undefined,
): Reconciler<Manifest> {
  const owns = (manifest: Manifest): boolean => hub.owns(clusterKeyOf(manifest));
  const relations = new Relations(hub.manifests, owns);
  const secretOf = ({ metadata: { namespace = "" }, spec }: Manifest): NamespacedName | undefined =>
    spec.cluster && { namespace, name: spec.cluster.secret };

  const reconciler = new Reconciler<Manifest>(hub.cluster, {
    kind: manifestKind,
    resolveSpec(manifest, { signal, knownRevision, readInventory }) {
      const key = keyOf(manifest);
      const follower = followerOf(hub, manifest, manifest.spec, {
        cached: () => hub.manifests.get(parseKey(key)),
        requeue: () => reconciler.enqueue(key),
        recorded: async () =>
          (await readInventory())?.history?.records.findLast((it) => it.followed)?.followed,
      });
      const context = { ...sourceContextOf(hub, manifest, manifest.spec, signal), follower };
      const siblings = (): Manifest[] => relations.siblingsOf(manifest);
      return resolveManifest(manifest, context, { knownRevision, siblings });
    },
    async resolveCluster(manifest, { signal }): Promise<Cluster> {
      const secret = secretOf(manifest);
      return secret ? pool.acquire(secret, { signal }) : hub.cluster;
    },
    // The key includes the Secret's version, so a rotated credential gets a new key.
    clusterKey(manifest) {
      const secret = secretOf(manifest);
      return secret
        ? `${clusterKeyOf(manifest)} ${hub.secrets.get(secret)?.metadata.resourceVersion}`
        : "";
    },
    settings: (manifest) => settingsOf(manifest, hub),
    checkObjects: refuseLockout,
    preRun: [
      (manifest, { isNewRevision, signal }) =>
        isNewRevision
          ? awaitDependencies(manifest, relations, { client: hub.cluster.client, signal })
          : undefined,
    ],
    postRun: [createResource],
    readyCheck: checkResource,
    preDelete: [removeResource],
    moduleCrd: crdOfResource,
    concurrency,
    log: hub.log,
    host: {
      informer: hub.manifests,
      events: hub.events,
      owns,
      observe: (outcome, seconds) => hub.observe("manifest", outcome, seconds),
    },
  });

  const enqueue = (indexKey: string): void => {
    for (const manifest of relations.find(indexKey)) reconciler.enqueue(keyOf(manifest));
  };
  for (const [kind, informer] of [
    ["Secret", hub.secrets],
    ["ConfigMap", hub.configMaps],
  ] as const) {
    informer.subscribe(({ before, after = before }) =>
      enqueue(readersOf(kind, after?.metadata.namespace, after?.metadata.name)),
    );
  }
  hub.manifests.subscribe(({ before, after }) => {
    if (after && affectsDependents(before, after)) enqueue(dependentsOf(after));
    // Neither changes the generation. A Fleet's revision may give a cluster the spec that it has.
    const [was, is] = [before, after].map((it) =>
      [it?.metadata.annotations?.[acceptAnnotation], it?.metadata.labels?.[revisionLabel]].join(),
    );
    if (before && after && was !== is && owns(after)) reconciler.enqueue(keyOf(after));
  });
  return reconciler;
}

export function settingsOf(manifest: Manifest, hub: Hub): SetSettings {
  const { metadata, spec } = manifest;
  return {
    ...spec,
    setName: setNameOf(manifest),
    impersonate: impersonationOf(manifest),
    fromFleet: fromFleetOf(manifest),
    interval: parseDuration(spec.interval),
    timeout: parseDuration(spec.timeout),
    // The reconcile reads a source no older than the cached one. If newer, the cache requeues it.
    observedSource: observedSourceOf(spec, cachedInputs(hub, spec, metadata.namespace)),
  };
}
