// Tells what a Fleet would do besides changing objects: its rollout, and who joins and leaves.
import { waveEnds } from "../../../fleet/waves.js";
import type { Manifest } from "../../manifest/manifest-schema.js";
import type { Hold } from "../../reconciler/options.js";
import { losesSet } from "../departures.js";
import { suspendedReason } from "../fleet-conditions.js";
import { defaultDepartureDelay, type Fleet } from "../fleet-schema.js";
import type { FleetSnapshot, RolloutPlan } from "../fleet-snapshot.js";
import { describeHalt } from "../fleet-summary.js";
import { clusterOf } from "../manifests.js";
import { closureAt, describeClosure } from "../steering/schedule.js";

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

export function rolloutKindOf({ status = {} }: Fleet, revision: string): RolloutKind {
  const isNewest = revision === status.revision;
  if (revision === status.lastGoodRevision) return isNewest ? "none" : "returns";
  return isNewest ? "continues" : "starts";
}

export function stagePreviews(
  { spec }: Fleet,
  plan: RolloutPlan,
  kind: RolloutKind,
): StagePreview[] {
  const { stages, decision } = plan;
  const declared = spec.rollout.stages;
  const { rejected } = decision.progress;
  // The retry of a revision that was rolled back needs its approvals again.
  const approved = rejected ? [] : decision.progress.approved;
  return (takesWaves(kind) ? stages : []).map(({ name, clusters, waves, soak, needsApproval }) => ({
    name: declared?.length ? name : undefined,
    waves: waveEnds(waves, clusters.length).map((end, at, ends) =>
      clusters.slice(ends[at - 1] ?? 0, end).map((it) => it.name),
    ),
    soak:
      soak > 0 ? (declared?.find((it) => it.name === name)?.soak ?? spec.rollout.soak) : undefined,
    needsApproval: needsApproval && !approved.includes(name),
  }));
}

export function takesWaves(kind: RolloutKind): boolean {
  return kind === "starts" || kind === "continues";
}

export function leavingIn({ departures: { due, waiting, renamed } }: FleetSnapshot): Manifest[] {
  return [...due, ...waiting, ...renamed];
}

/** `secrets` names the leaving clusters whose Secrets exist, and `renames` gives new names by old ones. */
export function departuresOf(
  fleet: Fleet,
  snapshot: FleetSnapshot,
  secrets: ReadonlySet<string>,
  renames: ReadonlyMap<string | undefined, string>,
): Departure[] {
  const delay = fleet.spec.departureDelay ?? defaultDepartureDelay;
  const { due, renamed } = snapshot.departures;
  const departures = leavingIn(snapshot).map((manifest): Departure => {
    const cluster = clusterOf(manifest);
    const [to, objects] = [renames.get(cluster), manifest.status?.objects];
    if (to ?? renamed.includes(manifest)) return { cluster, set: "handedOver", objects, to };
    if (!losesSet(fleet, manifest, secrets.has(cluster))) return { cluster, set: "kept", objects };
    return { cluster, set: "deleted", objects, delay: due.includes(manifest) ? undefined : delay };
  });
  return departures.sort((a, b) => (a.cluster < b.cluster ? -1 : 1));
}

export function holdsOf(
  { spec, status }: Fleet,
  plan: RolloutPlan,
  kind: RolloutKind,
  now: number,
): Hold[] {
  const { phase } = plan.decision;
  const closure = closureAt(spec.rollout, now);
  const cause = (): string => status?.rollout?.rejection ?? describeHalt(plan);
  const holds = [
    plan.departures.hold,
    spec.suspend && {
      reason: suspendedReason,
      message: "the Fleet is paused; nothing rolls out and no cluster leaves until it is resumed",
    },
    spec.template.suspend && {
      reason: suspendedReason,
      message: "template.suspend is set; no cluster is written to until it is lifted",
    },
    closure &&
      (takesWaves(kind) || !!plan.decision.closure) && {
        reason: closure.reason,
        message: `the revision ${describeClosure(closure)}`,
      },
    phase === "halted" && { reason: "Halted", message: cause() },
    phase === "rejected" && {
      reason: "RolledBack",
      message: `the revision is rolled back until keelson fleet retry: ${cause()}`,
    },
  ];
  return holds.filter((it) => !!it);
}
