// Tells what a Fleet would do besides changing objects: its rollout, and who joins and leaves.
import { waveEnds } from "../../../fleet/waves.js";
import { formatDuration } from "../../../objects/duration.js";
import type { Manifest } from "../../manifest/manifest-schema.js";
import { defaultDepartureDelay, type Fleet } from "../fleet-schema.js";
import type { FleetSnapshot } from "../fleet-snapshot.js";
import { clusterOf, safeguardsOf } from "../manifests.js";
import { closureAt, describeClosure } from "../steering/schedule.js";
import { stagesOf } from "../steering/stages.js";

/**
 * `starts`: a new revision goes through the waves. `continues`: the one that is under way does.
 * `returns`: every cluster goes back to the last good revision at once.
 */
export type RolloutKind = "none" | "starts" | "continues" | "returns";

export interface StagePreview {
  name?: string;
  /** The clusters of each wave, if all of them respond. */
  waves: string[][];
  /** After each wave. */
  soak?: string;
  needsApproval: boolean;
}

export interface Departure {
  cluster: string;
  set: "deleted" | "kept" | "handedOver";
  /** How many objects the set has there. */
  objects?: number;
  /** Under `Delete`, how long the departure waits. */
  delay?: string;
  /** The cluster's new name. */
  to?: string;
}

/** Why the changes would not be made now. */
export interface Hold {
  reason: string;
  message: string;
}

export function rolloutKindOf({ status = {} }: Fleet, revision: string): RolloutKind {
  const isNewest = revision === status.revision;
  if (revision === status.lastGoodRevision) return isNewest ? "none" : "returns";
  return isNewest ? "continues" : "starts";
}

/** Throws if a wave adds no cluster, also where no rollout would start. */
export function stagePreviews(
  { spec, status }: Fleet,
  snapshot: FleetSnapshot,
  kind: RolloutKind,
): StagePreview[] {
  const stages = stagesOf(
    spec.rollout,
    snapshot.clusters.map((it) => it.cluster),
  );
  // An approval does not carry over to another revision.
  const approved = kind === "continues" ? status?.rollout?.approved : undefined;
  return (takesWaves(kind) ? stages : []).map(({ name, clusters, waves, soak, needsApproval }) => ({
    name: spec.rollout.stages?.length ? name : undefined,
    waves: waveEnds(waves, clusters.length).map((end, at, ends) =>
      clusters.slice(ends[at - 1] ?? 0, end).map((it) => it.name),
    ),
    soak: soak > 0 ? formatDuration(soak) : undefined,
    needsApproval: needsApproval && !approved?.includes(name),
  }));
}

export function takesWaves(kind: RolloutKind): boolean {
  return kind === "starts" || kind === "continues";
}

export function leavingIn({ departures: { due, waiting, renamed } }: FleetSnapshot): Manifest[] {
  return [...due, ...waiting, ...renamed];
}

/** `secrets` names the kubeconfig Secrets that exist, and `renames` gives new names by old ones. */
export function departuresOf(
  fleet: Fleet,
  snapshot: FleetSnapshot,
  secrets: ReadonlySet<string>,
  renames: ReadonlyMap<string | undefined, string>,
): Departure[] {
  const deletes = safeguardsOf(fleet).deletion !== "Orphan";
  const delay = fleet.spec.departureDelay ?? defaultDepartureDelay;
  const { due, renamed } = snapshot.departures;
  const departures = leavingIn(snapshot).map((manifest): Departure => {
    const cluster = clusterOf(manifest);
    const [to, objects] = [renames.get(cluster), manifest.status?.objects];
    if (to ?? renamed.includes(manifest)) return { cluster, set: "handedOver", objects, to };
    if (!deletes || !secrets.has(cluster) || manifest.spec.suspend)
      return { cluster, set: "kept", objects };
    return { cluster, set: "deleted", objects, delay: due.includes(manifest) ? undefined : delay };
  });
  return departures.sort((a, b) => (a.cluster < b.cluster ? -1 : 1));
}

/** Throws if a window cannot be read. */
export function holdsOf(
  fleet: Fleet,
  snapshot: FleetSnapshot,
  kind: RolloutKind,
  now: number,
): Hold[] {
  const { spec, status } = fleet;
  const rejection = kind === "continues" ? status?.rollout?.rejection : undefined;
  const closure = closureAt(spec.rollout, now);
  const holds = [
    snapshot.departures.hold,
    spec.suspend && {
      reason: "Suspended",
      message: "the Fleet is paused; nothing rolls out and no cluster leaves until it is resumed",
    },
    spec.template.suspend && {
      reason: "TemplateSuspended",
      message: "template.suspend is set; no cluster is written to until it is lifted",
    },
    closure &&
      takesWaves(kind) && {
        reason: closure.reason,
        message: `the revision ${describeClosure(closure)}`,
      },
    rejection !== undefined && {
      reason: "RolledBack",
      message: `this revision was rolled back, and is tried again only after keelson fleet retry: ${rejection}`,
    },
  ];
  return holds.filter((it) => !!it);
}
