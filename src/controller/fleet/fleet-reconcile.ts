import pLimit from "p-limit";
import { conditionOf } from "../../health/conditions.js";
import { hasCode, messageOf, throwIfAborted } from "../../objects/errors.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import type { Requeue } from "../../runtime/work-queue.js";
import type { Hub } from "../hub.js";
import { manifestKind, type Manifest } from "../manifest/manifest-schema.js";
import type { Verdict } from "../reconciler/status.js";
import type { Fleet } from "./fleet-schema.js";
import { countsOf, progressFields, progressOf, verdictFields, verdictOn } from "./fleet-status.js";
import { FleetWrites, isRace, requestsAtOnce, runAll } from "./fleet-writes.js";
import type { GroupedCache } from "./grouped-cache.js";
import { belongsTo, familyOf, fleetLabel, revisionOf } from "./members.js";
import type { Revisions, RevisionStore } from "./revisions.js";
import { clusterLabel } from "./selection.js";
import { planMembers, surveyFleet, type MemberPlan, type Survey } from "./survey.js";

export interface FleetCaches {
  /** Cluster Secrets, by namespace. */
  clusters: GroupedCache<KubeObject>;
  /** By {@link familyOf} their Fleet. */
  manifests: GroupedCache<Manifest>;
  /** The Secrets and the ConfigMaps of revisions, likewise. */
  copies: GroupedCache<KubeObject>[];
}

const retryAfter = 15_000;

const suspended: Verdict = {
  state: "Processing",
  reason: "Suspended",
  message: "spec.suspend is set, so nothing is rolled out",
};

/** One pass over a Fleet that was just read from the server. */
export class FleetReconcile {
  readonly #hub: Hub;
  readonly #caches: FleetCaches;
  readonly #fleet: Fleet;
  readonly #signal: AbortSignal;
  readonly #write: FleetWrites;

  constructor(hub: Hub, caches: FleetCaches, fleet: Fleet, signal: AbortSignal) {
    this.#hub = hub;
    this.#caches = caches;
    this.#fleet = fleet;
    this.#signal = signal;
    this.#write = new FleetWrites(hub, fleet, signal);
  }

