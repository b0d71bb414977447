// Saves a Fleet's rollout progress in a Secret, the checkpoint, so that it survives a backup and
// restore that loses the Fleet's status, its Manifests and every UID.
import { z } from "zod";
import { digestOfJson } from "../../objects/digest.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Hub } from "../hub.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import { annotatedClusterUid, clusterUidAnnotation } from "../reconciler/cluster-identity.js";
import { newestRecordedIn, storedRevisionsAnnotation } from "../reconciler/recorded-revisions.js";
import { pinsSchema } from "./cluster-pins.js";
import type { Fleet } from "./fleet-schema.js";
import { fleetStatusSchema } from "./fleet-status-schema.js";
import { clusterOf } from "./manifests.js";
import { isStored, revisionOf, storedMetadata } from "./ownership.js";
import { goodRevisionsIn } from "./steering/history.js";
import { decodeJson, encodeJson } from "./stored-json.js";

/** Names a Fleet's checkpoint. A restored Fleet with this annotation waits for that Secret. */
export const checkpointAnnotation = "keelson.dev/checkpoint";

const dataKey = "rollout.json.gz";
const format = 1;
const mostDeparted = 1000;

const checkpointSchema = z.object({
  targetNamespace: z.string().optional(),
  status: fleetStatusSchema.pick({
    revision: true,
    lastGoodRevision: true,
    rollout: true,
    source: true,
    history: true,
    lastRequest: true,
  }),
  /** Of each revision's Secret, by ID. Not in the status, as they could confirm a guessed value. */
  digests: z.record(z.string(), z.string()),
  /** The revision that each cluster was given, or null before its first. */
  clusters: z.record(z.string(), z.string().nullable()),
  /** The revision that each cluster was last given before it left. */
  departed: z.record(z.string(), z.string()).optional(),
  /** The UID of the cluster behind each kubeconfig Secret, for when its Manifest is recreated. */
  clusterUids: z.record(z.string(), z.string()).optional(),
  /** Likewise the newest renders on each cluster, which a Manifest would otherwise make anew. */
  storedRevisions: z.record(z.string(), z.string()).optional(),
  pins: pinsSchema.optional(),
});
const storedSchema = checkpointSchema.extend({ savedAt: z.string() });

export type Checkpoint = z.output<typeof checkpointSchema>;

/** Includes the Fleet's UID, so that a restored checkpoint never collides with a new one. */
export function checkpointNameOf({ metadata }: Fleet): string {
  return `${metadata.name}.rollout-${digestOfJson(metadata.uid).slice(-12)}`;
}

export function isCheckpoint(object: ObjectHead): boolean {
  return isStored(object) && object.metadata.name.includes(".rollout-");
}

export function revisionsIn({ status, clusters }: Omit<Checkpoint, "digests">): Set<string> {
  const ids = [status.revision, status.lastGoodRevision, ...Object.values(clusters)];
  return new Set(ids.filter((id) => typeof id === "string"));
}

export function revisionsHeldBy(manifests: readonly Manifest[]): Checkpoint["clusters"] {
  return Object.fromEntries(manifests.map((it) => [clusterOf(it), revisionOf(it) ?? null]));
}

/** The revision that each cluster runs, as far as the checkpoint knows. */
export function givenIn(checkpoint: Checkpoint | undefined): Map<string, string> {
  const { departed = {}, clusters = {} } = checkpoint ?? {};
  const all = [...Object.entries(departed), ...Object.entries(clusters)];
  return new Map(all.filter((entry): entry is [string, string] => entry[1] !== null));
}

/** A cluster whose set is `deleted` runs nothing, and comes back as a new one. */
export function departedIn(
  before: Checkpoint | undefined,
  clusters: Checkpoint["clusters"],
  deleted: ReadonlySet<string>,
): Record<string, string> {
  const left = [...givenIn(before)].filter(([it]) => !fieldAt(clusters, it) && !deleted.has(it));
  return Object.fromEntries(left.slice(-mostDeparted));
}

