import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { conditionOf } from "../../health/conditions.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import type { Fields, ObjectHead } from "../../objects/kube-object.js";
import { partialMergePatch } from "../../objects/merge-patch.js";
import { keyOf } from "../../runtime/key.js";
import type { Hub } from "../hub.js";
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import { clusterUidAnnotation } from "../reconciler/cluster-identity.js";
import { reconcileAtAnnotation } from "../status/status.js";
import { checkpointAnnotation, checkpointNameOf, type Checkpoint } from "./checkpoint.js";
import { fleetKind, type Fleet, type FleetStatus } from "./fleet-schema.js";
import type { ManifestWrite } from "./fleet-snapshot.js";
import {
  afterRestore,
  isWanted,
  manifestMetadata,
  restraintsOf,
  selectorMarkOf,
  type DeletionPolicy,
} from "./members.js";
import { fleetUidAnnotation, namesFleet, referenceTo } from "./ownership.js";

export const requestsAtOnce = 16;

/** A Manifest that is deleted while suspended leaves its set whole, for a later one to carry on. */
const leaveSet: DeletionPolicy = { deletion: "Orphan", suspend: true };

/** One reconcile's writes. Each is a compare-and-swap, so what a stale cache suggests is refused. */
export class FleetWrites {
  /** As of the last write to it. */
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
    if (milestoneOf(before) === milestoneOf(this.fleet)) return;
    const { reason = "", message = "" } = conditionOf(this.fleet, "Ready") ?? {};
    const type = fields.state === "Error" || fields.state === "Warning" ? "Warning" : "Normal";
    this.#hub.events.record(this.fleet, { type, reason, message });
    const level = type === "Warning" ? "warn" : "info";
    this.#hub.log[level]({ kind: "Fleet", key: keyOf(before), reason }, message);
  }

  /** Throws `Conflict` if the Fleet has changed, as when another shard has moved it on. */
  async confirm(): Promise<void> {
    const ref = refOf(this.fleet);
    const options = { ...ref, metadataOnly: true, signal: this.#signal };
    const { metadata } = await this.#hub.cluster.client.get(ref, options);
    if (metadata.resourceVersion === this.fleet.metadata.resourceVersion) return;
    throw new KeelsonError("Conflict", `${subjectOf(ref)} has changed meanwhile`, { object: ref });
  }

  async manifest(
    { name, revision, spec, manifest }: ManifestWrite,
    clusterUids: Checkpoint["clusterUids"],
  ): Promise<void> {
    const { client } = this.#hub.cluster;
    const metadata = manifestMetadata(this.fleet, name, revision);
    const options = { metadataOnly: true, signal: this.#signal };
    if (!manifest) {
      // A Secret that was deleted and made again may lead to another cluster.
      const uid = fieldAt<string>(clusterUids, spec.cluster?.secret ?? "");
      if (uid) metadata.annotations = { [clusterUidAnnotation]: uid };
      return void (await client.create({ ...manifestKind, metadata, spec }, options));
    }
    const { resourceVersion, labels } = manifest.metadata;
    // A merge patch would keep what the new spec lacks, and drop the nulls of inline objects.
    const patch = [
      { op: "replace", path: "/metadata/resourceVersion", value: resourceVersion },
      { op: "add", path: "/metadata/labels", value: { ...labels, ...metadata.labels } },
      { op: "replace", path: "/spec", value: spec },
    ];
    await client
      .patch(manifestKind, { ...refOf(manifest), type: "json", patch, ...options })
      .catch(async (error: unknown) => {
        // A spec may be refused for its content, and what the Fleet forbids must still arrive.
        if (!isRace(error)) await this.restrain(manifest);
        throw error;
      });
  }

  /** Passes on what the Fleet forbids. */
  async restrain(manifest: Manifest): Promise<void> {
    await this.#impose(manifest, restraintsOf(this.fleet));
  }

  /** Notes that the selector matches a Manifest's cluster. Its generation stays, and so its health. */
  async mark(manifest: Manifest): Promise<void> {
    await this.#editMetadata(manifest, { labels: selectorMarkOf(this.fleet) });
  }

  /** Makes an object the Fleet's, and says whether the garbage collector may delete it with the Fleet. */
  async own(object: ObjectHead, collectable: boolean): Promise<void> {
    const others = object.metadata.ownerReferences?.filter((it) => !namesFleet(it)) ?? [];
    await this.#editMetadata(object, {
      ownerReferences: collectable ? [...others, referenceTo(this.fleet)] : others,
      annotations: { [fleetUidAnnotation]: collectable ? null : this.fleet.metadata.uid },
    });
  }

  /** Has a Manifest checked again, since it may have failed for a Secret that was not back yet. */
  async recheck(manifest: Manifest): Promise<void> {
    const annotations = { [reconcileAtAnnotation]: afterRestore + new Date().toISOString() };
    await this.#editMetadata(manifest, { annotations });
  }

  async nameCheckpoint(): Promise<void> {
    const name = checkpointNameOf(this.fleet);
    if (this.fleet.metadata.annotations?.[checkpointAnnotation] === name) return;
    const annotations = { [checkpointAnnotation]: name };
    const { metadata } = await this.#editMetadata(this.fleet, { annotations });
    this.fleet = { ...this.fleet, metadata };
  }

  /** Deletes a Manifest, having told it what is to become of its set. */
  async dismiss(manifest: Manifest, { keepSet = false } = {}): Promise<void> {
    const name = manifest.spec.cluster?.secret;
    const query = { ...refOf(manifest), metadataOnly: true, signal: this.#signal };
    const secret = name && (await this.#hub.cluster.client.find("Secret", { ...query, name }));
    // It has come back since the survey, as when it is deleted and made anew.
    if (secret && isWanted(this.fleet, manifest, secret)) return;
    const restraints = restraintsOf(this.fleet);
    // Without its Secret the set is out of reach, and must not be deleted should the Secret return.
    const stays = keepSet || !secret || restraints.deletion === "Orphan";
    const policy: DeletionPolicy = stays ? leaveSet : { deletion: "Delete" };
    const { metadata } = await this.#impose(manifest, { ...restraints, ...policy });
    if (!metadata.deletionTimestamp) await this.remove({ ...manifest, metadata });
  }

  #editMetadata(object: ObjectHead, fields: Fields): Promise<ObjectHead> {
    const ref = refOf(object);
    const patch = { metadata: { resourceVersion: object.metadata.resourceVersion, ...fields } };
    const options = { ...ref, patch, metadataOnly: true, signal: this.#signal };
    return this.#hub.cluster.client.patch(ref, options);
  }

  async #impose(manifest: Manifest, wanted: DeletionPolicy): Promise<ObjectHead> {
    // A deletion that is under way can only be stopped. The rest is then the user's to edit.
    const isUnderWay = manifest.metadata.deletionTimestamp !== undefined;
    if (isUnderWay && wanted.deletion !== "Orphan") return manifest;
    const policy = isUnderWay ? { deletion: wanted.deletion } : wanted;
    if (isDeepStrictEqual({ ...manifest.spec, ...policy }, manifest.spec)) return manifest;
    const patch = {
      metadata: { resourceVersion: manifest.metadata.resourceVersion },
      spec: policy,
    };
    const options = { ...refOf(manifest), patch, metadataOnly: true, signal: this.#signal };
    return this.#hub.cluster.client.patch(manifestKind, options);
  }

  async remove(object: ObjectHead): Promise<void> {
    const ref = refOf(object);
    const { uid, resourceVersion } = object.metadata;
    await this.#hub.cluster.client
      .delete(ref, { ...ref, uid, resourceVersion, signal: this.#signal })
      .catch((error: unknown) => {
        if (!hasCode(error, "NotFound")) throw error;
      });
  }
}

/** Runs every task, so that one refusal holds up no other cluster. Throws the gravest error. */
export async function runAll(tasks: readonly (() => Promise<unknown>)[]): Promise<void> {
  const limit = pLimit(requestsAtOnce);
  const outcomes = await Promise.allSettled(tasks.map((task) => limit(task)));
  const errors = outcomes.flatMap((it) => (it.status === "rejected" ? [it.reason as Error] : []));
  const gravest = errors.find((error) => !isRace(error)) ?? errors[0];
  if (gravest) throw gravest;
}

/** Whether a write failed only because the object had moved on. */
export function isRace(error: unknown): boolean {
  return hasCode(error, "Conflict", "NotFound");
}

function milestoneOf(fleet: Fleet): string {
  const { revision, rollout } = fleet.status ?? {};
  return [conditionOf(fleet, "Ready")?.reason, revision, rollout?.openedWave].join();
}
