import pLimit from "p-limit";
import { conditionOf } from "../../health/conditions.js";
import { hasCode, messageOf, throwIfAborted } from "../../objects/errors.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import { keyOf } from "../../runtime/key.js";
import type { Requeue } from "../../runtime/work-queue.js";
import type { Hub } from "../hub.js";
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import type { Verdict } from "../reconciler/status.js";
import { adoptable } from "./adoption.js";
import {
  isCheckpoint,
  revisionsIn,
  withClusterUids,
  type Checkpoint,
  type CheckpointStore,
} from "./checkpoint.js";
import { goesWithAnother } from "./fleet-deletion.js";
import type { Fleet } from "./fleet-schema.js";
import {
  countsOf,
  progressFields,
  progressOf,
  verdictFields,
  verdictOn,
  withDepartures,
} from "./fleet-status.js";
import { FleetWrites, isRace, requestsAtOnce, runAll } from "./fleet-writes.js";
import type { GroupedCache } from "./grouped-cache.js";
import { clusterOf, healthOfManifest } from "./members.js";
import { belongsTo, familyOf, fleetLabel, isStored, namesFleet, revisionOf } from "./ownership.js";
import { hasOwnStatus, type Restore } from "./restore.js";
import type { Revisions, RevisionStore } from "./revisions.js";
import { clusterLabel } from "./selection.js";
import { planMembers, surveyFleet, type MemberPlan, type Survey } from "./survey.js";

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

/** What the controller keeps of one Fleet between reconciles. */
export interface FleetStores {
  revisions: RevisionStore;
  checkpoints: CheckpointStore;
  restore: Restore;
}

/** The revisions in use, and the one that each cluster was last given. */
interface History extends Revisions {
  given: ReadonlyMap<string, string>;
}

const retryAfter = 15_000;
const untilCached = 250;

const suspended: Verdict = {
  state: "Processing",
  reason: "Suspended",
  message: "spec.suspend is set, so nothing is rolled out",
};

/** One pass over a Fleet that was just read from the server. */
export class FleetReconcile {
  readonly #hub: Hub;
  readonly #caches: FleetCaches;
  readonly #signal: AbortSignal;
  readonly #write: FleetWrites;
  /** Read once, so that no cluster is rolled out to that the check for a restore has not seen. */
  readonly #clusters: readonly KubeObject[];

  constructor(hub: Hub, caches: FleetCaches, fleet: Fleet, signal: AbortSignal) {
    this.#hub = hub;
    this.#caches = caches;
    this.#signal = signal;
    this.#clusters = caches.clusters.list(fleet.metadata.namespace);
    this.#write = new FleetWrites(hub, fleet, signal);
  }