  async advance(store: RevisionStore): Promise<Requeue | undefined> {
    try {
      const wakeAt = await this.#advance(store);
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

  /** Every cluster departs. Undefined once nothing of the Fleet is left. */
  async dissolve(): Promise<Requeue | undefined> {
    const { finalizers } = this.#fleet.metadata;
    // `kubectl delete --cascade=orphan` asks that the Manifests stay.
    if (finalizers?.includes("orphan")) return undefined;
    const cached = this.#caches.manifests.list(familyOf(this.#fleet));
    const manifests = cached.length > 0 ? cached : await this.#owned<Manifest>(manifestKind);
    if (manifests.length > 0) {
      const message = "waiting for the Fleet's Manifests to be deleted";
      await this.#report({ state: "Deleting", reason: "Progressing", message });
      await runAll(manifests.map((manifest) => () => this.#write.dismiss(manifest)));
      return { requeueAfter: retryAfter };
    }
    const copies = [...(await this.#owned("Secret")), ...(await this.#owned("ConfigMap"))];
    await runAll(copies.map((copy) => () => this.#write.remove(copy)));
    return undefined;
  }

  /** Returns when to look again. */
  async #advance(store: RevisionStore): Promise<number> {
    const fleet = this.#fleet;
    const { suspend } = fleet.spec;
    const revisions = await store[suspend ? "stored" : "current"](fleet, this.#signal);
    const { problem, checkAt = Infinity } = revisions;
    const { survey, plan } = await this.#confirmedPlan(revisions).catch(async (error: unknown) => {
      await this.#restrain();
      throw error;
    });
    const counts = countsOf(survey, plan?.states);
    const unpinned: Verdict = {
      state: "Error",
      reason: "SourceUnavailable",
      message: "",
      ...problem,
    };
    if (suspend || survey.hold || !plan) {
      await this.#restrain();
      const held = survey.hold && ({ state: "Warning", ...survey.hold, stalled: true } as const);
      const verdict = verdictFields(fleet, suspend ? suspended : (held ?? unpinned));
      await this.#write.status({ ...counts, ...verdict, rollout: { soakingSince: undefined } });
      return checkAt;
    }

    const progress = progressFields(fleet, revisions, survey, plan);
    const verdict = problem
      ? unpinned
      : verdictOn(fleet, survey, plan, progress.rollout?.rejection);
    const status = { ...counts, ...progress, ...verdictFields(fleet, verdict) };
    if (this.#movesOn(revisions, plan)) await this.#write.status(status);
    else if (plan.writes.length + survey.leaving.length > 0) await this.#write.confirm();
    await runAll([
      ...plan.writes.map((write) => () => this.#write.manifest(write)),
      ...plan.unmarked.map((manifest) => () => this.#write.mark(manifest)),
      ...survey.deleting.map((manifest) => () => this.#write.restrain(manifest)),
      () => this.#write.dismissAll(survey.leaving),
    ]);
    await this.#write.status(status);
    await this.#collect();
    return Math.min(checkAt, plan.decision.wakeAt ?? Infinity);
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
      ? await this.#owned<Manifest>(manifestKind)
      : this.#caches.manifests.list(familyOf(fleet));
    await runAll(manifests.map((manifest) => () => this.#write.restrain(manifest)));
  }

  /** The caches may suggest a step that matters, but only the server's own word decides it. */
  async #confirmedPlan(revisions: Revisions): Promise<{ survey: Survey; plan?: MemberPlan }> {
    const { client } = this.#hub.cluster;
    const { namespace } = this.#fleet.metadata;
    const cached = this.#plan(revisions, this.#caches.clusters.list(namespace));
    const { survey, plan } = cached;
    if (!plan || this.#fleet.spec.suspend || survey.hold) return cached;
    const starts = plan.writes.some(({ revision }) => revision !== revisions.lastGood?.id);
    const advances = starts || this.#movesOn(revisions, plan);
    // Every write marks its cluster as selected, which a stale label on its Secret must not cause.
    const edits = plan.writes.length + plan.unmarked.length + survey.leaving.length;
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
    { newest, lastGood }: Revisions,
    secrets: readonly ObjectHead[],
    live = new Map<string, Manifest | undefined>(),
  ): { survey: Survey; plan?: MemberPlan } {
    const fleet = this.#fleet;
    const { namespace } = fleet.metadata;
    const owned = this.#caches.manifests.list(familyOf(fleet));
    const survey = surveyFleet(fleet, secrets, owned, (name) =>
      live.has(name) ? live.get(name) : this.#hub.manifests.get({ namespace, name }),
    );
    if (!newest) return { survey };
    const templates = new Map([newest, lastGood ?? newest].map((it) => [it.id, it.template]));
    const progress = progressOf(fleet, newest.id, lastGood?.id);
    return { survey, plan: planMembers(fleet, survey.members, progress, templates, Date.now()) };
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

  /** Deletes what is stored for revisions that neither the status nor a Manifest names. */
  async #collect(): Promise<void> {
    const { status } = this.#write.fleet;
    const family = familyOf(this.#fleet);
    const unusedBy = (manifests: readonly ObjectHead[]): KubeObject[] => {
      const used = new Set([
        status?.revision,
        status?.lastGoodRevision,
        ...manifests.map(revisionOf),
      ]);
      const copies = this.#caches.copies.flatMap((cache) => cache.list(family));
      return copies.filter((copy) => !used.has(revisionOf(copy)));
    };
    if (unusedBy(this.#caches.manifests.list(family)).length === 0) return;
    const unused = unusedBy(await this.#owned(manifestKind, true));
    await runAll(unused.map((copy) => () => this.#write.remove(copy)));
  }

  /** What the Fleet has made of a kind, read from the server. */
  async #owned<T extends ObjectHead>(
    kind: typeof manifestKind | "Secret" | "ConfigMap",
    metadataOnly = kind !== manifestKind,
  ): Promise<T[]> {
    const { namespace, name } = this.#fleet.metadata;
    const labelSelector = `${fleetLabel}=${name}`;
    const options = { namespace, labelSelector, metadataOnly, signal: this.#signal };
    const items: ObjectHead[] = (await this.#hub.cluster.client.list(kind, options)).items;
    return items.filter((item) => belongsTo(this.#fleet, item)) as T[];
  }

  #report(verdict: Verdict): Promise<void> {
    return this.#write.status(verdictFields(this.#write.fleet, verdict));
  }
}
