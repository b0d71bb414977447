import { z } from "zod";
import { digestOfJson } from "../../objects/digest.js";
import { KeelsonError } from "../../objects/errors.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Hub } from "../hub.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import { rememberedCluster } from "../reconciler/cluster-identity.js";
import { fleetStatusSchema, type Fleet } from "./fleet-schema.js";
import { clusterOf } from "./members.js";
import { isStored, revisionOf, storedMetadata } from "./ownership.js";
import { decodeJson, encodeJson } from "./stored-json.js";

/** On a Fleet, the name of its checkpoint. A restored Fleet that bears it waits for that Secret. */
export const checkpointAnnotation = "keelson.dev/checkpoint";

const dataKey = "rollout.json.gz";
const format = 1;
const mostDeparted = 1000;

const checkpointSchema = z.object({
  targetNamespace: z.string().optional(),
  status: fleetStatusSchema.pick({ revision: true, lastGoodRevision: true, rollout: true }),
  /** Of each revision's Secret, by ID. They would confirm a guess, so only a Secret holds them. */
  digests: z.record(z.string(), z.string()),
  /** The revision that each cluster was given, or null before its first. */
  clusters: z.record(z.string(), z.string().nullable()),
  /** The identity of the cluster behind each Secret, for when its Manifest is made again. */
  clusterUids: z.record(z.string(), z.string()).optional(),
});
const storedSchema = checkpointSchema.extend({ savedAt: z.string() });

/** Where a Fleet's rollout stands, in terms that outlast its status, its Manifests and every UID. */
export type Checkpoint = z.output<typeof checkpointSchema>;

/** The name depends on the Fleet's UID, so that a restored checkpoint never meets a new one. */
export function checkpointNameOf({ metadata }: Fleet): string {
  return `${metadata.name}.rollout-${digestOfJson(metadata.uid).slice(-12)}`;
}

export function isCheckpoint(object: ObjectHead): boolean {
  return isStored(object) && object.metadata.name.includes(".rollout-");
}

/** The IDs of the revisions that a checkpoint depends on. */
export function revisionsIn({ status, clusters }: Omit<Checkpoint, "digests">): Set<string> {
  const ids = [status.revision, status.lastGoodRevision, ...Object.values(clusters)];
  return new Set(ids.filter((id) => typeof id === "string"));
}

/** By cluster, the revision that each of these Manifests has. */
export function revisionsHeldBy(manifests: readonly Manifest[]): Checkpoint["clusters"] {
  return Object.fromEntries(manifests.map((it) => [clusterOf(it), revisionOf(it) ?? null]));
}

/** The checkpoint that follows `before`: the Fleet's stored status, and what each cluster is given. */
export function nextCheckpoint(
  { status = {}, spec }: Fleet,
  before: Checkpoint | undefined,
  clusters: Checkpoint["clusters"],
  known: { revisions: readonly { id: string; digest: string }[]; manifests: readonly Manifest[] },
): Checkpoint {
  const digests = [...revisionsIn({ status, clusters })].sort().flatMap((id) => {
    const digest = known.revisions.find((it) => it.id === id)?.digest ?? before?.digests[id];
    return digest ? [[id, digest] as const] : [];
  });
  return {
    targetNamespace: spec.template.targetNamespace,
    status,
    digests: Object.fromEntries(digests),
    clusterUids: withClusterUids(before?.clusterUids, known.manifests),
    clusters: Object.fromEntries(Object.entries(clusters).sort(([a], [b]) => (a < b ? -1 : 1))),
  };
}

/** Brings the identities up to date from the Manifests. Those of Secrets that went are kept, up to a bound. */
function withClusterUids(
  before: Checkpoint["clusterUids"] = {},
  manifests: readonly Manifest[],
): Checkpoint["clusterUids"] {
  const uids = new Map(Object.entries(before));
  for (const manifest of manifests) {
    const uid = rememberedCluster(manifest);
    if (uid) uids.set(clusterOf(manifest), uid);
  }
  const present = new Set(manifests.map(clusterOf));
  const departed = [...uids.keys()].filter((name) => !present.has(name));
  for (const name of departed.slice(0, -mostDeparted)) uids.delete(name);
  return Object.fromEntries(uids);
}

interface Read {
  resourceVersion?: string;
  checkpoint?: Checkpoint;
  savedAt?: string;
}

/** One Fleet's checkpoints. Each is a Secret, which is read again only when it has changed. */
export class CheckpointStore {
  readonly #hub: Hub;
  readonly #known = new Map<string, Read>();

  constructor(hub: Hub) {
    this.#hub = hub;
  }

  async read(fleet: Fleet, signal: AbortSignal, name = checkpointNameOf(fleet)): Promise<Read> {
    const place = { namespace: fleet.metadata.namespace, name };
    const known = this.#known.get(name);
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
    this.#known.set(name, read);
    return read;
  }

  /** A compare-and-swap against what was last read. Writes nothing if that says the same. */
  async save(fleet: Fleet, given: Checkpoint, signal: AbortSignal): Promise<void> {
    const name = checkpointNameOf(fleet);
    const known = this.#known.get(name) ?? (await this.read(fleet, signal));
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
    this.#known.delete(name);
    const { metadata } = resourceVersion
      ? await client.patch("Secret", { ...refOf(head), patch, ...options })
      : await client.create({ ...head, type: "keelson.dev/rollout", data }, options);
    this.#known.set(name, { resourceVersion: metadata.resourceVersion, checkpoint, savedAt });
  }
}
