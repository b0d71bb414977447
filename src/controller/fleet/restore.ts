// Decides whether a Fleet that is being restored from a backup must wait for more of its objects,
// and which checkpoint it resumes from.
import type { ClusterPool } from "../../cluster/cluster-pool.js";
import { digestOfJson } from "../../objects/digest.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Hub } from "../hub.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import type { StatusSummary } from "../status/status.js";
import {
  checkpointAnnotation,
  isCheckpoint,
  revisionsHeldBy,
  revisionsIn,
  type Checkpoint,
  type CheckpointStore,
} from "./checkpoint.js";
import { allowAnnotation, isAllowed } from "./departures.js";
import { readEarlierManager, type EarlierManager } from "./earlier-manager.js";
import type { Fleet } from "./fleet-schema.js";
import { listNames } from "./fleet-summary.js";
import { clusterOf } from "./manifests.js";
import { belongsTo, revisionOf } from "./ownership.js";
import { pinSource } from "./pinning.js";
import { readPinnedRevision, recordNameOf, type PinnedRevision } from "./revisions.js";
import { selectClusters } from "./selection.js";

/** How long no object must have been restored before a Fleet resumes, in milliseconds. */
const quiet = {
  /** A Fleet of this name released its sets, perhaps garbage-collected during a restore. */
  afterDeletion: 5000,
  withoutManifests: 5000,
  withoutCheckpoint: 30_000,
};

/** The objects in a Fleet's namespace that are restored so far. */
interface RestoredObjects {
  clusters: readonly ObjectHead[];
  /** The Secrets that Fleets of this name have stored. */
  stored: readonly ObjectHead[];
  manifests: readonly Manifest[];
}

/** Neither field is set for a Fleet that is new. */
interface RestoreStep {
  wait?: { until: number; summary: StatusSummary };
  resumeFrom?: Checkpoint;
}

/**
 * Whether a Fleet's status tells where its rollout stands. It does not if it is missing or was
 * restored, or if the Fleet started afresh and a checkpoint has arrived since.
 */
export function hasOwnStatus(fleet: Fleet, stored: readonly ObjectHead[]): boolean {
  const { revision, lastGoodRevision, rollout = {} } = fleet.status ?? {};
  const { fleetUID, revisionUID, lastGoodUID } = rollout;
  if (!revision) return false;
  // A status from before there were checkpoints does not name its Fleet.
  if (!fleetUID)
    return stored.some(({ metadata }) => [revisionUID, lastGoodUID].includes(metadata.uid));
  const isLate = (secret: ObjectHead): boolean => isCheckpoint(secret) && !belongsTo(fleet, secret);
  return fleetUID === fleet.metadata.uid && (!!lastGoodRevision || !stored.some(isLate));
}

export class Restore {
  readonly #hub: Hub;
  readonly #pool: ClusterPool;
  readonly #checkpoints: CheckpointStore;
  #arrived: { digest: string; at: number; manager?: EarlierManager } = { digest: "", at: 0 };

  constructor(hub: Hub, pool: ClusterPool, checkpoints: CheckpointStore) {
    this.#hub = hub;
    this.#pool = pool;
    this.#checkpoints = checkpoints;
  }

  async next(fleet: Fleet, restored: RestoredObjects, signal: AbortSignal): Promise<RestoreStep> {
    const { clusters, stored, manifests } = restored;
    const inherited = stored.filter((secret) => !belongsTo(fleet, secret));
    const uids = [fleet, ...clusters, ...inherited, ...manifests].map((it) => it.metadata.uid);
    const digest = digestOfJson(uids.sort());
    if (digest !== this.#arrived.digest) this.#arrived = { digest, at: Date.now() };

    const checkpoint = await this.#latest(fleet, stored, signal);
    if (checkpoint) {
      // A rollout to another namespace cannot be resumed.
      if (checkpoint.targetNamespace !== fleet.spec.template.targetNamespace) return {};
      return this.#awaitRest(fleet, checkpoint, restored) ?? { resumeFrom: checkpoint };
    }
    const { name, annotations = {} } = fleet.metadata;
    const named = annotations[checkpointAnnotation];
    const isNamed = named?.startsWith(`${name}.`);
    const hasPast = isNamed || inherited.length + manifests.length > 0;
    const manager = hasPast ? "Active" : await this.#earlierManager(fleet, clusters, signal);
    if (manager === "None") return {};
    const delay = manager === "Stopped" ? quiet.afterDeletion : quiet.withoutCheckpoint;
    const waiting = this.#wait(delay, `the Secret ${isNamed ? named : `${name}.rollout-ID`}`);
    return waiting ?? { resumeFrom: await this.#infer(fleet, restored, signal) };
  }

  /** Reads the first cluster's inventory, and again only once another object is restored. */
  async #earlierManager(
    fleet: Fleet,
    secrets: readonly ObjectHead[],
    signal: AbortSignal,
  ): Promise<EarlierManager> {
    const [first] = selectClusters(fleet.spec.clusters, secrets);
    if (!first || fleet.spec.suspend) return "None";
    return (this.#arrived.manager ??= await readEarlierManager(this.#pool, fleet, first, signal));
  }

  #wait(delay: number, awaited: string): RestoreStep | undefined {
    const until = this.#arrived.at + delay;
    if (until <= Date.now()) return undefined;
    const message = `the Fleet seems to be restored, and waits until ${new Date(until).toISOString()} for ${awaited}`;
    return { wait: { until, summary: { state: "Processing", reason: "Restoring", message } } };
  }

  /** A restored checkpoint wins over the Fleet's own, which was started without it. */
  async #latest(
    fleet: Fleet,
    stored: readonly ObjectHead[],
    signal: AbortSignal,
  ): Promise<Checkpoint | undefined> {
    let latest: { checkpoint: Checkpoint; rank: string } | undefined;
    for (const secret of stored.filter(isCheckpoint)) {
      const read = await this.#checkpoints.read(fleet, signal, secret.metadata.name);
      const { checkpoint, savedAt = "" } = read;
      const rank = belongsTo(fleet, secret) ? "" : savedAt;
      if (checkpoint && (!latest || rank > latest.rank)) latest = { checkpoint, rank };
    }
    return latest?.checkpoint;
  }

