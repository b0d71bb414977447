// Applies a plan's steps in order of stages and dependencies, and retries those that are deferred.
import { backoff } from "../../async/backoff.js";
import { sleep } from "../../async/timers.js";
import { isAlreadyAllocated, mentionsQuota } from "../../client/server-messages.js";
import { writes, type HealthEntry } from "../../objects/change-set.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { idOf, subjectOf } from "../../objects/identity.js";
import { isCrd } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { collectChanges, emitChanges } from "../changes.js";
import { withScope, type Desired } from "../input/desired.js";
import { containersAmong, inBatches, type Ordered } from "../input/order.js";
import {
  applyFailures,
  awaitedBy,
  changeEntriesOf,
  failedStep,
  sends,
  type Applied,
  type ApplyStep,
  type Deferral,
} from "../plan/apply-step.js";
import { deferralFor } from "../plan/deferrals.js";
import { asRefusal } from "../refusals.js";
import { watchDependencies, withHealth, type WaitContext } from "../wait/await-steps.js";
import { requireStatus } from "../wait/not-healthy.js";
import { awaitEstablished } from "./established-crds.js";
import { applyStep, type WriteContext } from "./write-step.js";

export interface ApplyContext extends WriteContext, WaitContext {
  onApplied?: (step: ApplyStep) => void;
  /** Called with each state of a CRD between its write and its being Established. */
  onCrdState?: (live: KubeObject) => void;
  explain?: (failed: ApplyStep[]) => Promise<ApplyStep[]>;
}

/** How long a deferred step is retried once nothing else progresses. A raised quota needs about 1 s. */
const retryPeriod = 10_000;

/**
 * After a failure no further batch starts. A deferred step is retried in later rounds, so it holds
 * back only the steps that depend on it.
 */