/** `clusters` has the revision that each cluster is about to be given. */
export function nextCheckpoint(
  { status = {}, spec }: Fleet,
  before: Checkpoint | undefined,
  clusters: Checkpoint["clusters"],
  known: Pick<Checkpoint, "pins" | "departed"> & {
    revisions: readonly { id: string; digest: string }[];
    manifests: readonly Manifest[];
  },
): Checkpoint {
  const kept = new Set([...revisionsIn({ status, clusters }), ...goodRevisionsIn(status)]);
  const digests = [...kept].sort().flatMap((id) => {
    const digest = known.revisions.find((it) => it.id === id)?.digest ?? before?.digests[id];
    return digest ? [[id, digest] as const] : [];
  });
  const { departed = {} } = known;
  const storedRevisions = byCluster(before?.storedRevisions, known.manifests, newestRecordedIn);
  return {
    targetNamespace: spec.template.targetNamespace,
    status,
    pins: known.pins,
    ...(Object.keys(departed).length > 0 && { departed }),
    digests: Object.fromEntries(digests),
    clusterUids: byCluster(before?.clusterUids, known.manifests, annotatedClusterUid),
    ...(Object.keys(storedRevisions).length > 0 && { storedRevisions }),
    clusters: Object.fromEntries(Object.entries(clusters).sort(([a], [b]) => (a < b ? -1 : 1))),
  };
}

/** Keeps the values of the last departed clusters too. */
function byCluster(
  before: Record<string, string> = {},
  manifests: readonly Manifest[],
  valueOf: (manifest: Manifest) => string | undefined,
): Record<string, string> {
  const values = new Map(Object.entries(before));
  for (const manifest of manifests) {
    const value = valueOf(manifest);
    if (value) values.set(clusterOf(manifest), value);
  }
  const present = new Set(manifests.map(clusterOf));
  const departed = [...values.keys()].filter((name) => !present.has(name));
  for (const name of departed.slice(0, -mostDeparted)) values.delete(name);
  return Object.fromEntries(values);
}

/** What a recreated Manifest must remember. A recreated kubeconfig may lead to another cluster. */
export function annotationsIn(
  checkpoint: Checkpoint | undefined,
  cluster: string,
): Record<string, string> {
  const uid = fieldAt<string>(checkpoint, "clusterUids", cluster);
  const revisions = fieldAt<string>(checkpoint, "storedRevisions", cluster);
  return {
    ...(uid && { [clusterUidAnnotation]: uid }),
    ...(revisions && { [storedRevisionsAnnotation]: revisions }),
  };
}

interface CachedCheckpoint {
  resourceVersion?: string;
  checkpoint?: Checkpoint;
  savedAt?: string;
}

/** Caches each of one Fleet's checkpoints until its Secret changes. */
export class CheckpointStore {
  readonly #hub: Hub;
  readonly #cache = new Map<string, CachedCheckpoint>();

  constructor(hub: Hub) {
    this.#hub = hub;
  }

  async read(
    fleet: Fleet,
    signal: AbortSignal,
    name = checkpointNameOf(fleet),
  ): Promise<CachedCheckpoint> {
    const place = { namespace: fleet.metadata.namespace, name };
    const known = this.#cache.get(name);
    const cached = this.#hub.secrets.get(place)?.metadata.resourceVersion;
    if (known && cached && known.resourceVersion === cached) return known;
    const secret = await this.#hub.cluster.client.find("Secret", { ...place, signal });
    const encoded = secret?.data?.[dataKey];
    if (secret && decodeJson(z.object({ format: z.int().gt(format) }), encoded)) {
      const message = `${subjectOf(refOf(secret))} was written by a newer Keelson; upgrade the controller`;
      throw new KeelsonError("Refused", message, { object: refOf(secret) });
    }
    const stored = decodeJson(storedSchema, encoded);
    const read = {
      resourceVersion: secret?.metadata.resourceVersion,
      checkpoint: stored && checkpointSchema.parse(stored),
      savedAt: stored?.savedAt,
    };
    this.#cache.set(name, read);
    return read;
  }

  /** A compare-and-swap against the last read. Writes nothing if the checkpoint is unchanged. */
  async save(fleet: Fleet, given: Checkpoint, signal: AbortSignal): Promise<void> {
    const name = checkpointNameOf(fleet);
    const known = this.#cache.get(name) ?? (await this.read(fleet, signal));
    // Parsing puts the fields in one order.
    const checkpoint = checkpointSchema.parse(given);
    if (JSON.stringify(checkpoint) === JSON.stringify(known.checkpoint)) return;
    const { client } = this.#hub.cluster;
    const { resourceVersion } = known;
    const savedAt = new Date().toISOString();
    const data = { [dataKey]: encodeJson({ format, savedAt, ...checkpoint }) };
    const head = { apiVersion: "v1", kind: "Secret", metadata: storedMetadata(fleet, name) };
    const options = { metadataOnly: true, signal };
    const patch = { metadata: { resourceVersion }, data };
    this.#cache.delete(name);
    const { metadata } = resourceVersion
      ? await client.patch("Secret", { ...refOf(head), patch, ...options })
      : await client.create({ ...head, type: "keelson.dev/rollout", data }, options);
    this.#cache.set(name, { resourceVersion: metadata.resourceVersion, checkpoint, savedAt });
  }
}
