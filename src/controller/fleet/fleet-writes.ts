// Makes a Fleet's API writes. Each has a resourceVersion precondition, against stale caches.
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { KeyedLimit } from "../../async/keyed-limit.js";
import { conditionOf } from "../../health/conditions.js";
import { hasCode, ignoring, KeelsonError } from "../../objects/errors.js";
import { pointerOf } from "../../objects/field-path.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import type { Fields, ObjectHead } from "../../objects/kube-object.js";
import { partialMergePatch } from "../../objects/merge-patch.js";
import { keyOf } from "../../runtime/key.js";
import type { Hub } from "../hub.js";
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import { rollbackTargetAnnotation } from "../manifest/rollback-target.js";
import { reconcileAtAnnotation } from "../status/status.js";
import {
  annotationsIn,
  checkpointAnnotation,
  checkpointNameOf,
  type Checkpoint,
} from "./checkpoint.js";
import { losesSet } from "./departures.js";
import { fleetKind, type Fleet } from "./fleet-schema.js";
import type { FleetStatus } from "./fleet-status-schema.js";
import type { ManifestWrite } from "./fleet-snapshot.js";
import {
  isWanted,
  manifestMetadata,
  safeguardsOf,
  selectorLabelOf,
  type DeletionPolicy,
} from "./manifests.js";
import { fleetUidAnnotation, namesFleet, referenceTo } from "./ownership.js";

export const requestsAtOnce = 16;
/**
 * Fleets that roll out together share a few requests, or a repair would queue behind them on the hub.
 * By namespace, so that a tenant's slow webhook holds no other.
 */
const manifestWrites = new KeyedLimit(8);

/** Deleting a suspended Manifest leaves its set intact, for a later Manifest to manage. */
const leaveSet: DeletionPolicy = { deletion: "Orphan", suspend: true };

export class FleetWrites {
  /** The Fleet as of the last write. */
  fleet: Fleet;
  readonly #hub: Hub;
  readonly #signal: AbortSignal;

  constructor(hub: Hub, fleet: Fleet, signal: AbortSignal) {
    this.#hub = hub;
    this.fleet = fleet;
    this.#signal = signal;
  }