export async function applySteps(
  context: ApplyContext,
  given: readonly ApplyStep[],
  selected = given.filter(({ isApplied }) => !isApplied),
): Promise<Applied> {
  const { run } = context;
  const latest = new Map(given.map((step) => [step.desired.id, step]));
  const pending = new Map<string, ApplyStep>();
  const failed: ApplyStep[] = [];
  const entries = given.filter((it) => it.isApplied).flatMap((it) => changeEntriesOf(run, it));
  const health: HealthEntry[] = [];
  const announced = new Set<string>();
  const lifting = new Set(given.flatMap(({ deferral }) => deferral?.by ?? []));
  const changing = given.filter((it) => writes(it) || lifting.has(it.desired.id));
  const healthy = new Set<string>();
  let lastProgress = performance.now();

  const finish = (step: ApplyStep): void => {
    pending.delete(step.desired.id);
    lastProgress = performance.now();
    if (step.action === "failed") return void failed.push(step);
    latest.set(step.desired.id, { ...step, isApplied: true });
    context.onApplied?.(step);
    entries.push(...emitChanges(run, changeEntriesOf(run, step)).entries);
  };

  const attempt = async (planned: ApplyStep): Promise<void> => {
    const step = await applyStep(context, planned);
    const { refusal } = step;
    if (!refusal && !step.deferral) return finish(step);
    const deferral = refusal
      ? ((await deferralFor({ ...step, refusal, run }, changing)) ?? briefDeferral(step, planned))
      : step.deferral;
    if (deferral) defer(step, deferral);
    else finish(failedStep(step));
  };

  const defer = (step: ApplyStep, deferral: Deferral): void => {
    const { desired } = step;
    const needsReplan = step.live !== undefined || step.action !== "created";
    pending.set(desired.id, { ...step, deferral, needsReplan });
    if (!deferral.retryUntilTimeout || announced.has(desired.id)) return;
    announced.add(desired.id);
    const message = `${subjectOf(desired.ref)} waits for ${deferral.awaits}`;
    run.emit({ type: "waiting", message });
  };

  const withHealthyDependencies = async (steps: ApplyStep[]): Promise<ApplyStep[]> => {
    const ids = new Set(steps.flatMap(awaitedBy).filter((id) => !healthy.has(id)));
    if (ids.size === 0) return steps;
    // Check health once, without blocking: a dependency may need a deferred object.
    const checkOnce = [...pending.values()].some(
      ({ deferral }) => deferral?.retryUntilTimeout && deferral.by.every((id) => healthy.has(id)),
    );
    const found = await watchDependencies(context, latest, [...ids], checkOnce);
    if (!checkOnce) health.push(...found);
    if (!checkOnce) requireStatus(run, found, "Current");
    for (const entry of found.filter(({ status }) => status === "Current")) {
      healthy.add(idOf(entry));
      lastProgress = performance.now();
    }
    return steps.filter((step) => awaitedBy(step).every((id) => healthy.has(id)));
  };

  /** Returns whether a kind has appeared. If it is cluster-scoped, its objects' ids change. */
  const findScopes = async (steps: readonly ApplyStep[]): Promise<boolean> => {
    const found = new Map<string, Desired>();
    await run.map(steps, async (step) => {
      const { desired, deferral } = step;
      const resource = await run.client.discovery.find(desired.ref, run).catch(asRefusal);
      if (resource && !(resource instanceof KeelsonError))
        found.set(desired.id, withScope(run, desired, resource.namespaced));
      else if (deferral) defer(step, deferral);
    });
    for (const map of found.size > 0 ? [latest, pending] : []) {
      const replaced = [...map.values()].map((step) => withReplaced(step, found));
      map.clear();
      for (const step of replaced) map.set(step.desired.id, step);
    }
    return found.size > 0;
  };

  const applyInRounds = async (): Promise<void> => {
    const all = [...latest.values()].map((step): Ordered => {
      const { id, ref, defines } = step.desired;
      return { id, ref, defines, dependsOn: awaitedBy(step) };
    });
    const [batches, containersOf] = [inBatches(all), containersAmong(all)];
    for (let round = 0; pending.size > 0; round++) {
      if (round > 1) await sleep(backoff(25, round, 1000), run.signal);
      for (const batch of batches) {
        const ready = batch
          .flatMap(({ id }) => pending.get(id) ?? [])
          .filter((step) => isReady(step, containersOf(step.desired.ref), pending, round));
        const due = await withHealthyDependencies(ready);
        if (await findScopes(due.filter(({ desired }) => desired.isScopeAssumed)))
          return applyInRounds();
        await run.map(
          due.filter(({ desired }) => !desired.isScopeAssumed),
          attempt,
        );
        if (failed.length > 0) return;
        const crds = ready
          .filter(writes)
          .map(({ desired }) => desired)
          .filter(({ id, ref }) => isCrd(ref) && !pending.has(id));
        await awaitEstablished(context, crds);
      }
      const deferred = [...pending.values()].filter(
        (it) => it.deferral && (it.refusal ?? it.reason),
      );
      const givesUp = deferred.some(retriesUntilTimeout)
        ? run.nonBlocking && round > 0
        : performance.now() - lastProgress > retryPeriod;
      if (givesUp && deferred.length > 0) return deferred.map(failedStep).forEach(finish);
    }
  };

  const failure = await collectChanges([], async (add) => {
    for (const step of selected) {
      if (sends(step) || step.needsReplan) pending.set(step.desired.id, step);
      else entries.push(...emitChanges(run, changeEntriesOf(run, step)).entries);
    }
    if (pending.size === 0) return;
    await applyInRounds().catch((error: unknown) => {
      const stuck = [...pending.values()].filter(retriesUntilTimeout);
      if (!hasCode(error, "Timeout") || stuck.length === 0) throw error;
      stuck.map(failedStep).forEach(finish);
    });
    if (failed.length === 0) return;
    add(applyFailures(run, (await context.explain?.(failed)) ?? failed, "could not be applied"));
  });
  const all = [...withHealth(entries, health), ...failure.entries];
  return { steps: [...latest.values()], entries: all, error: failure.error };
}

function withReplaced(step: ApplyStep, replaced: ReadonlyMap<string, Desired>): ApplyStep {
  const desired = replaced.get(step.desired.id) ?? step.desired;
  const dependsOn = desired.dependsOn.map((id) => replaced.get(id)?.id ?? id);
  return { ...step, desired: { ...desired, dependsOn } };
}

function retriesUntilTimeout({ deferral }: ApplyStep): boolean {
  return !!deferral?.retryUntilTimeout;
}

/** A step waits for its Namespace to exist, and for its CRD and its dependencies to be applied. */
function isReady(
  step: ApplyStep,
  containers: readonly Ordered[],
  pending: ReadonlyMap<string, ApplyStep>,
  round: number,
): boolean {
  const { deferral } = step;
  const isPending = (id: string): boolean => pending.has(id);
  const isMissing = ({ id, ref }: Ordered): boolean =>
    isCrd(ref) ? isPending(id) : pending.get(id)?.action === "created";
  if (containers.some(isMissing) || awaitedBy(step).some(isPending)) return false;
  return round > 0 || !(deferral?.retryUntilTimeout || deferral?.by.some(isPending));
}

function briefDeferral({ action, refusal }: ApplyStep, planned: ApplyStep): Deferral | undefined {
  // One API server of several may learn of a CRD later than the one that listed it.
  if (refusal?.reason === "UnknownKind") return planned.deferral;
  const message = refusal?.message ?? "";
  const isTaken = action === "recreated" && (mentionsQuota(message) || isAlreadyAllocated(message));
  return isTaken ? { awaits: "the old object's quota or address to be freed", by: [] } : undefined;
}
