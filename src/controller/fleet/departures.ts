// Decides when to delete the Manifests of clusters that left a Fleet's selector, and holds the
// rollout while such departures look like a mistake.
import { hash } from "node:crypto";
import { hasLabels } from "../../apply/owner.js";
import { parseDuration } from "../../objects/duration.js";
import { clusterLabel } from "../../objects/kinds.js";
import { listOf } from "../../objects/phrases.js";
import type { Manifest } from "../manifest/manifest-schema.js";
import { annotatedClusterUid } from "../reconciler/cluster-identity.js";
import { defaultDepartureDelay, isSuspended, type Fleet } from "./fleet-schema.js";
import type { DeparturesStatus } from "./fleet-status-schema.js";
import { clusterOf, healthOfManifest, safeguardsOf, selectorLabelOf } from "./manifests.js";
import { mostNamed } from "./selection.js";

export const allowAnnotation = "keelson.dev/allow-departures";

/** For how long a departure is counted together with later ones. */
const countedFor = 24 * 3600_000;
const maxRememberedDepartures = 100;

interface ClusterSelection {
  selected: ReadonlyMap<string, Manifest | undefined>;
  /** How many more are selected, but skipped because their Manifest's name is taken. */
  taken: number;
  leaving: readonly Manifest[];
}

export interface Departures {
  /** Why the Fleet must roll nothing out. */
  hold?: { reason: string; message: string };
  /** To delete now, with their sets if the Fleet's policy is Delete. */
  due: Manifest[];
  /** To delete now without their sets, as another selected Secret leads to the same cluster. */
  renamed: Manifest[];
  waiting: Manifest[];
  /** When the delay ends, if it has not. */
  dueAt?: number;
  /** Must be stored before a Manifest is deleted. */
  status?: DeparturesStatus;
}