  /** Changes the given fields of the status, if any differs. An undefined one is removed. */
  async status(fields: FleetStatus): Promise<void> {
    const before = this.fleet;
    const status = partialMergePatch(before.status, fields);
    if (!status) return;
    const { name, namespace, resourceVersion } = before.metadata;
    const patch = { metadata: { resourceVersion }, status };
    const options = { name, namespace, subresource: "status", patch, signal: this.#signal };
    this.fleet = (await this.#hub.cluster.client.patch(fleetKind, options)) as ObjectHead as Fleet;
    const { reason, message = "" } = conditionOf(this.fleet, "Ready") ?? {};
    if (!reason || eventKeyOf(before) === eventKeyOf(this.fleet)) return;
    const type = fields.state === "Error" || fields.state === "Warning" ? "Warning" : "Normal";
    this.#hub.events.record(this.fleet, { type, reason, message });
    const level = type === "Warning" ? "warn" : "info";
    this.#hub.log[level]({ kind: "Fleet", key: keyOf(before), reason }, message);
  }

  /** Throws `Conflict` if the Fleet has changed, as when another shard has advanced it. */
  async checkUnchanged(): Promise<void> {
    const ref = refOf(this.fleet);
    const options = { ...ref, metadataOnly: true, signal: this.#signal };
    const { metadata } = await this.#hub.cluster.client.get(ref, options);
    if (metadata.resourceVersion === this.fleet.metadata.resourceVersion) return;
    throw new KeelsonError("Conflict", `${subjectOf(ref)} changed during the reconcile`, {
      object: ref,
    });
  }

  manifest(write: ManifestWrite, checkpoint: Checkpoint | undefined): Promise<void> {
    const { namespace = "" } = this.fleet.metadata;
    return manifestWrites.run(namespace, () => this.#manifest(write, checkpoint));
  }

  async #manifest(
    { name, revision, spec, rollbackTarget, manifest }: ManifestWrite,
    checkpoint: Checkpoint | undefined,
  ): Promise<void> {
    const { client } = this.#hub.cluster;
    const metadata = manifestMetadata(this.fleet, name, revision);
    const options = { metadataOnly: true, signal: this.#signal };
    if (!manifest) {
      metadata.annotations = annotationsIn(checkpoint, spec.cluster?.secret ?? "");
      if (rollbackTarget) metadata.annotations[rollbackTargetAnnotation] = rollbackTarget;
      return void (await client.create({ ...manifestKind, metadata, spec }, options));
    }
    const { resourceVersion, labels } = manifest.metadata;
    // A merge patch would keep what the new spec lacks, and drop the nulls of inline objects.
    const patch = [
      { op: "replace", path: "/metadata/resourceVersion", value: resourceVersion },
      { op: "add", path: "/metadata/labels", value: { ...labels, ...metadata.labels } },
      ...settingRollbackTarget(manifest, rollbackTarget),
      { op: "replace", path: "/spec", value: spec },
    ];
    await client
      .patch(manifestKind, { ...refOf(manifest), type: "json", patch, ...options })
      .catch(async (error: unknown) => {
        // Even if the server rejects the new spec, the safeguards must reach the Manifest.
        if (!isRace(error)) await this.safeguard(manifest);
        throw error;
      });
  }

  async safeguard(manifest: Manifest): Promise<void> {
    await this.#setDeletionPolicy(manifest, safeguardsOf(this.fleet));
  }

  /** A label leaves the Manifest's generation alone, and so its health. */
  async labelSelected(manifest: Manifest): Promise<void> {
    await this.#patch(manifest, { labels: selectorLabelOf(this.fleet) });
  }

  /** Uses an owner reference if the garbage collector may delete the object, else an annotation. */
  async setOwner(object: ObjectHead, collectable: boolean): Promise<void> {
    const others = object.metadata.ownerReferences?.filter((it) => !namesFleet(it)) ?? [];
    await this.#patch(object, {
      ownerReferences: collectable ? [...others, referenceTo(this.fleet)] : others,
      annotations: { [fleetUidAnnotation]: collectable ? null : this.fleet.metadata.uid },
    });
  }

  /** Requests a reconcile of a Manifest that has failed. */
  async recheck(manifest: Manifest, mark: string): Promise<void> {
    await this.#patch(manifest, { annotations: { [reconcileAtAnnotation]: mark } });
  }

  async annotateCheckpoint(): Promise<void> {
    const name = checkpointNameOf(this.fleet);
    if (this.fleet.metadata.annotations?.[checkpointAnnotation] === name) return;
    const annotations = { [checkpointAnnotation]: name };
    const { metadata } = await this.#patch(this.fleet, { annotations });
    this.fleet = { ...this.fleet, metadata };
  }

  /** First sets the deletion policy that decides what happens to the Manifest's set. */
  async deleteManifest(manifest: Manifest, { keepSet = false } = {}): Promise<void> {
    const name = manifest.spec.cluster?.secret;
    const query = { ...refOf(manifest), metadataOnly: true, signal: this.#signal };
    const secret = name && (await this.#hub.cluster.client.find("Secret", { ...query, name }));
    // The Secret is selected again since the plan was made, as when it was recreated.
    if (secret && isWanted(this.fleet, manifest, secret)) return;
    const stays = keepSet || !losesSet(this.fleet, manifest, !!secret);
    const policy: DeletionPolicy = stays ? leaveSet : { deletion: "Delete" };
    const wanted = { ...safeguardsOf(this.fleet), ...policy };
    const { metadata } = await this.#setDeletionPolicy(manifest, wanted);
    if (!metadata.deletionTimestamp) await this.remove({ ...manifest, metadata });
  }

  #patch(object: ObjectHead, metadata: Fields, spec?: Fields): Promise<ObjectHead> {
    const ref = refOf(object);
    const { resourceVersion } = object.metadata;
    const patch = { metadata: { resourceVersion, ...metadata }, spec };
    const options = { ...ref, patch, metadataOnly: true, signal: this.#signal };
    return this.#hub.cluster.client.patch(ref, options);
  }

  async #setDeletionPolicy(manifest: Manifest, wanted: DeletionPolicy): Promise<ObjectHead> {
    // During a deletion, only switch to Orphan. The other fields are then the user's to edit.
    const isDeleting = manifest.metadata.deletionTimestamp !== undefined;
    if (isDeleting && wanted.deletion !== "Orphan") return manifest;
    const policy = isDeleting ? { deletion: wanted.deletion } : wanted;
    if (isDeepStrictEqual({ ...manifest.spec, ...policy }, manifest.spec)) return manifest;
    return this.#patch(manifest, {}, policy);
  }

  async remove(object: ObjectHead): Promise<void> {
    const ref = refOf(object);
    const { uid, resourceVersion } = object.metadata;
    await this.#hub.cluster.client
      .delete(ref, { ...ref, uid, resourceVersion, signal: this.#signal })
      .catch(ignoring("NotFound"));
  }
}

/**
 * The operations of a JSON patch, which cannot add to a map that is missing. A Manifest without
 * annotations has never reached its cluster, and has nothing to roll back.
 */
function settingRollbackTarget({ metadata }: Manifest, value: string | undefined): Fields[] {
  if (!value || Object.keys(metadata.annotations ?? {}).length === 0) return [];
  const path = pointerOf(["metadata", "annotations", rollbackTargetAnnotation]);
  return [{ op: "add", path, value }];
}

/** Runs every task, so that one failure blocks no other cluster. Throws a lost race last. */
export async function runAll(tasks: readonly (() => Promise<unknown>)[]): Promise<void> {
  const limit = pLimit(requestsAtOnce);
  const outcomes = await Promise.allSettled(tasks.map((task) => limit(task)));
  const errors = outcomes.flatMap((it) => (it.status === "rejected" ? [it.reason as Error] : []));
  const worst = errors.find((error) => !isRace(error)) ?? errors[0];
  if (worst) throw worst;
}

export function isRace(error: unknown): boolean {
  return hasCode(error, "Conflict", "NotFound");
}

function eventKeyOf(fleet: Fleet): string {
  const { revision, rollout } = fleet.status ?? {};
  return [
    conditionOf(fleet, "Ready")?.reason,
    revision,
    rollout?.openedStage,
    rollout?.openedWave,
  ].join();
}
