// Applies a plan's steps in order of stages and dependencies, and retries those that are deferred.
import { backoff } from "../../async/backoff.js";
import { sleep } from "../../async/timers.js";
import { isAlreadyAllocated, mentionsQuota } from "../../client/server-messages.js";
import { writes, type HealthEntry } from "../../objects/change-set.js";
import { hasCode } from "../../objects/errors.js";
import { idOf, subjectOf } from "../../objects/identity.js";
import { isCrd } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { collectChanges, emitChanges } from "../changes.js";
import type { Desired } from "../input/desired.js";
import { containersAmong, inBatches } from "../input/order.js";
import {
  applyFailures,
  changeEntriesOf,
  failedStep,
  sends,
  type Applied,
  type ApplyStep,
} from "../plan/apply-step.js";
import { deferralFor, type Deferral } from "../plan/deferrals.js";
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
  const changing = given.filter(writes).map(({ desired }) => desired);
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
    const { refusal, desired } = step;
    if (!refusal && !step.deferral) return finish(step);
    const deferral = refusal
      ? ((await deferralFor({ refusal, desired, run }, changing)) ?? briefDeferral(step, planned))
      : step.deferral;
    if (!deferral) return finish(failedStep(step));
    const needsReplan = step.live !== undefined || step.action !== "created";
    pending.set(desired.id, { ...step, deferral, needsReplan });
    if (!deferral.retryUntilTimeout || announced.has(desired.id)) return;
    announced.add(desired.id);
    const message = `${subjectOf(desired.ref)} waits for ${deferral.awaits}`;
    run.emit({ type: "waiting", message });
  };

  const withHealthyDependencies = async (steps: ApplyStep[]): Promise<ApplyStep[]> => {
    const ids = new Set(steps.flatMap(({ desired }) => desired.dependsOn));
    if (ids.size === 0) return steps;
    // Check health once, without blocking: a dependency may need a deferred object.
    const checkOnce = [...pending.values()].some(retriesUntilTimeout);
    const found = await watchDependencies(context, latest, [...ids], checkOnce);
    if (!checkOnce) health.push(...found);
    if (!checkOnce) requireStatus(run, found, "Current");
    const healthy = new Set(found.filter(({ status }) => status === "Current").map(idOf));
    return steps.filter(({ desired }) => desired.dependsOn.every((id) => healthy.has(id)));
  };

  const applyInRounds = async (all: readonly Desired[]): Promise<void> => {
    const [batches, containersOf] = [inBatches(all), containersAmong(all)];
    for (let round = 0; pending.size > 0; round++) {
      if (round > 1) await sleep(backoff(25, round, 1000), run.signal);
      for (const batch of batches) {
        const ready = batch
          .flatMap(({ id }) => pending.get(id) ?? [])
          .filter((step) => isReady(step, containersOf(step.desired.ref), pending, round));
        await run.map(await withHealthyDependencies(ready), attempt);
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
    await applyInRounds(selected.map(({ desired }) => desired)).catch((error: unknown) => {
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

function retriesUntilTimeout({ deferral }: ApplyStep): boolean {
  return !!deferral?.retryUntilTimeout;
}

/** A step waits for its Namespace to exist, and for its CRD and its dependencies to be applied. */
function isReady(
  { desired, deferral }: ApplyStep,
  containers: readonly Desired[],
  pending: ReadonlyMap<string, ApplyStep>,
  round: number,
): boolean {
  const isPending = (id: string): boolean => pending.has(id);
  const isMissing = ({ id, ref }: Desired): boolean =>
    isCrd(ref) ? isPending(id) : pending.get(id)?.action === "created";
  if (containers.some(isMissing) || desired.dependsOn.some(isPending)) return false;
  return round > 0 || !(deferral?.retryUntilTimeout || deferral?.by.some(isPending));
}

function briefDeferral({ action, refusal }: ApplyStep, planned: ApplyStep): Deferral | undefined {
  // One API server of several may learn of a CRD later than the one that listed it.
  if (refusal?.reason === "UnknownKind") return planned.deferral;
  const message = refusal?.message ?? "";
  const isTaken = action === "recreated" && (mentionsQuota(message) || isAlreadyAllocated(message));
  return isTaken ? { awaits: "the old object's quota or address to be freed", by: [] } : undefined;
}
