import type { ClusterState } from "../../fleet/waves.js";
import { conditionOf } from "../../health/conditions.js";
import { listOf } from "../../objects/phrases.js";
import type { Departures } from "./departures.js";
import { wasRolledOut, type FleetSummary } from "./fleet-conditions.js";
import type { Fleet, FleetStatus } from "./fleet-schema.js";
import type { FleetSnapshot, Member, MemberPlan } from "./fleet-snapshot.js";
import { clusterOf, hasDrifted, isHeld } from "./members.js";
import type { Revisions } from "./revisions.js";
import type { Progress } from "./rollout-decision.js";
import { mostNamed } from "./selection.js";

const longestQuote = 500;
const adoption = "To take over objects that exist, set spec.template.adopt: true";

/** What the status remembers of the rollout. A new revision starts afresh. */
export function progressOf({ status = {} }: Fleet, revision: string, lastGood?: string): Progress {
  const {
    rejection,
    openedWave = 0,
    soakingSince,
  } = (status.revision === revision && status.rollout) || {};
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
  { newest, lastGood }: Revisions,
  survey: FleetSnapshot,
  plan: MemberPlan,
): FleetStatus {
  const { progress, wave, waves } = plan.decision;
  const good = progress.lastGood === newest?.id ? newest : lastGood;
  const earlier = fleet.status?.revision === newest?.id ? fleet.status?.rollout : undefined;
  const { openedWave, soakingSince, rejected } = progress;
  return {
    revision: newest?.id,
    lastGoodRevision: good?.id,
    rollout: {
      fleetUID: fleet.metadata.uid,
      revisionUID: newest?.uid,
      lastGoodUID: good?.uid,
      rejection: rejected ? (earlier?.rejection ?? failures(survey, plan)) : undefined,
      openedWave,
      soakingSince: soakingSince === undefined ? undefined : new Date(soakingSince).toISOString(),
      departures: survey.departures.status,
    },
    wave: `${wave}/${waves}`,
  };
}

export function countsOf(
  { members, taken }: FleetSnapshot,
  states?: readonly ClusterState[],
): Record<ClusterState | "clusters", number> {
  const all = states ?? members.map(() => "waiting");
  const count = (state: ClusterState): number => all.filter((it) => it === state).length;
  return {
    clusters: members.length + taken.length,
    ready: count("ready"),
    progressing: count("progressing"),
    failed: count("failed") + taken.length,
    unreachable: count("unreachable"),
    waiting: count("waiting"),
  };
}

export function verdictOn(
  fleet: Fleet,
  survey: FleetSnapshot,
  plan: MemberPlan,
  rejection?: string,
): FleetSummary {
  return withHolds(verdictOnPhase(fleet, survey, plan, rejection), survey, plan);
}

function verdictOnPhase(
  fleet: Fleet,
  survey: FleetSnapshot,
  plan: MemberPlan,
  rejection: string | undefined,
): FleetSummary {
  const { phase, progress, wave, waves, wakeAt = 0 } = plan.decision;
  const revision = `revision ${progress.revision}`;
  const where = `wave ${wave} of ${waves}`;
  switch (phase) {
    case "rolling":
      return { state: "Processing", reason: "RollingOut", message: `${revision} is in ${where}` };
    case "soaking": {
      const message = `${revision} soaks in ${where} until ${new Date(wakeAt).toISOString()}`;
      return { state: "Processing", reason: "Soaking", message };
    }
    case "halted": {
      const message = `${revision} halted in ${where}: ${rejection ?? failures(survey, plan)}`;
      return { state: "Error", reason: "Halted", message, stalled: true };
    }
    case "rejected": {
      const pending = plan.writes.length > 0 || plan.states.includes("progressing");
      const message = `${revision} gave way to ${progress.lastGood} until the template or source changes: ${rejection}`;
      const reason = pending ? "RollingBack" : "RolledBack";
      const setback =
        !pending && plan.states.includes("failed")
          ? `the rollback has ${failures(survey, plan)}\n`
          : "";
      return { state: "Error", reason, message: setback + message, stalled: !pending };
    }
    case "unproven": {
      const advice = plan.states.includes("waiting")
        ? `it may have cut off ${namesOf(membersIn("unreachable", survey, plan))}, so no more are started; if it did not, raise rollout.maxFailures`
        : plan.states.includes("failed")
          ? failures(survey, plan)
          : "see the Fleet's Manifests";
      const message = `${revision} is ready on no cluster; ${advice}`;
      // A cluster that returns may yet prove it.
      const stalled = !plan.states.includes("unreachable");
      return nameTaken(survey) ?? { state: "Error", reason: "Unproven", message, stalled };
    }
    case "complete":
      return verdictOnComplete(fleet, survey, plan);
  }
}