export function planDepartures(fleet: Fleet, selection: ClusterSelection, now: number): Departures {
  const { selected, taken, leaving } = selection;
  const before = fleet.status?.rollout?.departures ?? {};
  const staying = [...selected.values()].filter((it) => it !== undefined);
  const stayingUids = new Set(staying.flatMap((it) => annotatedClusterUid(it) ?? []));
  const isRenamed = (manifest: Manifest): boolean =>
    stayingUids.has(annotatedClusterUid(manifest) ?? "");
  const departing = leaving.filter((it) => !isRenamed(it));

  // The annotation's value hashes the Manifests' UIDs, so the status lists the clusters it allowed.
  const allowedBefore = new Set(before.allowed);
  const needApproval = departing.filter((it) => !allowedBefore.has(clusterOf(it)));
  const accepted = needApproval.length > 0 && isAllowed(fleet, tokenOf(needApproval));
  const unapproved = new Set(accepted ? [] : needApproval);
  const allowed = departing.filter((it) => !unapproved.has(it));
  const isRecent = ({ cluster, at }: { cluster: string; at: string }): boolean =>
    !selected.has(cluster) && now < Date.parse(at) + countedFor;
  const recent = accepted ? [] : (before.recent ?? []).filter(isRecent);
  const hold =
    unapproved.size > 0 || allowed.length === 0
      ? holdOf(fleet, selected.size + taken, staying.length, [...unapproved], recent)
      : undefined;

  // The delay starts over whenever another cluster leaves or returns.
  const at = new Date(now).toISOString();
  const token = deletesSets(fleet) && unapproved.size > 0 ? tokenOf([...unapproved]) : undefined;
  const since = token && ((token === before.token && before.since) || at);
  const delay = parseDuration(fleet.spec.departureDelay ?? defaultDepartureDelay);
  const dueAt = since ? Date.parse(since) + delay : now;
  const mayBeRenamed = deletesSets(fleet) && hasUnknownCluster(fleet, selection);
  const mayGo = !hold && !isSuspended(fleet);
  const isDue = (manifest: Manifest): boolean =>
    mayGo &&
    (dueAt <= now || !unapproved.has(manifest)) &&
    !(mayBeRenamed && annotatedClusterUid(manifest));
  const due = departing.filter(isDue);
  const renamed = mayGo ? leaving.filter(isRenamed) : [];

  const counted = due.flatMap((it) =>
    token && unapproved.has(it) ? { cluster: clusterOf(it), at } : [],
  );
  const vacated = (before.vacated ?? []).filter(isRecent);
  const vacating = [...due, ...renamed].flatMap((manifest) => {
    const uid = annotatedClusterUid(manifest);
    return uid ? { cluster: clusterOf(manifest), uid, at } : [];
  });
  const status = {
    token,
    since,
    allowed: unlessEmpty(allowed.map(clusterOf).sort()),
    recent: withNewClusters(recent, counted),
    vacated: withNewClusters(vacated, vacating)?.slice(-maxRememberedDepartures),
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

/** Whether a new Manifest must adopt the set, because its cluster's Secret was renamed. */
export function inheritsSet(manifest: Manifest, { vacated }: DeparturesStatus = {}): boolean {
  const uid = annotatedClusterUid(manifest);
  return !manifest.status?.revision && (vacated?.some((it) => it.uid === uid) ?? false);
}

export function isAllowed({ metadata }: Fleet, token: string): boolean {
  return metadata.annotations?.[allowAnnotation] === token;
}

/** Holds if no cluster is left, too many would lose the set, or a changed selector drops one. */
function holdOf(
  fleet: Fleet,
  selected: number,
  staying: number,
  leaving: readonly Manifest[],
  recent: readonly { cluster: string }[],
): Departures["hold"] {
  const noMatch = `spec.clusters matches no Secret labelled ${clusterLabel} in this namespace`;
  if (leaving.length === 0) {
    return selected === 0 ? { reason: "NoClusters", message: noMatch } : undefined;
  }
  const advice = `nothing changes until that is corrected, or the Fleet is annotated ${allowAnnotation}=${tokenOf(leaving)}`;
  if (selected === 0) return { reason: "NoClusters", message: `${noMatch}; ${advice}` };
  if (!deletesSets(fleet)) return undefined;
  const clusters = leaving.map(clusterOf).sort();
  const count = new Set([...clusters, ...recent.map(({ cluster }) => cluster)]).size;
  if (staying === 0 || (count > 1 && count * 10 > count + staying)) {
    const earlier = count - clusters.length;
    const share = `${count} of ${count + staying} clusters no longer match spec.clusters`;
    const counting = earlier > 0 ? `, counting ${earlier} that left in the last day` : "";
    const message = `${share}${counting}, and ${listOf(clusters, mostNamed)} would lose the set; check their Secrets' labels: ${advice}`;
    return { reason: "TooManyDepartures", message };
  }
  // If the current selector once matched a cluster, its Secret changed and not the selector.
  const label = selectorLabelOf(fleet);
  if (leaving.every((manifest) => hasLabels(manifest, label))) return undefined;
  const message = `spec.clusters has changed, and ${listOf(clusters, mostNamed)} would lose the set; ${advice}`;
  return { reason: "SelectorChanged", message };
}

/** Whether a cluster's UID is about to be read. It may be a leaving cluster, under a new name. */
function hasUnknownCluster({ status }: Fleet, { selected }: ClusterSelection): boolean {
  return [...selected.values()].some((manifest) =>
    manifest
      ? !annotatedClusterUid(manifest) && healthOfManifest(manifest) === "progressing"
      : status?.lastGoodRevision !== undefined,
  );
}

/**
 * Whether the set goes when its cluster leaves. Without the cluster's Secret it is out of reach. A
 * Manifest that a person suspended keeps it, unless the end of `template.suspend` resumes it first.
 */
export function losesSet(fleet: Fleet, { spec }: Manifest, hasSecret: boolean): boolean {
  const staysSuspended = spec.suspend && safeguardsOf(fleet).suspend === undefined;
  return hasSecret && deletesSets(fleet) && !staysSuspended;
}

function deletesSets(fleet: Fleet): boolean {
  return safeguardsOf(fleet).deletion !== "Orphan";
}

/** Hashes the Manifests' UIDs, so that a token cannot allow a later mistake. */
function tokenOf(manifests: readonly Manifest[]): string {
  const uids = manifests.map(({ metadata }) => metadata.uid).sort();
  return hash("sha256", uids.join()).slice(0, 12);
}

function withNewClusters<T extends { cluster: string }>(list: T[], more: T[]): T[] | undefined {
  const known = new Set(list.map(({ cluster }) => cluster));
  return unlessEmpty([...list, ...more.filter(({ cluster }) => !known.has(cluster))]);
}

function unlessEmpty<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined;
}