  get #fleet(): Fleet {
    return this.#write.fleet;
  }

  async advance(stores: FleetStores): Promise<Requeue | undefined> {
    try {
      const wakeAt =
        (await this.#adopt()) ?? (await this.#restore(stores)) ?? (await this.#advance(stores));
      return wakeAt < Infinity ? { requeueAfter: Math.max(wakeAt - Date.now(), 1) } : undefined;
    } catch (error) {
      throwIfAborted(this.#signal);
      if (isRace(error)) throw error;
      const stalled = hasCode(error, "InvalidInput");
      const reason = stalled ? "InvalidInput" : "Retrying";
      await this.#report({ state: "Error", reason, message: messageOf(error), stalled });
      return stalled ? undefined : { requeueAfter: retryAfter };
    }
  }

  /**
   * Every cluster departs, unless the Manifests are to be `orphaned`, or it was not the Fleet that
   * someone deleted. They then go on, with all that a later Fleet of this name needs. Undefined
   * once the Fleet may go.
   */
  async dissolve(orphaned: boolean): Promise<Requeue | undefined> {
    const fleet = this.#fleet;
    const cached = this.#caches.manifests.list(familyOf(fleet));
    if (orphaned) return undefined;
    if (await goesWithAnother(this.#hub, fleet, this.#signal)) {
      await this.#setCollectable(cached, false);
      return undefined;
    }
    const labelled = cached.length > 0 ? cached : await this.#labelled<Manifest>(manifestKind);
    const manifests = labelled.filter((manifest) => belongsTo(fleet, manifest));
    if (manifests.length > 0) {
      const message = "waiting for the Fleet's Manifests to be deleted";
      await this.#report({ state: "Deleting", reason: "Progressing", message });
      const keepSet = fleet.spec.suspend;
      await runAll(manifests.map((manifest) => () => this.#write.dismiss(manifest, { keepSet })));
      return { requeueAfter: retryAfter };
    }
    // Manifests that the garbage collector has orphaned still read their revisions' sources.
    if (labelled.some((it) => revisionOf(it) && !it.metadata.deletionTimestamp)) return undefined;
    const stored = [...(await this.#labelled("Secret")), ...(await this.#labelled("ConfigMap"))];
    await runAll(stored.filter(isStored).map((object) => () => this.#write.remove(object)));
    return undefined;
  }

  /** Takes back restored Manifests. If there were any, returns when the cache should show that. */
  async #adopt(): Promise<number | undefined> {
    const fleet = this.#fleet;
    const labelled = this.#caches.labelled.list(keyOf(fleet));
    const manifests = await adoptable(this.#hub, fleet, labelled, this.#signal);
    await runAll(manifests.map((it) => () => this.#write.own(it, !fleet.spec.suspend)));
    return manifests.length > 0 ? Date.now() + untilCached : undefined;
  }

  /** Gives a restored Fleet its status back. If that must wait, returns until when. */
  async #restore({ restore, checkpoints, revisions }: FleetStores): Promise<number | undefined> {
    const fleet = this.#fleet;
    const stored = this.#stored().filter(({ kind }) => kind === "Secret");
    if (hasOwnStatus(fleet, stored)) return undefined;
    const manifests = this.#caches.manifests.list(familyOf(fleet));
    const relatives = { clusters: this.#clusters, stored, manifests };
    const { wait, resumeFrom } = await restore.next(fleet, relatives, this.#signal);
    if (wait) {
      await this.#restrain();
      await this.#report(wait.verdict);
      return wait.until;
    }
    if (resumeFrom) {
      const { revision, lastGoodRevision, rollout = {} } = resumeFrom.status;
      const { rejection, openedWave, soakingSince, departures } = rollout;
      const progress = { rejection, openedWave, soakingSince, departures };
      const status = {
        revision,
        lastGoodRevision,
        rollout: { ...progress, fleetUID: fleet.metadata.uid },
      };
      // This makes missing copies of sources again, before any Manifest is asked to look for one.
      await revisions.stored({ ...fleet, status }, resumeFrom, this.#signal);
      const failed = manifests.filter((manifest) => healthOfManifest(manifest) === "failed");
      await runAll(failed.map((manifest) => () => this.#write.recheck(manifest)));
      await checkpoints.save(fleet, resumeFrom, this.#signal);
      await this.#write.status(status);
    }
    const inherited = stored.filter((secret) => isCheckpoint(secret) && !belongsTo(fleet, secret));
    await runAll(inherited.map((secret) => () => this.#write.remove(secret)));
    // The Fleet must not move on while the cache still offers it the checkpoint that it came from.
    return inherited.length > 0 ? Date.now() + untilCached : undefined;
  }

  /** Returns when to look again. */
  async #advance(stores: FleetStores): Promise<number> {
    const fleet = this.#fleet;
    const { suspend } = fleet.spec;
    const { checkpoint } = fleet.status?.revision
      ? await stores.checkpoints.read(fleet, this.#signal)
      : {};
    const given = Object.entries(checkpoint?.clusters ?? {});
    const revisions: History = {
      ...(await stores.revisions[suspend ? "stored" : "current"](fleet, checkpoint, this.#signal)),
      given: new Map(given.flatMap(([cluster, id]) => (id ? [[cluster, id]] : []))),
    };
    const { problem, checkAt = Infinity } = revisions;
    const { survey, plan } = await this.#confirmedPlan(revisions).catch(async (error: unknown) => {
      await this.#restrain();
      throw error;
    });
    const { departures } = survey;
    const save = (clusters: Checkpoint["clusters"]): Promise<void> =>
      this.#save(stores.checkpoints, revisions, { digests: {}, ...checkpoint, clusters });
    const counts = countsOf(survey, plan?.states);
    const unpinned: Verdict = {
      state: "Error",
      reason: "SourceUnavailable",
      message: "",
      ...problem,
    };
    if (suspend || departures.hold || !plan) {
      await this.#restrain();
      const { hold, status } = departures;
      const held = hold && ({ state: "Warning", ...hold, stalled: true } as const);
      const verdict = verdictFields(fleet, suspend ? suspended : (held ?? unpinned));
      const rollout = { fleetUID: fleet.metadata.uid, soakingSince: undefined, departures: status };
      await this.#write.status({ ...counts, ...verdict, rollout });
      await save({
        ...checkpoint?.clusters,
        ...heldBy(this.#caches.manifests.list(familyOf(fleet))),
      });
      await this.#settleOwners();
      return checkAt;
    }

    const progress = progressFields(fleet, revisions, survey, plan);
    const verdict = problem
      ? unpinned
      : verdictOn(fleet, survey, plan, progress.rollout?.rejection);
    const reported = verdictFields(fleet, withDepartures(verdict, departures));
    const status = { ...counts, ...progress, ...reported };
    const targets = survey.members.map(
      ({ cluster }, at) => [cluster.name, plan.decision.targets[at] ?? null] as const,
    );
    const clusters = { ...heldBy(departures.waiting), ...Object.fromEntries(targets) };
    const dismissals = departures.due.length + departures.renamed.length;
    const storesFirst = this.#movesOn(revisions, plan) || dismissals > 0;
    if (storesFirst) await this.#write.status(status);
    if (this.#fleet === fleet && plan.writes.length + dismissals > 0) await this.#write.confirm();
    if (storesFirst || plan.writes.length > 0) await save(clusters);
    await runAll([
      ...plan.writes.map((write) => () => this.#write.manifest(write, checkpoint?.clusterUids)),
      ...plan.unmarked.map((manifest) => () => this.#write.mark(manifest)),
      ...[...survey.deleting, ...departures.waiting].map((it) => () => this.#write.restrain(it)),
      ...departures.due.map((manifest) => () => this.#write.dismiss(manifest)),
      ...departures.renamed.map((it) => () => this.#write.dismiss(it, { keepSet: true })),
    ]);
    await this.#write.status(status);
    await save(clusters);
    await this.#settleOwners();
    await this.#collect(Object.values(clusters));
    return Math.min(checkAt, plan.decision.wakeAt ?? Infinity, departures.dueAt ?? Infinity);
  }

  /** Copies the stored status into the checkpoint, with the revision that each cluster is given. */
  async #save(
    checkpoints: CheckpointStore,
    { all }: Revisions,
    {
      clusters,
      digests: before,
      clusterUids,
    }: Pick<Checkpoint, "clusters" | "digests" | "clusterUids">,
  ): Promise<void> {
    const { status = {}, spec } = this.#fleet;
    if (!status.revision) return;
    const digests = [...revisionsIn({ status, clusters })].sort().flatMap((id) => {
      const digest = all.find((it) => it.id === id)?.digest ?? before[id];
      return digest ? [[id, digest] as const] : [];
    });
    const checkpoint = {
      targetNamespace: spec.template.targetNamespace,
      status,
      digests: Object.fromEntries(digests),
      clusterUids: withClusterUids(clusterUids, this.#caches.manifests.list(familyOf(this.#fleet))),
      clusters: Object.fromEntries(Object.entries(clusters).sort(([a], [b]) => (a < b ? -1 : 1))),
    };
    await checkpoints.save(this.#fleet, checkpoint, this.#signal);
    await this.#write.nameCheckpoint();
  }

  /**
   * Keeps the garbage collector from what the Fleet has stored, and from a suspended Fleet's
   * Manifests, which a deletion in the foreground would take along with their sets.
   */
  async #settleOwners(): Promise<void> {
    const fleet = this.#fleet;
    await this.#setCollectable(this.#stored(), false);
    await this.#setCollectable(this.#caches.manifests.list(familyOf(fleet)), !fleet.spec.suspend);
  }

  #setCollectable(objects: readonly ObjectHead[], collectable: boolean): Promise<void> {
    const wrong = objects.filter(
      ({ metadata: { deletionTimestamp, ownerReferences = [] } }) =>
        !deletionTimestamp && ownerReferences.some(namesFleet) !== collectable,
    );
    return runAll(wrong.map((object) => () => this.#write.own(object, collectable)));
  }

  /**
   * Passes on what the Fleet forbids, when no rollout will. A suspended Fleet does so once for each
   * spec, and then allows edits.
   */
  async #restrain(): Promise<void> {
    const fleet = this.#fleet;
    const { reason, observedGeneration } = conditionOf(fleet, "Ready") ?? {};
    if (reason === suspended.reason && observedGeneration === fleet.metadata.generation) return;
    const manifests = fleet.spec.suspend
      ? (await this.#labelled<Manifest>(manifestKind)).filter((it) => belongsTo(fleet, it))
      : this.#caches.manifests.list(familyOf(fleet));
    await runAll(manifests.map((manifest) => () => this.#write.restrain(manifest)));
  }

  /** The caches may suggest a step that matters, but only the server's own word decides it. */
  async #confirmedPlan(revisions: History): Promise<{ survey: Survey; plan?: MemberPlan }> {
    const { client } = this.#hub.cluster;
    const { namespace } = this.#fleet.metadata;
    const cached = this.#plan(revisions, this.#clusters);
    const { survey, plan } = cached;
    if (!plan || this.#fleet.spec.suspend || survey.departures.hold) return cached;
    const starts = plan.writes.some(({ revision }) => revision !== revisions.lastGood?.id);
    const advances = starts || this.#movesOn(revisions, plan);
    // Every write marks its cluster as selected, which a stale label on its Secret must not cause.
    const { due, renamed } = survey.departures;
    const edits = plan.writes.length + plan.unmarked.length + due.length + renamed.length;
    if (!advances && edits === 0) return cached;

    const options = { namespace, signal: this.#signal };
    const witnesses = survey.members.filter(
      (_, at) => advances && (plan.states[at] === "ready" || plan.states[at] === "failed"),
    );
    const live = await pLimit(requestsAtOnce).map(witnesses, async ({ name }) => {
      const found: ObjectHead | undefined = await client.find(manifestKind, { ...options, name });
      return [name, found as Manifest | undefined] as const;
    });
    const selection = { ...options, labelSelector: clusterLabel, metadataOnly: true };
    return this.#plan(revisions, (await client.list("Secret", selection)).items, new Map(live));
  }

  #plan(
    { newest, lastGood, all, given }: History,
    secrets: readonly ObjectHead[],
    live = new Map<string, Manifest | undefined>(),
  ): { survey: Survey; plan?: MemberPlan } {
    const fleet = this.#fleet;
    const { namespace } = fleet.metadata;
    const owned = this.#caches.manifests.list(familyOf(fleet));
    const named = (name: string): Manifest | undefined =>
      live.has(name) ? live.get(name) : this.#hub.manifests.get({ namespace, name });
    const now = Date.now();
    const survey = surveyFleet(fleet, secrets, owned, named, now);
    if (!newest) return { survey };
    const templates = new Map(all.map((it) => [it.id, it.template]));
    const progress = progressOf(fleet, newest.id, lastGood?.id);
    return { survey, plan: planMembers(fleet, survey, progress, templates, given, now) };
  }

  /** Whether the plan changes what must be stored before any Manifest is written. */
  #movesOn({ newest }: Revisions, { decision: { progress } }: MemberPlan): boolean {
    const { lastGoodRevision, rollout = {} } = this.#fleet.status ?? {};
    const { revisionUID, openedWave, rejection } = rollout;
    return (
      newest?.uid !== revisionUID ||
      progress.lastGood !== lastGoodRevision ||
      progress.openedWave !== openedWave ||
      progress.rejected !== (rejection !== undefined)
    );
  }

  /** Deletes what is stored for revisions that neither the status nor a cluster has. */
  async #collect(given: readonly (string | null)[]): Promise<void> {
    const fleet = this.#fleet;
    const { revision, lastGoodRevision } = fleet.status ?? {};
    const unusedBy = (manifests: readonly ObjectHead[]): KubeObject[] => {
      const used = new Set([revision, lastGoodRevision, ...given, ...manifests.map(revisionOf)]);
      // Until the Fleet has a good revision, what it inherits may belong to a checkpoint yet to come.
      return this.#stored().filter((object) =>
        belongsTo(fleet, object)
          ? !isCheckpoint(object) && !used.has(revisionOf(object))
          : lastGoodRevision && (isCheckpoint(object) || !used.has(revisionOf(object))),
      );
    };
    if (unusedBy(this.#caches.labelled.list(keyOf(fleet))).length === 0) return;
    const unused = unusedBy(await this.#labelled(manifestKind, true));
    await runAll(unused.map((object) => () => this.#write.remove(object)));
  }

  #stored(): KubeObject[] {
    return this.#caches.stored.flatMap((cache) => cache.list(keyOf(this.#fleet)));
  }

  /** What bears the Fleet's label, read from the server. */
  async #labelled<T extends ObjectHead>(
    kind: typeof manifestKind | "Secret" | "ConfigMap",
    metadataOnly = kind !== manifestKind,
  ): Promise<T[]> {
    const { namespace, name } = this.#fleet.metadata;
    const labelSelector = `${fleetLabel}=${name}`;
    const options = { namespace, labelSelector, metadataOnly, signal: this.#signal };
    const items: ObjectHead[] = (await this.#hub.cluster.client.list(kind, options)).items;
    return items as T[];
  }

  #report(verdict: Verdict): Promise<void> {
    return this.#write.status(verdictFields(this.#fleet, verdict));
  }
}

function heldBy(manifests: readonly Manifest[]): Checkpoint["clusters"] {
  return Object.fromEntries(manifests.map((it) => [clusterOf(it), revisionOf(it) ?? null]));
}