/** Adds the departures that wait. A Fleet that has some is not Ready. */
export function withDepartures(
  verdict: FleetSummary,
  { waiting, dueAt }: Departures,
): FleetSummary {
  if (waiting.length === 0) return verdict;
  const clusters = listed(waiting.map(clusterOf).sort());
  const when = dueAt
    ? `at ${new Date(dueAt).toISOString()}`
    : "once the new clusters have answered";
  const message = `${verdict.message}; ${clusters} left spec.clusters, and will depart ${when} unless selected again`;
  if (verdict.state !== "Ready") return { ...verdict, message };
  return { ...verdict, state: "Processing", reason: "DeparturesPending", message };
}

function verdictOnComplete(fleet: Fleet, survey: FleetSnapshot, plan: MemberPlan): FleetSummary {
  const { clusters, ready, failed, unreachable } = countsOf(survey, plan.states);
  const { revision } = plan.decision.progress;
  const drifted = membersIn("ready", survey, plan).filter(
    ({ manifest }) => manifest && hasDrifted(manifest),
  );
  const message = [
    `revision ${revision} is ready on ${ready} of ${clusters} clusters`,
    ...(unreachable > 0 ? [`unreachable: ${namesOf(membersIn("unreachable", survey, plan))}`] : []),
    ...(drifted.length > 0 ? [`drifted: ${namesOf(drifted)}`] : []),
    ...(plan.states.includes("failed") ? [failures(survey, plan)] : []),
  ].join("; ");
  const isSettled = ready + failed + unreachable === clusters;
  const isTolerated = failed <= fleet.spec.rollout.maxFailures;
  // A return to the last good revision has no waves, and is over only once the clusters are back.
  const rolledOut = wasRolledOut(fleet, revision) || (isSettled && isTolerated && ready > 0);
  const state = isTolerated && ready > 0 ? "Warning" : "Error";
  const verdict = (fields: Omit<FleetSummary, "message">): FleetSummary => ({
    message,
    rolledOut,
    ...fields,
  });

  const taken = nameTaken(survey);
  if (taken) return verdict(taken);
  if (!isSettled && isTolerated) return verdict({ state: "Processing", reason: "CatchingUp" });
  if (failed > 0) return verdict({ state, reason: "ClustersFailed", stalled: true });
  if (unreachable > 0) return verdict({ state, reason: "ClustersUnreachable" });
  if (drifted.length > 0) return verdict({ state, reason: "Drifted" });
  return verdict({ state: "Ready", reason: "RolledOut" });
}

/** Names the Manifests that wait for a person. If no other is on its way, the Fleet is stalled. */
function withHolds(verdict: FleetSummary, survey: FleetSnapshot, plan: MemberPlan): FleetSummary {
  const progressing = membersIn("progressing", survey, plan);
  const written = new Set(plan.writes.map(({ name }) => name));
  const held = progressing.filter(
    ({ name, manifest }) => manifest && isHeld(manifest) && !written.has(name),
  );
  if (held.length === 0) return verdict;
  const isStuck = held.length === progressing.length && written.size === 0;
  const message = `${verdict.message}; held on ${namesOf(held)}: ${quoteOf(held)}`;
  return { ...verdict, message, stalled: verdict.stalled || isStuck };
}

function nameTaken({ taken }: FleetSnapshot): FleetSummary | undefined {
  if (taken.length === 0) return undefined;
  const message = `Manifests that are not this Fleet's have names that it needs: ${listed(taken)}; delete them, with deletion: Orphan to keep their objects`;
  return { state: "Error", reason: "NameTaken", message, stalled: true };
}

/** Quotes the first failure, since a rollback overwrites the Manifest that tells it. */
function failures(survey: FleetSnapshot, plan: MemberPlan): string {
  const failed = membersIn("failed", survey, plan);
  const quote = quoteOf(failed);
  const rerun = `To run the Job again: keelson reconcile manifest/${failed[0]?.name} -n ${failed[0]?.manifest?.metadata.namespace}`;
  const advice = quote.includes("adopt takes it over")
    ? adoption
    : quote.includes("reconcile again") && rerun;
  const wayOut = advice ? `\n${advice}` : "";
  return `failed on ${namesOf(failed)}: ${quote.slice(0, longestQuote)}${wayOut}`;
}

/** What the Manifest of the first of these says. */
function quoteOf([first]: readonly Member[]): string {
  return (first?.manifest && conditionOf(first.manifest, "Ready")?.message) ?? "";
}

function namesOf(members: readonly Member[]): string {
  return listed(members.map(({ cluster }) => cluster.name));
}

function membersIn(
  state: ClusterState,
  { members }: FleetSnapshot,
  { states }: MemberPlan,
): Member[] {
  return members.filter((_, at) => states[at] === state);
}

export function listed(names: readonly string[]): string {
  return listOf(names, mostNamed);
}
