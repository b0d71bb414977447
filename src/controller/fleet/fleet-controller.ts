// Runs the controller for Fleets: its watches, work queue and finalizer.
import { isDeepStrictEqual } from "node:util";
import { defaultOwner } from "../../apply/owner.js";
import { onInterruption } from "../../async/interruption.js";
import type { ClusterPool } from "../../cluster/cluster-pool.js";
import { hasCode, messageOf } from "../../objects/errors.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import { Controller } from "../../runtime/controller.js";
import { withFinalizer } from "../../runtime/finalizer.js";
import { Informer, type ObjectChange } from "../../runtime/informer.js";
import { keyOf, parseKey } from "../../runtime/key.js";
import type { Requeue } from "../../runtime/work-queue.js";
import { sourceOf } from "../../sources/source-kinds.js";
import type { Hub } from "../hub.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import { isOrphaning } from "../reconciler/orphan-marker.js";
import { annotatedClusterUid } from "../reconciler/cluster-identity.js";
import { finalizerOf } from "../reconciler/managed-by.js";
import { newestRecordedIn } from "../reconciler/recorded-revisions.js";
import { acceptAnnotation, readsOf } from "../source-context.js";
import { reconcileAtAnnotation } from "../status/status.js";
import { CheckpointStore } from "./checkpoint.js";
import { allowAnnotation } from "./departures.js";
import { finalizeFleet } from "./fleet-deletion.js";
import { reconcileFleet } from "./fleet-reconcile.js";
import { fleetKind, isSuspended, type Fleet } from "./fleet-schema.js";
import { FleetScope, type FleetCaches } from "./fleet-scope.js";
import { isRace } from "./fleet-writes.js";
import { GroupedCache } from "./grouped-cache.js";
import { healthOfManifest, isHeld, reasonOf } from "./manifests.js";
import { fleetKeyOf, fleetKeysOf, fleetUidOf, isStored, ownerIndexKeyOf } from "./ownership.js";
import { Restore } from "./restore.js";
import type { FleetStores } from "./resume.js";
import { retryAfter, RevisionStore } from "./revisions.js";
import { isCluster, selects } from "./selection.js";
import { parseRequest, requestAnnotation } from "./steering/requests.js";

const finalizer = finalizerOf(defaultOwner);
const conflictDelay = 250;
const deletionPoll = 15_000;

/** The Fleets of every shard, trimmed. {@link runFleets} starts it. */
export function fleetInformer(hub: Hub): Informer<Fleet> {
  return new Informer<Fleet>(hub.cluster.client, fleetKind, {
    transform: trimFleet,
    onError: (error) => hub.log.warn(`the watch of Fleets failed: ${messageOf(error)}`),
  });
}

/** Runs until the signal fires, and resolves once the last reconcile has ended. */
export async function runFleets(
  hub: Hub,
  pool: ClusterPool,
  signal: AbortSignal,
  fleets = fleetInformer(hub),
): Promise<void> {
  void fleets.start(signal);
  const ownerOf = (object: ObjectHead): string | undefined => {
    const uid = fleetUidOf(object);
    return uid && ownerIndexKeyOf(object, uid);
  };
  const storingFleetOf = (object: ObjectHead): string | undefined =>
    isStored(object) ? fleetKeyOf(object) : undefined;
  const namespaceOf = (secret: KubeObject): string | undefined =>
    isCluster(secret) ? secret.metadata.namespace : undefined;
  const caches: FleetCaches = {
    clusters: new GroupedCache(hub.secrets, namespaceOf, signal),
    manifests: new GroupedCache<Manifest>(hub.manifests, ownerOf, signal),
    labelled: new GroupedCache<Manifest>(hub.manifests, fleetKeyOf, signal),
    stored: [hub.secrets, hub.configMaps].map((it) => new GroupedCache(it, storingFleetOf, signal)),
  };
  const stores = new Map<string, FleetStores>();
  const newStores = (key: string, checkpoints = new CheckpointStore(hub)): FleetStores => ({
    revisions: new RevisionStore(hub, {
      cached: () => fleets.get(parseKey(key)),
      requeue: () => controller.enqueue(key),
    }),
    checkpoints,
    restore: new Restore(hub, pool, checkpoints),
  });
  // A reconcile's cost grows with the clusters, so a larger Fleet batches changes for longer.
  const batchDelayOf = (key: string): number => 50 + 5 * caches.labelled.count(key);
  // The garbage collector may remove the finalizer of `--cascade=orphan` before a reconcile reads it.
  const orphaning = new Set<string | undefined>();

  async function reconcile(key: string, signal: AbortSignal): Promise<Requeue | void> {
    const { client } = hub.cluster;
    // The status holds the rollout's state, so it is never read from a cache.
    const live: ObjectHead | undefined = await client.find(fleetKind, { ...parseKey(key), signal });
    if (!live) return void stores.delete(key);
    const store = stores.get(key) ?? newStores(key);
    stores.set(key, store);
    return withFinalizer(client, live as Fleet, finalizer, {
      apply: (fleet) => reconcileFleet(new FleetScope(hub, caches, fleet, signal), store),
      async cleanup(fleet) {
        if (isOrphaning(fleet) || orphaning.has(fleet.metadata.uid)) return undefined;
        const mayGo = await finalizeFleet(new FleetScope(hub, caches, fleet, signal));
        return mayGo ? undefined : { requeueAfter: deletionPoll };
      },
      signal,
    });
  }

  const controller: Controller = new Controller({
    groupOf: (key) => parseKey(key).namespace ?? "",
    // A namespace whose registry hangs leaves workers for the others.
    concurrency: 32,
    concurrencyPerGroup: 8,
    async reconcile(key, context) {
      const started = performance.now();
      let outcome = "success";
      try {
        return await reconcile(key, context.signal);
      } catch (error) {
        outcome = isRace(error) ? "conflict" : "error";
        if (isRace(error)) return { requeueAfter: Math.max(conflictDelay, batchDelayOf(key)) };
        if (hasCode(error, "Aborted")) throw error;
        hub.log.warn({ kind: "Fleet", key }, messageOf(error));
        return { requeueAfter: retryAfter };
      } finally {
        hub.observe("fleet", outcome, (performance.now() - started) / 1000);
      }
    },
  });
  controller.watch(fleets, ({ before, after }) => {
    const fleet = after ?? before;
    if (after && isOrphaning(after)) orphaning.add(after.metadata.uid);
    if (!after) orphaning.delete(before?.metadata.uid);
    if (before && after && stopsRollout(before, after))
      stores.get(keyOf(after))?.revisions.interrupt();
    const moved = !before || !after || !isDeepStrictEqual(triggersOf(before), triggersOf(after));
    return fleet && moved && hub.owns(keyOf(fleet)) ? [keyOf(fleet)] : [];
  });
  const requeue = (fleet: Fleet): void =>
    controller.enqueue(keyOf(fleet), { after: batchDelayOf(keyOf(fleet)) });
  watchRelated(hub, fleets, requeue, signal);
  await controller.run(signal);
}

