// Derives a Fleet's status from its rollout plan: progress, cluster counts, reason and message.
import type { ClusterState } from "../../fleet/waves.js";
import { conditionOf } from "../../health/conditions.js";
import { listOf } from "../../objects/phrases.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { describeTitle } from "../../sources/source.js";
import type { Departures } from "./departures.js";
import { wasRolledOut, type FleetSummary } from "./fleet-conditions.js";
import type { Fleet } from "./fleet-schema.js";
import type { FleetStatus } from "./fleet-status-schema.js";
import type { FleetCluster, FleetSnapshot, RolloutPlan } from "./fleet-snapshot.js";
import { clusterOf, hasDrifted, isHeld } from "./manifests.js";
import type { Revision, Revisions } from "./revisions.js";
import type { Progress } from "./rollout-decision.js";
import { mostNamed } from "./selection.js";

const longestQuote = 500;

/** A new revision starts afresh. */
export function progressOf({ status = {} }: Fleet, revision: string, lastGood?: string): Progress {
  const stored = status.revision === revision ? status.rollout : undefined;
  const { rejection, openedWave = 0, soakingSince } = stored ?? {};
  return {
    revision,
    lastGood,
    rejected: rejection !== undefined,
    openedWave,
    soakingSince: soakingSince ? Date.parse(soakingSince) : undefined,
  };
}

/** The inverse of {@link progressOf}, with the wave. */
export function progressFields(
  fleet: Fleet,
  { newest, lastGood, problem, title: loaded }: Revisions,
  plan: RolloutPlan,
): FleetStatus {
  const { progress, wave, waves } = plan.decision;
  const good = progress.lastGood === newest?.id ? newest : lastGood;
  const earlier = fleet.status?.revision === newest?.id ? fleet.status?.rollout : undefined;
  const { openedWave, soakingSince, rejected } = progress;
  const pinned = sourceOf(newest?.template.source);
  // The name of a copy says less than that of its original.
  const title = loaded ?? (pinned.object ? sourceOf(fleet.spec.template.source) : pinned).title;
  const cleared = Object.fromEntries(
    Object.keys(fleet.status?.source ?? {}).map((key) => [key, undefined]),
  );
  return {
    revision: newest?.id,
    ...(!problem && { source: title && { ...cleared, ...title } }),
    lastGoodRevision: good?.id,
    rollout: {
      fleetUID: fleet.metadata.uid,
      revisionUID: newest?.uid,
      lastGoodUID: good?.uid,
      rejection: rejected ? (earlier?.rejection ?? failures(plan)) : undefined,
      openedWave,
      soakingSince: soakingSince === undefined ? undefined : new Date(soakingSince).toISOString(),
      departures: plan.departures.status,
    },
    wave: `${wave}/${waves}`,
  };
}

export function countsOf(
  { clusters, taken }: FleetSnapshot,
  states?: readonly ClusterState[],
): Record<ClusterState | "clusters", number> {
  const all = states ?? clusters.map(() => "waiting");
  const count = (state: ClusterState): number => all.filter((it) => it === state).length;
  return {
    clusters: clusters.length + taken.length,
    ready: count("ready"),
    progressing: count("progressing"),
    failed: count("failed") + taken.length,
    unreachable: count("unreachable"),
    waiting: count("waiting"),
  };
}

/** Adds the Manifests that are held. If no other is progressing, the Fleet is stalled. */
export function summarizeRollout(
  fleet: Fleet,
  plan: RolloutPlan,
  rejection?: string,
  revisions: readonly Revision[] = [],
): FleetSummary {
  const summary = summarizePhase(fleet, plan, rejection, revisions);
  const progressing = clustersIn("progressing", plan);
  const written = new Set(plan.writes.map(({ name }) => name));
  const held = progressing.filter(
    ({ name, manifest }) => manifest && isHeld(manifest) && !written.has(name),
  );
  if (held.length === 0) return summary;
  const isStuck = held.length === progressing.length && written.size === 0;
  const message = `${summary.message}; held on ${namesOf(held)}: ${firstMessageOf(held)}`;
  return { ...summary, message, stalled: summary.stalled || isStuck };
}