  #awaitRest(
    fleet: Fleet,
    checkpoint: Checkpoint,
    restored: RestoredObjects,
  ): RestoreStep | undefined {
    const { revision, lastGoodRevision, rollout } = checkpoint.status;
    const { namespace } = fleet.metadata;
    const isMissing = (name: string): boolean => !this.#hub.secrets.get({ namespace, name });
    const records = [...revisionsIn(checkpoint)].map((id) => recordNameOf(fleet, id));
    const missing = [...records, ...Object.keys(checkpoint.clusters)].filter(isMissing).sort();
    const secrets = `the Secrets ${listNames(missing)}`;
    // With clusters missing a rollout would skip waves, and with a revision missing lose its history.
    const isRolling = revision !== lastGoodRevision && rollout?.rejection === undefined;
    const isNeeded = isRolling || (revision !== lastGoodRevision && records.some(isMissing));
    const token = digestOfJson([fleet.metadata.uid, missing]).slice(-12);
    if (missing.length > 0 && isNeeded && !isAllowed(fleet, token)) {
      const message = `the Fleet was restored without ${secrets}; restore them, or to go on without them annotate the Fleet ${allowAnnotation}=${token}`;
      const summary = { state: "Warning", reason: "Restoring", message, stalled: true } as const;
      return { wait: { until: Infinity, summary } };
    }
    if (missing.length > 0 && !isNeeded) return this.#wait(quiet.withoutCheckpoint, secrets);
    const back = new Set(restored.manifests.map(clusterOf));
    const isWhole = Object.entries(checkpoint.clusters).every(([it, id]) => !id || back.has(it));
    return isWhole ? undefined : this.#wait(quiet.withoutManifests, "its Manifests");
  }

  /**
   * Reads a rollout from the revisions and Manifests, for a backup that has no checkpoint. The last
   * cluster is the last to leave the good revision, and a stored revision that no
   * cluster runs was rolled back.
   */
  async #infer(
    fleet: Fleet,
    { clusters, stored, manifests }: RestoredObjects,
    signal: AbortSignal,
  ): Promise<Checkpoint | undefined> {
    const { targetNamespace } = fleet.spec.template;
    const revisions: PinnedRevision[] = [];
    for (const id of new Set(stored.flatMap((secret) => revisionOf(secret) ?? []))) {
      const found = await readPinnedRevision(this.#hub, fleet, id, signal);
      if (found && found.template.targetNamespace === targetNamespace) revisions.push(found);
    }
    if (revisions.length === 0) return undefined;
    const { fingerprint } = await pinSource(this.#hub, fleet, signal);
    const held = new Map(Object.entries(revisionsHeldBy(manifests)));
    const ids = new Set(held.values());
    const matching = revisions
      .filter((it) => it.fingerprint === fingerprint)
      .sort((a, b) => b.number - a.number);
    const newest = matching.find(({ id }) => ids.has(id)) ?? matching[0];
    const last = held.get(selectClusters(fleet.spec.clusters, clusters).at(-1)?.name ?? "");
    const lastGood = revisions.find((it) => it.id === last && it !== newest);
    const wasRejected = fleet.spec.rollout.rollback && newest && lastGood && !ids.has(newest.id);
    const revision = (newest ?? lastGood)?.id;
    if (!revision) return undefined;
    return {
      targetNamespace,
      status: {
        revision,
        lastGoodRevision: lastGood?.id,
        rollout: { rejection: wasRejected ? "it was rolled back before a restore" : undefined },
      },
      digests: Object.fromEntries(revisions.map(({ id, digest }) => [id, digest])),
      clusters: Object.fromEntries(held),
    };
  }
}
