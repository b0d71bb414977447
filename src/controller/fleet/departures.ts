import { hash } from "node:crypto";
import { hasLabels } from "../../apply/owner.js";
import { parseDuration } from "../../objects/duration.js";
import { listOf } from "../../objects/phrases.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import { rememberedCluster } from "../reconciler/cluster-identity.js";
import type { DeparturesStatus, Fleet } from "./fleet-schema.js";
import { clusterOf, healthOfManifest, restraintsOf, selectorMarkOf } from "./members.js";
import { mostNamed } from "./selection.js";

export const allowAnnotation = "keelson.dev/allow-departures";

const defaultDelay = "1m";
/** For how long a departure is counted together with later ones. */
const countedFor = 24 * 3600_000;
const mostVacated = 100;

/** Why a Fleet rolls nothing out for now. */
export interface DepartureHold {
  reason: string;
  message: string;
}

export interface Membership {
  /** The selected clusters, each with its Manifest if it has one. */
  selected: ReadonlyMap<string, Manifest | undefined>;
  /** How many more are selected, and left out because the name of their Manifest is taken. */
  taken: number;
  /** The Manifests of clusters that are no longer selected. */
  leaving: readonly Manifest[];
}

export interface Departures {
  hold?: DepartureHold;
  /** To be deleted now, and their sets too if the Fleet says so. */
  due: Manifest[];
  /** To be deleted now without their sets, as another selected Secret names the same cluster. */
  renamed: Manifest[];
  waiting: Manifest[];
  /** When the delay ends, if it has not. */
  dueAt?: number;
  /** Must be stored before a Manifest is deleted. */
  status?: DeparturesStatus;
}

/** Decides which of the clusters that are no longer selected may leave now. */
export function planDepartures(fleet: Fleet, membership: Membership, now: number): Departures {
  const { selected, taken, leaving } = membership;
  const before = fleet.status?.rollout?.departures ?? {};
  const staying = [...selected.values()].filter((it) => it !== undefined);
  const stayingUids = new Set(staying.flatMap((it) => rememberedCluster(it) ?? []));
  const isRenamed = (manifest: Manifest): boolean =>
    stayingUids.has(rememberedCluster(manifest) ?? "");
  const departing = leaving.filter((it) => !isRenamed(it));

  // A token lapses when the first of its Manifests goes, so the status keeps what it allowed.
  const allowedBefore = new Set(before.allowed);
  const asking = departing.filter((it) => !allowedBefore.has(clusterOf(it)));
  const accepted = asking.length > 0 && isAllowed(fleet, tokenOf(asking));
  const unasked = new Set(accepted ? [] : asking);
  const allowed = departing.filter((it) => !unasked.has(it));
  const counts = ({ cluster, at }: { cluster: string; at: string }): boolean =>
    !selected.has(cluster) && now < Date.parse(at) + countedFor;
  const recent = accepted ? [] : (before.recent ?? []).filter(counts);
  const hold =
    unasked.size > 0 || allowed.length === 0
      ? holdOf(fleet, selected.size + taken, staying.length, [...unasked], recent)
      : undefined;

  // The delay starts over whenever another cluster leaves or returns.
  const at = new Date(now).toISOString();
  const token = deletesSets(fleet) && unasked.size > 0 ? tokenOf([...unasked]) : undefined;
  const since = token && ((token === before.token && before.since) || at);
  const delay = parseDuration(fleet.spec.departureDelay ?? defaultDelay);
  const dueAt = since ? Date.parse(since) + delay : now;
  const unsure = deletesSets(fleet) && hasUnknownCluster(fleet, membership);
  const mayGo = !hold && !fleet.spec.suspend;
  const isDue = (manifest: Manifest): boolean =>
    mayGo && (dueAt <= now || !unasked.has(manifest)) && !(unsure && rememberedCluster(manifest));
  const due = departing.filter(isDue);
  const renamed = mayGo ? leaving.filter(isRenamed) : [];

  const counted = token ? due.filter((it) => unasked.has(it)) : [];
  const vacating = [...due, ...renamed].flatMap((manifest) => {
    const uid = rememberedCluster(manifest);
    return uid ? { cluster: clusterOf(manifest), uid, at } : [];
  });
  const status = {
    token,
    since,
    allowed: unlessEmpty(allowed.map(clusterOf).sort()),
    recent: appended(
      recent,
      counted.map((it) => ({ cluster: clusterOf(it), at })),
    ),
    vacated: appended((before.vacated ?? []).filter(counts), vacating)?.slice(-mostVacated),
  };
  return {
    hold,
    due,
    renamed,
    waiting: departing.filter((it) => !isDue(it)),
    dueAt: dueAt > now ? dueAt : undefined,
    status: Object.values(status).some(Boolean) ? status : undefined,
  };
}