function summarizePhase(
  fleet: Fleet,
  plan: RolloutPlan,
  rejection: string | undefined,
  revisions: readonly Revision[],
): FleetSummary {
  const { phase, progress, wave, waves, requeueAt = 0 } = plan.decision;
  const named = (id: string | undefined): string => {
    const { title } = sourceOf(revisions.find((it) => it.id === id)?.template.source);
    return (title?.commit ?? title?.version) ? `${id} (${describeTitle(title)})` : `${id}`;
  };
  const revision = `revision ${named(progress.revision)}`;
  const where = `wave ${wave} of ${waves}`;
  switch (phase) {
    case "rolling":
      return { state: "Processing", reason: "RollingOut", message: `${revision} is in ${where}` };
    case "soaking": {
      const message = `${revision} is soaking in ${where} until ${new Date(requeueAt).toISOString()}`;
      return { state: "Processing", reason: "Soaking", message };
    }
    case "halted": {
      const message = `${revision} halted in ${where}: ${rejection ?? failures(plan)}`;
      return { state: "Error", reason: "Halted", message, stalled: true };
    }
    case "rejected": {
      const pending = plan.writes.length > 0 || plan.states.includes("progressing");
      const message = `${revision} is rolled back to ${named(progress.lastGood)} until the template or source changes: ${rejection}`;
      const reason = pending ? "RollingBack" : "RolledBack";
      const failure =
        !pending && plan.states.includes("failed") ? `the rollback has ${failures(plan)}\n` : "";
      return { state: "Error", reason, message: failure + message, stalled: !pending };
    }
    case "unproven": {
      const advice = plan.states.includes("waiting")
        ? `it may have made ${namesOf(clustersIn("unreachable", plan))} unreachable, so no more clusters are updated; if it did not, raise rollout.maxFailures`
        : plan.states.includes("failed")
          ? failures(plan)
          : "see the Fleet's Manifests";
      const message = `${revision} is ready on no cluster; ${advice}`;
      // An unreachable cluster may return and become ready.
      const stalled = !plan.states.includes("unreachable");
      return nameTaken(plan) ?? { state: "Error", reason: "Unproven", message, stalled };
    }
    case "complete":
      return summarizeComplete(fleet, plan);
  }
}

/** A Fleet with pending departures is not Ready. */
export function withDepartures(
  summary: FleetSummary,
  { waiting, dueAt }: Departures,
): FleetSummary {
  if (waiting.length === 0) return summary;
  const clusters = listNames(waiting.map(clusterOf).sort());
  const when = dueAt
    ? `at ${new Date(dueAt).toISOString()}`
    : "once the new clusters have answered";
  const message = `${summary.message}; ${clusters} left spec.clusters, and will depart ${when} unless selected again`;
  if (summary.state !== "Ready") return { ...summary, message };
  return { ...summary, state: "Processing", reason: "DeparturesPending", message };
}

function summarizeComplete(fleet: Fleet, plan: RolloutPlan): FleetSummary {
  const { clusters, ready, failed, unreachable } = countsOf(plan, plan.states);
  const { revision } = plan.decision.progress;
  const drifted = clustersIn("ready", plan).filter(
    ({ manifest }) => manifest && hasDrifted(manifest),
  );
  const message = [
    `revision ${revision} is ready on ${ready} of ${clusters} clusters`,
    ...(unreachable > 0 ? [`unreachable: ${namesOf(clustersIn("unreachable", plan))}`] : []),
    ...(drifted.length > 0 ? [`drifted: ${namesOf(drifted)}`] : []),
    ...(plan.states.includes("failed") ? [failures(plan)] : []),
  ].join("; ");
  const isSettled = ready + failed + unreachable === clusters;
  const isTolerated = failed <= fleet.spec.rollout.maxFailures;
  // A return to the last good revision has no waves, and is over only once the clusters are back.
  const rolledOut = wasRolledOut(fleet, revision) || (isSettled && isTolerated && ready > 0);
  const state = isTolerated && ready > 0 ? "Warning" : "Error";
  const base = { state, message, rolledOut } as const;

  const taken = nameTaken(plan);
  if (taken) return { ...taken, rolledOut };
  if (!isSettled && isTolerated) return { ...base, state: "Processing", reason: "CatchingUp" };
  if (failed > 0) return { ...base, reason: "ClustersFailed", stalled: true };
  if (unreachable > 0) return { ...base, reason: "ClustersUnreachable" };
  if (drifted.length > 0) return { ...base, reason: "Drifted" };
  return { ...base, state: "Ready", reason: "RolledOut" };
}

function nameTaken({ taken }: FleetSnapshot): FleetSummary | undefined {
  if (taken.length === 0) return undefined;
  const message = `this Fleet needs the names of Manifests that it does not own: ${listNames(taken)}; delete them, with deletion: Orphan to keep their objects`;
  return { state: "Error", reason: "NameTaken", message, stalled: true };
}

/** Quotes the first failed Manifest's message, since a rollback overwrites it. */
function failures(plan: RolloutPlan): string {
  const failed = clustersIn("failed", plan);
  const quote = firstMessageOf(failed);
  const rerun = `To run the Job again: keelson reconcile manifest/${failed[0]?.name} -n ${failed[0]?.manifest?.metadata.namespace}`;
  const advice = quote.includes("adopt takes it over")
    ? "To take over objects that exist, set spec.template.adopt: true"
    : quote.includes("reconcile again") && rerun;
  return `failed on ${namesOf(failed)}: ${quote.slice(0, longestQuote)}${advice ? `\n${advice}` : ""}`;
}

function firstMessageOf([first]: readonly FleetCluster[]): string {
  return (first?.manifest && conditionOf(first.manifest, "Ready")?.message) ?? "";
}

function namesOf(clusters: readonly FleetCluster[]): string {
  return listNames(clusters.map(({ cluster }) => cluster.name));
}

function clustersIn(state: ClusterState, { clusters, states }: RolloutPlan): FleetCluster[] {
  return clusters.filter((_, at) => states[at] === state);
}

export function listNames(names: readonly string[]): string {
  return listOf(names, mostNamed);
}