/** Requeues this shard's Fleets when a Manifest, Secret or ConfigMap that affects them changes. */
function watchRelated(
  hub: Hub,
  fleets: Informer<Fleet>,
  requeue: (fleet: Fleet) => void,
  signal: AbortSignal,
): void {
  const ours = (fleet: Fleet): string | undefined =>
    hub.owns(keyOf(fleet)) ? fleet.metadata.namespace : undefined;
  const byNamespace = new GroupedCache(fleets, ours, signal);
  const onManifest = ({ before, after }: ObjectChange<Manifest>): void => {
    if (before && after && isDeepStrictEqual(summaryOf(before), summaryOf(after))) return;
    // By name too, so that a Fleet is also requeued when a name it needs is freed.
    const manifest = after ?? before;
    for (const key of manifest ? fleetKeysOf(manifest) : []) {
      const fleet = fleets.get(parseKey(key));
      if (fleet && ours(fleet)) requeue(fleet);
    }
  };
  const onStored = (kind: string) => (change: ObjectChange<KubeObject>) => {
    for (const object of [change.before, change.after]) {
      if (!object) continue;
      for (const fleet of byNamespace.list(object.metadata.namespace)) {
        const inputs = readsOf(fleet.spec.template);
        const affects =
          inputs.some((it) => it.kind === kind && it.name === object.metadata.name) ||
          (kind === "Secret" && selects(fleet.spec.clusters, object)) ||
          fleetKeyOf(object) === keyOf(fleet) ||
          // A restored Fleet also waits for the Secrets of clusters that it no longer selects.
          (kind === "Secret" && !change.before && !fleet.status?.revision);
        if (affects) requeue(fleet);
      }
    }
  };
  onInterruption([signal], hub.manifests.subscribe(onManifest));
  onInterruption([signal], hub.secrets.subscribe(onStored("Secret")));
  onInterruption([signal], hub.configMaps.subscribe(onStored("ConfigMap")));
}

/** The part of a Fleet that is cached: enough to tell which changes affect it, and for metrics. */
function trimFleet({ apiVersion, kind, metadata, spec, status }: Fleet): Fleet {
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) =>
    [reconcileAtAnnotation, allowAnnotation, acceptAnnotation, requestAnnotation].includes(key),
  );
  // A source may hold the objects themselves, so only one that names a watched object is cached.
  const source = sourceOf(spec.template.source).reads ? spec.template.source : {};
  const { state, revision, ready, progressing, failed, unreachable, waiting } = status ?? {};
  const conditions = status?.conditions?.map((it) => ({ ...it, message: "" }));
  return {
    apiVersion,
    kind,
    metadata: { ...metadata, annotations: Object.fromEntries(annotations), managedFields: [] },
    spec: {
      ...spec,
      overrides: undefined,
      template: { ...spec.template, source, values: undefined, patches: undefined },
    },
    status: {
      ...{ state, revision, source: status?.source, conditions },
      ...{ ready, progressing, failed, unreachable, waiting },
    },
  };
}

function stopsRollout(before: Fleet, after: Fleet): boolean {
  const [was, is] = [before, after].map(
    ({ metadata }) => metadata.annotations?.[requestAnnotation],
  );
  const asksRollback = is !== was && parseRequest(is ?? "")?.action === "rollback";
  return asksRollback || (isSuspended(after) && !isSuspended(before));
}

function triggersOf({ metadata }: Fleet): unknown[] {
  return [metadata.uid, metadata.generation, metadata.deletionTimestamp, metadata.annotations];
}

function summaryOf(manifest: Manifest): unknown[] {
  const { generation, labels } = manifest.metadata;
  const hasApplied = manifest.status?.revision !== undefined;
  const identities = [
    fleetUidOf(manifest),
    annotatedClusterUid(manifest),
    newestRecordedIn(manifest),
  ];
  const health = [healthOfManifest(manifest), isHeld(manifest), reasonOf(manifest)];
  return [generation, identities, labels, hasApplied, health];
}