/** Whether a Manifest has yet to take over the set that the Fleet left under another Secret's name. */
export function succeedsAnother(manifest: Manifest, { vacated }: DeparturesStatus = {}): boolean {
  const uid = rememberedCluster(manifest);
  return !manifest.status?.revision && (vacated?.some((it) => it.uid === uid) ?? false);
}

export function isAllowed({ metadata }: Fleet, token: string): boolean {
  return metadata.annotations?.[allowAnnotation] === token;
}

/**
 * Holds a Fleet whose departures may be a mistake: no cluster is left, too many would lose the set,
 * or one would lose it because the selector changed.
 */
function holdOf(
  fleet: Fleet,
  selected: number,
  staying: number,
  leaving: readonly Manifest[],
  recent: readonly { cluster: string }[],
): DepartureHold | undefined {
  const noMatch = "spec.clusters matches no Secret labelled keelson.dev/cluster in this namespace";
  if (leaving.length === 0) {
    return selected === 0 ? { reason: "NoClusters", message: noMatch } : undefined;
  }
  const wayOut = `nothing is changed until that is corrected, or the Fleet is annotated ${allowAnnotation}=${tokenOf(leaving)}`;
  if (selected === 0) return { reason: "NoClusters", message: `${noMatch}; ${wayOut}` };
  if (!deletesSets(fleet)) return undefined;
  const clusters = leaving.map(clusterOf).sort();
  const count = new Set([...clusters, ...recent.map(({ cluster }) => cluster)]).size;
  if (staying === 0 || (count > 1 && count * 10 > count + staying)) {
    const earlier = count - clusters.length;
    const share = `${count} of ${count + staying} clusters no longer match spec.clusters`;
    const counting = earlier > 0 ? `, counting ${earlier} that left in the last day` : "";
    const message = `${share}${counting}, and ${listOf(clusters, mostNamed)} would lose the set; check their Secrets' labels: ${wayOut}`;
    return { reason: "TooManyDepartures", message };
  }
  // A cluster that this very selector once matched can only have left by a change to its Secret.
  const mark = selectorMarkOf(fleet);
  if (leaving.every((manifest) => hasLabels(manifest, mark))) return undefined;
  const message = `spec.clusters has changed, and ${listOf(clusters, mostNamed)} would lose the set; ${wayOut}`;
  return { reason: "SelectorChanged", message };
}

/** Whether a cluster is about to be reached for the first time. It may be a leaving one, renamed. */
function hasUnknownCluster({ status }: Fleet, { selected }: Membership): boolean {
  return [...selected.values()].some((manifest) =>
    manifest
      ? !rememberedCluster(manifest) && healthOfManifest(manifest) === "progressing"
      : status?.lastGoodRevision !== undefined,
  );
}

function deletesSets(fleet: Fleet): boolean {
  return restraintsOf(fleet).deletion !== "Orphan";
}

/** A token names the very Manifests, so it cannot allow a later mistake. */
function tokenOf(manifests: readonly Manifest[]): string {
  const uids = manifests.map(({ metadata }) => metadata.uid).sort();
  return hash("sha256", uids.join()).slice(0, 12);
}

/** Adds the entries of clusters that have none yet. */
function appended<T extends { cluster: string }>(list: T[], more: T[]): T[] | undefined {
  const known = new Set(list.map(({ cluster }) => cluster));
  return unlessEmpty([...list, ...more.filter(({ cluster }) => !known.has(cluster))]);
}

function unlessEmpty<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined;
}
