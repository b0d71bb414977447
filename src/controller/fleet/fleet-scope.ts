// One reconcile's access to a Fleet: reads its related objects, writes its status, and copies its
// deletion settings to its Manifests.
import { conditionOf } from "../../health/conditions.js";
import { fleetLabel } from "../../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import { keyOf } from "../../runtime/key.js";
import type { Hub } from "../hub.js";
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import type { StatusSummary } from "../status/status.js";
import { conditionFields, handledFields, suspendedReason } from "./fleet-conditions.js";
import { isSuspended, type Fleet } from "./fleet-schema.js";
import { FleetWrites, runAll } from "./fleet-writes.js";
import type { GroupedCache } from "./grouped-cache.js";
import { belongsTo, ownerIndexKeyOf } from "./ownership.js";

/** How long the caches are given to show a write, in milliseconds. */
export const cacheDelay = 250;

export interface FleetCaches {
  /** Cluster Secrets, by namespace. */
  clusters: GroupedCache<KubeObject>;
  /** By {@link ownerIndexKeyOf} their Fleet. */
  manifests: GroupedCache<Manifest>;
  /** By the key of the Fleet that their label names, even if it does not own them. */
  labelled: GroupedCache<Manifest>;
  /** The Secrets and the ConfigMaps that Fleets have stored, by the same key. */
  stored: GroupedCache<KubeObject>[];
}

export class FleetScope {
  readonly hub: Hub;
  readonly signal: AbortSignal;
  readonly write: FleetWrites;
  /** The cluster Secrets. Read once, so that the restore check and the rollout see the same ones. */
  readonly clusters: readonly KubeObject[];
  readonly #caches: FleetCaches;

  constructor(hub: Hub, caches: FleetCaches, fleet: Fleet, signal: AbortSignal) {
    this.hub = hub;
    this.signal = signal;
    this.write = new FleetWrites(hub, fleet, signal);
    this.clusters = caches.clusters.list(fleet.metadata.namespace);
    this.#caches = caches;
  }

  get fleet(): Fleet {
    return this.write.fleet;
  }

  ownedManifests(): readonly Manifest[] {
    return this.#caches.manifests.list(ownerIndexKeyOf(this.fleet));
  }

  labelledManifests(): readonly Manifest[] {
    return this.#caches.labelled.list(keyOf(this.fleet));
  }

  storedObjects(): KubeObject[] {
    return this.#caches.stored.flatMap((cache) => cache.list(keyOf(this.fleet)));
  }

  /** Lists objects with the Fleet's label from the API server. The methods above read caches. */
  async listLabelled<T extends ObjectHead>(
    kind: typeof manifestKind | "Secret" | "ConfigMap",
    metadataOnly = kind !== manifestKind,
  ): Promise<T[]> {
    const { namespace, name } = this.fleet.metadata;
    const labelSelector = `${fleetLabel}=${name}`;
    const options = { namespace, labelSelector, metadataOnly, signal: this.signal };
    const items: ObjectHead[] = (await this.hub.cluster.client.list(kind, options)).items;
    return items as T[];
  }

  /** Reports why the rollout cannot run. A reconcile request stays unanswered unless stalled. */
  report(summary: StatusSummary): Promise<void> {
    const handled = summary.stalled && handledFields(this.fleet);
    return this.write.status({ ...conditionFields(this.fleet, summary), ...handled });
  }

  /** For when no rollout runs. A suspended Fleet does this once per generation, then allows edits. */
  async propagateSafeguards(): Promise<void> {
    const { fleet, write } = this;
    const { reason, observedGeneration } = conditionOf(fleet, "Ready") ?? {};
    if (reason === suspendedReason && observedGeneration === fleet.metadata.generation) return;
    const manifests = isSuspended(fleet)
      ? (await this.listLabelled<Manifest>(manifestKind)).filter((it) => belongsTo(fleet, it))
      : this.ownedManifests();
    await runAll(manifests.map((manifest) => () => write.safeguard(manifest)));
  }
}
