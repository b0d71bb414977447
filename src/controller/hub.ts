// The hub is the cluster that holds Manifests and Fleets. Starts the informers that both
// controllers share.
import type { Logger } from "pino";
import type { Cluster } from "../cluster/cluster.js";
import { hasCode, KeelsonError, messageOf } from "../objects/errors.js";
import type { KubeObject, ObjectHead } from "../objects/kube-object.js";
import { ArtifactStore } from "../oci/artifact-store.js";
import { EventRecorder } from "../runtime/event-recorder.js";
import { Informer } from "../runtime/informer.js";
import { historyLabel } from "../sets/history/revision-secrets.js";
import { inputObjectsOf } from "../sources/source-version.js";
import { fleetKeysOf } from "./fleet/ownership.js";
import { statusForFleet, withSharedFields } from "./manifest/cached-manifest.js";
import {
  clusterKeyOf,
  manifestKind,
  type Manifest,
  type ManifestTemplate,
} from "./manifest/manifest-schema.js";
import type { HostPattern } from "./notify/hosts.js";
import { Notifier } from "./notify/notifier.js";
import { Polls } from "./polls.js";

export interface Hub {
  cluster: Cluster;
  log: Logger;
  events: EventRecorder;
  notifier: Notifier;
  /** This shard's Manifests, and those of its Fleets with a part of their status. */
  manifests: Informer<Manifest>;
  /** Metadata only. */
  secrets: Informer;
  /** Metadata only. */
  configMaps: Informer;
  artifacts: ArtifactStore;
  polls: Polls;
  /** Whether this shard reconciles a key. */
  owns(key: string): boolean;
  /** Records one reconcile in the metrics. */
  observe(controller: string, outcome: string, seconds: number): void;
}

/** Resolves once the caches are filled. The informers run until the signal fires. */
export async function openHub(
  base: Pick<Hub, "cluster" | "log" | "owns" | "observe">,
  signal: AbortSignal,
  allowNotify: readonly HostPattern[] = [],
): Promise<Hub> {
  const { client } = base.cluster;
  const onError = (error: unknown): void => base.log.warn(messageOf(error));
  const headsOnly = { metadataOnly: true, transform: trimMetadata, onError };
  // Each Event is a change that happened, so none is combined with another.
  const events = new EventRecorder(client, { component: "keelson", burst: Infinity, onError });
  const hub: Hub = {
    ...base,
    events,
    notifier: new Notifier({ client, events, log: base.log, allowed: allowNotify }),
    manifests: new Informer<Manifest>(client, manifestKind, {
      retain: (it) => shareOf(base, it as ObjectHead as Manifest) as KubeObject | undefined,
      onError,
    }),
    // Inventories and history change with every run, and are never a source.
    secrets: new Informer<KubeObject>(client, "Secret", {
      ...headsOnly,
      fieldSelector: "type!=keelson.dev/inventory",
      labelSelector: `!${historyLabel}`,
    }),
    configMaps: new Informer<KubeObject>(client, "ConfigMap", headsOnly),
    artifacts: new ArtifactStore(),
    polls: new Polls(signal),
  };
  await Promise.all([hub.manifests, hub.secrets, hub.configMaps].map((it) => it.start(signal)));
  return hub;
}

/** The cached metadata of each ConfigMap or Secret that holds a spec's files or values. */
export function cachedInputs(
  hub: Hub,
  spec: ManifestTemplate | undefined,
  namespace: string | undefined,
): (ObjectHead | undefined)[] {
  return inputObjectsOf(spec, namespace).map((ref) => cacheOf(hub, ref.kind).get(ref));
}

export function cacheOf(hub: Hub, kind: string): Informer {
  return kind === "Secret" ? hub.secrets : hub.configMaps;
}

/** An informer would wait for ever, so a missing CRD or permission is checked for first. */
export async function requireInstalled({ client }: Cluster, signal: AbortSignal): Promise<void> {
  try {
    for (const kind of ["Manifest", "Fleet"]) {
      await client.list({ ...manifestKind, kind }, { limit: 1, metadataOnly: true, signal });
    }
  } catch (cause) {
    if (!hasCode(cause, "UnknownKind")) throw cause;
    const message = "the cluster has no Manifest and Fleet CRDs; run: keelson install --crds-only";
    throw new KeelsonError("UnknownKind", message, { cause });
  }
}

/** Dependencies are on the same cluster, so no Manifest needs one of another shard. */
function shareOf(shard: Pick<Hub, "owns">, manifest: Manifest): Manifest | undefined {
  const isOwn = shard.owns(clusterKeyOf(manifest));
  if (!isOwn && !fleetKeysOf(manifest).some((key) => shard.owns(key))) return undefined;
  const status = isOwn ? manifest.status : statusForFleet(manifest);
  const spec = withSharedFields(manifest.spec, manifest.metadata.namespace);
  return { ...trimMetadata(manifest), spec, status };
}

/** Other annotations are dropped, since kubectl keeps a copy of a Secret's content in one. */
function trimMetadata<T extends ObjectHead>(object: T): T {
  const { annotations = {} } = object.metadata;
  const ours = Object.entries(annotations).filter(([key]) => key.includes("keelson.dev/"));
  // Deleting the field would turn the object into a hash table, of several times the size.
  const trimmed = { annotations: Object.fromEntries(ours), managedFields: undefined };
  return { ...object, metadata: { ...object.metadata, ...trimmed } };
}
