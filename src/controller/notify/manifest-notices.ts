// Tells a Manifest's receivers what its reconciles bring, and its Fleet's receivers of its drift.
import type { Informer } from "../../runtime/informer.js";
import { keyOf, parseKey } from "../../runtime/key.js";
import type { Fleet } from "../fleet/fleet-schema.js";
import { fleetKeyOf, fleetUidOf } from "../fleet/ownership.js";
import type { Hub } from "../hub.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import type { Reconcile } from "../reconciler/reconcile-scope.js";
import { DriftBatches } from "./drift-batches.js";
import { newsOf, type Known } from "./manifest-news.js";
import { receiversOf, type Notifying } from "./notifier.js";

/**
 * A repair leaves no trace in a status, so only the shard that made it knows. Each shard therefore
 * tells of the drift on its own clusters, whichever shard has the Fleet.
 */
export class ManifestNotices {
  readonly #hub: Hub;
  readonly #fleets: Informer<Fleet>;
  readonly #known = new Map<string | undefined, Known>();
  readonly #ownDrift: DriftBatches;
  readonly #fleetDrift: DriftBatches;

  constructor(hub: Hub, fleets: Informer<Fleet>) {
    this.#hub = hub;
    this.#fleets = fleets;
    this.#ownDrift = this.#batchesFor(hub.manifests);
    this.#fleetDrift = this.#batchesFor(fleets);
    hub.manifests.subscribe(({ before, after }) => {
      if (!after) this.#known.delete(before?.metadata.uid);
    });
  }

  reconciled(reconcile: Reconcile<Manifest>): void {
    const manifest = reconcile.before;
    const { uid, deletionTimestamp } = manifest.metadata;
    const fleet = this.#fleetToTell(manifest);
    if (deletionTimestamp || (!manifest.spec.notify && !fleet)) return void this.#known.delete(uid);
    const { notices, drift, known } = newsOf(reconcile, this.#known.get(uid), Date.now());
    this.#known.set(uid, known);
    for (const notice of notices) this.#hub.notifier.notify(manifest, notice);
    for (const text of drift) {
      if (wantsDrift(manifest)) this.#ownDrift.add(keyOf(manifest), text);
      if (fleet) this.#fleetDrift.add(fleet, text, manifest.spec.cluster?.secret);
    }
  }

  flush(): void {
    this.#ownDrift.flush();
    this.#fleetDrift.flush();
  }

  /** Just after a start, a repair may come before the Fleet is cached. */
  #fleetToTell(manifest: Manifest): string | undefined {
    const key = fleetUidOf(manifest) && fleetKeyOf(manifest);
    const fleet = key && this.#fleets.get(parseKey(key));
    return !fleet || wantsDrift(fleet) ? key : undefined;
  }

  #batchesFor(informer: Informer<Manifest> | Informer<Fleet>): DriftBatches {
    return new DriftBatches((key, notice) => {
      const resource = informer.get(parseKey(key));
      const { revision, source } = resource?.status ?? {};
      if (resource) this.#hub.notifier.notify(resource, { ...notice, revision, source });
    });
  }
}

function wantsDrift(resource: Notifying): boolean {
  return receiversOf(resource, "Drifted").length > 0;
}
