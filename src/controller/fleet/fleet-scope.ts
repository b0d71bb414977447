import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import { keyOf } from "../../runtime/key.js";
import type { Hub } from "../hub.js";
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import type { StatusSummary } from "../status/status.js";
import { handledFields, verdictFields } from "./fleet-conditions.js";
import type { Fleet } from "./fleet-schema.js";
import { FleetWrites } from "./fleet-writes.js";
import type { GroupedCache } from "./grouped-cache.js";
import { familyOf, fleetLabel } from "./ownership.js";

/** How long the caches are given to show a write, in milliseconds. */
export const untilCached = 250;

export interface FleetCaches {
  /** Cluster Secrets, by namespace. */
  clusters: GroupedCache<KubeObject>;
  /** By {@link familyOf} their Fleet. */
  manifests: GroupedCache<Manifest>;
  /** By the key of the Fleet that their label names, whether or not it controls them. */
  labelled: GroupedCache<Manifest>;
  /** The Secrets and the ConfigMaps that Fleets have stored, likewise. */
  stored: GroupedCache<KubeObject>[];
}

/** What one reconcile works on: a Fleet that was just read from the server, and its related objects. */
export class FleetScope {
  readonly hub: Hub;
  readonly signal: AbortSignal;
  readonly write: FleetWrites;
  /** Read once, so that no cluster is rolled out to that the check for a restore has not seen. */
  readonly clusters: readonly KubeObject[];
  readonly #caches: FleetCaches;

  constructor(hub: Hub, caches: FleetCaches, fleet: Fleet, signal: AbortSignal) {
    this.hub = hub;
    this.signal = signal;
    this.write = new FleetWrites(hub, fleet, signal);
    this.clusters = caches.clusters.list(fleet.metadata.namespace);
    this.#caches = caches;
  }

  /** As of the last write to it. */
  get fleet(): Fleet {
    return this.write.fleet;
  }

  /** The Manifests that the Fleet controls, from the cache. */
  ownedManifests(): readonly Manifest[] {
    return this.#caches.manifests.list(familyOf(this.fleet));
  }

  /** The Manifests that bear the Fleet's label, from the cache. */
  labelledManifests(): readonly Manifest[] {
    return this.#caches.labelled.list(keyOf(this.fleet));
  }

  /** The Secrets and ConfigMaps that Fleets of this name have stored, from the cache. */
  storedObjects(): KubeObject[] {
    return this.#caches.stored.flatMap((cache) => cache.list(keyOf(this.fleet)));
  }

  /** What bears the Fleet's label, from the server. */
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

  /** Says why the rollout was not reached. A request to reconcile stays open, unless the Fleet is stalled. */
  report(verdict: StatusSummary): Promise<void> {
    const handled = verdict.stalled && handledFields(this.fleet);
    return this.write.status({ ...verdictFields(this.fleet, verdict), ...handled });
  }
}
