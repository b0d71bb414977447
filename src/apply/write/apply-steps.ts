import { doubled } from "../../async/doubling.js";
import { sleep } from "../../async/timers.js";
import { isAlreadyAllocated, mentionsQuota } from "../../client/server-messages.js";
import { hasCode } from "../../objects/errors.js";
import { idOf, subjectOf } from "../../objects/identity.js";
import { isCrd } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import type { Desired } from "../input/desired.js";
import { containersAmong, inBatches } from "../input/order.js";
import {
  changeEntryOf,
  deletedEntriesOf,
  failedStep,
  sends,
  writes,
  type ApplyStep,
} from "../plan/apply-step.js";
import { deferralFor, type Deferral } from "../plan/deferrals.js";
import { requireAll } from "../wait/not-healthy.js";
import { recordHealth, watchHealth, type Awaited, type Waiting } from "../wait/watch-health.js";
import { awaitEstablished } from "./established-crds.js";
import { applyStep, type Writing } from "./write-step.js";

export interface Execution extends Writing {
  /** All that the run writes, and so may lift a refusal. */
  changing: readonly Desired[];
  /** How to await a declared object, by its id. */
  awaited(id: string): Awaited;
  waiting(): Waiting;
  /** Hears each step that is done, with `live` as the server last showed it. */
  onDone(step: ApplyStep): void;
  /** Hears the states that a CRD goes through right after it was written. */
  onLive?: (live: KubeObject) => void;
}

/** How long a cure that has been applied is given to take effect. A raised quota needs about 1 s. */
const cureTime = 10_000;

/**
 * Carries out a plan, batch by batch, and returns the steps that failed; after a failure no further
 * batch starts. An object that has to wait is passed over and tried again in later rounds, so it
 * holds back only what needs it.
 */
export async function execute(
  execution: Execution,
  steps: readonly ApplyStep[],
): Promise<ApplyStep[]> {
  const { run, changing, labels, onLive } = execution;
  const all = steps.map(({ desired }) => desired);
  const containersOf = containersAmong(all);
  const pending = new Map<string, ApplyStep>();
  const failed: ApplyStep[] = [];
  const announced = new Set<string>();
  let lastProgress = performance.now();

  const settle = (step: ApplyStep): void => {
    pending.delete(step.desired.id);
    lastProgress = performance.now();
    if (step.action === "failed") return void failed.push(step);
    execution.onDone(step);
    for (const entry of [changeEntryOf(step), ...deletedEntriesOf(step)]) run.record(entry);
  };

  const attempt = async (planned: ApplyStep): Promise<void> => {
    const step = await applyStep(execution, planned);
    const { refusal, desired } = step;
    if (!refusal && !step.deferral) return settle(step);
    const deferral = refusal
      ? ((await deferralFor({ refusal, desired, run }, changing)) ?? lagOf(step, planned))
      : step.deferral;
    if (!deferral) return settle(failedStep(step));

    const needsReplan = step.live !== undefined || step.action !== "created";
    pending.set(desired.id, { ...step, deferral, needsReplan });
    if (deferral.retryUntilTimeout && !announced.has(desired.id)) {
      announced.add(desired.id);
      run.emit({
        type: "waiting",
        message: `${subjectOf(desired.ref)} waits for ${deferral.awaits}`,
      });
    }
  };

  const isReady = ({ desired, deferral }: ApplyStep, round: number): boolean => {
    const unborn = containersOf(desired.ref).filter(({ id, ref }) => {
      const action = pending.get(id)?.action;
      return action !== undefined && (isCrd(ref) || action === "created");
    });
    if (unborn.length > 0 || desired.dependsOn.some((id) => pending.has(id))) return false;
    return (
      round > 0 || !(deferral?.retryUntilTimeout || deferral?.by.some(({ id }) => pending.has(id)))
    );
  };

  for (const step of steps) {
    if (sends(step) || step.needsReplan) pending.set(step.desired.id, step);
    else settle(step);
  }
  const batches = pending.size > 0 ? inBatches(all) : [];
  try {
    for (let round = 0; pending.size > 0; round++) {
      if (round > 1) await sleep(doubled(25, round, 1000), run.signal);
      for (const batch of batches) {
        const due = batch.flatMap(({ id }) => pending.get(id) ?? []);
        const ready = due.filter((step) => isReady(step, round));
        // What a dependency lacks may be the very object that is waiting, so then only glance.
        const checkOnce = [...pending.values()].some((step) => step.deferral?.retryUntilTimeout);
        await run.map(await withHealthyDependencies(execution, ready, checkOnce), attempt);
        if (failed.length > 0) return failed;
        const crds = ready
          .filter(writes)
          .map(({ desired }) => desired)
          .filter(({ id, ref }) => isCrd(ref) && !pending.has(id));
        await awaitEstablished(run, crds, { labels, onLive });
      }
      const waiting = [...pending.values()].filter(
        ({ deferral, refusal, reason }) => deferral && (refusal ?? reason),
      );
      const patient = waiting.some(({ deferral }) => deferral?.retryUntilTimeout);
      const giveUp = patient
        ? run.nonBlocking && round > 0
        : performance.now() - lastProgress > cureTime;
      if (giveUp && waiting.length > 0) {
        waiting.map(failedStep).forEach(settle);
        break;
      }
    }
  } catch (error) {
    const stuck = [...pending.values()].filter((step) => step.deferral?.retryUntilTimeout);
    if (!hasCode(error, "Timeout") || stuck.length === 0) throw error;
    stuck.map(failedStep).forEach(settle);
  }
  return failed;
}

/** Refusals that pass by themselves within moments. */
function lagOf({ action, refusal }: ApplyStep, planned: ApplyStep): Deferral | undefined {
  // One API server of several may learn of a CRD later than the one that listed it.
  if (refusal?.code === "UnknownKind") return planned.deferral;
  const message = refusal?.message ?? "";
  const held = action === "recreated" && (mentionsQuota(message) || isAlreadyAllocated(message));
  return held ? { awaits: "what its old self held to come free", by: [] } : undefined;
}

/** Those of `steps` whose dependencies are healthy: after a wait all of them, after a glance some. */
async function withHealthyDependencies(
  execution: Execution,
  steps: ApplyStep[],
  checkOnce: boolean,
): Promise<ApplyStep[]> {
  const { run } = execution;
  const ids = new Set(steps.flatMap(({ desired }) => desired.dependsOn));
  if (ids.size === 0) return steps;
  const awaited = [...ids].map((id): Awaited => ({ ...execution.awaited(id), need: "dependency" }));
  const once = checkOnce || run.nonBlocking;
  if (!once)
    run.emit({ type: "waiting", message: `waiting for ${someOf(awaited.map(({ ref }) => ref))}` });

  const entries = await watchHealth(run, awaited, { ...execution.waiting(), checkOnce: once });
  if (!checkOnce) requireAll(run, recordHealth(run, entries), "Current");
  const healthy = new Set(entries.filter(({ status }) => status === "Current").map(idOf));
  return steps.filter(({ desired }) => desired.dependsOn.every((id) => healthy.has(id)));
}
