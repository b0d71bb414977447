// Words where a Fleet's rollout stands: its cluster counts, and its state, reason and message.
import type { ClusterState } from "../../fleet/waves.js";
import { conditionOf } from "../../health/conditions.js";
import { listOf } from "../../objects/phrases.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { describeTitle } from "../../sources/source.js";
import type { Departures } from "./departures.js";
import { wasRolledOut, type FleetSummary } from "./fleet-conditions.js";
import type { Fleet } from "./fleet-schema.js";
import type { FleetCluster, FleetSnapshot, RolloutPlan } from "./fleet-snapshot.js";
import { clusterOf, hasDrifted, isHeld } from "./manifests.js";
import type { PinnedRevision } from "./revisions.js";
import { mostNamed } from "./selection.js";
import { describeClosure } from "./steering/schedule.js";
import { restStage } from "./steering/stages.js";

const longestQuote = 500;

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
  revisions: readonly PinnedRevision[] = [],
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
  revisions: readonly PinnedRevision[],
): FleetSummary {
  const { phase, progress, stage, closure, requeueAt = 0 } = plan.decision;
  const named = (id: string | undefined): string => {
    const { title } = sourceOf(revisions.find((it) => it.id === id)?.template.source);
    return (title?.commit ?? title?.version) ? `${id} (${describeTitle(title)})` : `${id}`;
  };
  const revision = `revision ${named(progress.revision)}`;
  const where = describeWave(plan);
  const retry = retryAdvice(fleet, plan);
  switch (phase) {
    case "rolling": {
      const message = `${revision} ${closure ? `${describeClosure(closure)}, at` : "is in"} ${where}`;
      return { state: "Processing", reason: closure?.reason ?? "RollingOut", message };
    }
    case "soaking": {
      const message = `${revision} is soaking in ${where} until ${new Date(requeueAt).toISOString()}`;
      return { state: "Processing", reason: "Soaking", message };
    }
    case "unapproved": {
      const { name, clusters = [] } = plan.stages[stage] ?? {};
      const empty = clusters.length > 0 ? "" : ", which selects no cluster";
      const message = `${revision} awaits approval for stage ${name}${empty}\nTo give it: ${commandFor("promote", fleet, plan)} --stage ${name}`;
      return { state: "Processing", reason: "AwaitingApproval", message };
    }
    case "halted": {
      const message = `${revision} halted in ${where}: ${rejection ?? failures(plan)}${retry}`;
      return { state: "Error", reason: "Halted", message, stalled: true };
    }
    case "rejected": {
      const pending = plan.writes.length > 0 || plan.states.includes("progressing");
      const silent = clustersIn("unreachable", plan);
      const except = silent.length > 0 ? `, except on the unreachable ${namesOf(silent)}` : "";
      const message = `${revision} is rolled back to ${named(progress.lastGood)}${except}: ${rejection}${retry}`;
      const reason = pending ? "RollingBack" : "RolledBack";
      const failure =
        !pending && plan.states.includes("failed") ? `the rollback has ${failures(plan)}\n` : "";
      return { state: "Error", reason, message: failure + message, stalled: !pending };
    }
    case "unproven": {
      const message = `${revision} ${describeHalt(plan).replace(/^it /, "")}`;
      // An unreachable cluster may return and become ready.
      const stalled = !plan.states.includes("unreachable");
      return nameTaken(plan) ?? { state: "Error", reason: "Unproven", message, stalled };
    }
    case "complete":
      return summarizeComplete(fleet, plan);
  }
}

function commandFor(action: string, { metadata }: Fleet, { decision }: RolloutPlan): string {
  return `keelson fleet ${action} ${metadata.name} -n ${metadata.namespace} --revision ${decision.progress.revision}`;
}

function retryAdvice(fleet: Fleet, plan: RolloutPlan): string {
  return `\nTo try it again: ${commandFor("retry", fleet, plan)}`;
}

export function describeWave({ stages, decision }: RolloutPlan): string {
  const { name = restStage } = stages[decision.stage] ?? {};
  const stage = stages.length > 1 || name !== restStage ? ` (stage ${name})` : "";
  return `wave ${decision.wave} of ${decision.waves}${stage}`;
}

/** Why a rollout starts no more clusters. */
export function describeHalt(plan: RolloutPlan): string {
  const { states, stages, decision } = plan;
  if (decision.phase !== "unproven") return failures(plan);
  const stage = stages[decision.stage];
  const own = new Set(stage?.clusters.map(({ name }) => name));
  const unreachable = namesOf(clustersIn("unreachable", plan));
  const waits = clustersIn("waiting", plan).some(({ cluster }) => own.has(cluster.name));
  const cause = waits
    ? `it may have made ${unreachable} unreachable, so no more clusters are updated; if it did not, raise rollout.maxFailures`
    : states.includes("failed")
      ? failures(plan)
      : `unreachable: ${unreachable}`;
  const isReadyInStage = clustersIn("ready", plan).some(({ cluster }) => own.has(cluster.name));
  const isLast = decision.stage === stages.length - 1;
  const which = waits || isReadyInStage || isLast ? " that it changes" : ` of stage ${stage?.name}`;
  const isPartial = states.includes("ready") || (stages.length > 1 && !waits);
  return `it is ready on no cluster${isPartial ? which : ""}; ${cause}`;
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
  const { closure, progress } = plan.decision;
  const { revision } = progress;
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
  const waiting = clustersIn("waiting", plan);
  if (closure && waiting.length > 0 && isTolerated) {
    const held = `${message}; for ${namesOf(waiting)} it ${describeClosure(closure)}`;
    return { ...base, state: "Processing", reason: closure.reason, message: held };
  }
  if (!isSettled && isTolerated) return { ...base, state: "Processing", reason: "CatchingUp" };
  if (failed > 0) {
    const advised = message + retryAdvice(fleet, plan);
    return { ...base, reason: "ClustersFailed", message: advised, stalled: true };
  }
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
  const advice =
    quote.includes("adopt takes it over") &&
    "To take over objects that exist, set spec.template.adopt: true";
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
