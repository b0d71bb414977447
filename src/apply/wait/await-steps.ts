// Waits for the health of a plan's objects: of dependencies during the apply, and of all after it.
import { lastWriteOf } from "../../health/conditions.js";
import { isLoadBalancer } from "../../health/inactive.js";
import { writes, type ChangeEntry, type HealthEntry } from "../../objects/change-set.js";
import type { Health } from "../../objects/health.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import { isSecret, isService } from "../../objects/kinds.js";
import { someOf } from "../../objects/phrases.js";
import { collectChanges, type Changes } from "../changes.js";
import type { Desired } from "../input/desired.js";
import { kindKey } from "../input/scopes.js";
import type { Applied, ApplyStep, StepContext } from "../plan/apply-step.js";
import { isOnHold } from "../plan/skip-annotation.js";
import type { Run } from "../run.js";
import { editedDuringRun } from "./edited-during-run.js";
import { outcomeOfDeleted, willExpire } from "./expiring-jobs.js";
import { hasHealth } from "./live-health.js";
import { requireStatus } from "./not-healthy.js";
import { watchHealth, type Awaited, type Waiting } from "./watch-health.js";

export interface WaitContext extends StepContext {
  /** The steps as they were planned, with the live objects from before the run. */
  planned: readonly ApplyStep[];
  /** The ids of the objects that are healthy only with Pods, an address or a status. */
  mustWork: ReadonlySet<string>;
  pruned?: ReadonlySet<string>;
}

/** Returns the entries with their health, and a `NotHealthy` error unless all became healthy. */
export function awaitSteps(context: WaitContext, applied: Applied): Promise<Changes> {
  const { run } = context;
  return collectChanges([], async (add) => {
    const steps = applied.steps.filter(
      (step) => (step.action !== "skipped" || isOnHold(step)) && !step.desired.unawaited,
    );
    const samples = new Map(steps.map(({ desired: { ref } }) => [kindKey(ref), ref]));
    const kinds = await run.map(
      [...samples],
      async ([key, ref]) => (await hasHealth(run, ref)) && key,
    );
    const watched = new Set(kinds);
    const isWatched = ({ desired }: ApplyStep): boolean => watched.has(kindKey(desired.ref));
    const mustWait = steps.some((it) => isWatched(it) && !isPlainService(run, it.desired));
    const awaited = steps.filter((step) => mustWait && isWatched(step));
    const current = steps
      .filter((step) => !mustWait || !isWatched(step))
      .map(({ desired }) => ({ ...desired.ref, status: "Current" }) as const);
    const { entries } = add({ entries: withHealth(applied.entries, current) });

    run.emit({ type: "phase", phase: "wait", total: awaited.length });
    const objects = awaited.map((step) => awaitedOf(context, step));
    let tookTime = mustWait && steps.some(writes);
    const emit: Run["emit"] = (event) => {
      tookTime ||= event.type === "health" && event.entry.status !== "Current";
      run.emit(event);
    };
    const health = await watchHealth({ ...run, emit }, objects, waitingOf(context, applied.steps));
    if (health.length > 0) add({ entries: withHealth(entries, health) });
    requireStatus(run, health, "Current");
    if (!tookTime || run.nonBlocking) return;

    const edited = await editedDuringRun(context, steps);
    for (const entry of edited) run.emit({ type: "health", entry });
    if (edited.length > 0) add({ entries: withHealth(withHealth(entries, health), edited) });
    requireStatus(run, edited, "Current");
  });
}

export function watchDependencies(
  context: WaitContext,
  steps: ReadonlyMap<string, ApplyStep>,
  ids: readonly string[],
  checkOnce: boolean,
): Promise<HealthEntry[]> {
  const { run } = context;
  const awaited = ids.map((id): Awaited => ({
    ...awaitedOf(context, steps.get(id) as ApplyStep),
    need: "dependency",
  }));
  checkOnce ||= run.nonBlocking;
  if (!checkOnce)
    run.emit({ type: "waiting", message: `waiting for ${someOf(awaited.map(({ ref }) => ref))}` });
  return watchHealth(run, awaited, { ...waitingOf(context, [...steps.values()]), checkOnce });
}

export function withHealth(
  entries: ChangeEntry[],
  health: readonly (ObjectRef & Partial<Health>)[],
): ChangeEntry[] {
  if (health.length === 0) return entries;
  const byId = new Map(health.map((it) => [idOf(it), it]));
  return entries.map((entry) => {
    const { status, message, existsOnly } = byId.get(idOf(entry)) ?? {};
    if (!status) return entry;
    const explained = message !== undefined && { message };
    return { ...entry, status, ...explained, ...(existsOnly && { existsOnly }) };
  });
}

function waitingOf({ labels, planned, pruned }: WaitContext, steps: readonly ApplyStep[]): Waiting {
  const secrets = planned.filter(({ desired }) => isSecret(desired.ref));
  const written = steps.flatMap((step) => (step.isApplied && writes(step) && step.live) || []);
  return {
    labels,
    pruned,
    secrets: secrets.map(({ desired }) => desired.ref),
    replacedSecrets: secrets.flatMap((step) => (writes(step) && step.live) || []),
    lastWrite: written.reduce((last, live) => Math.max(last, lastWriteOf(live)), 0),
  };
}

function awaitedOf({ run, mustWork }: WaitContext, step: ApplyStep): Awaited {
  const { id, ref } = step.desired;
  const version = step.live?.metadata.resourceVersion;
  if (step.outcome) return { ref, ifAbsent: () => step.outcome };
  if (version && willExpire(step.desired))
    return { ref, ifAbsent: () => outcomeOfDeleted(run, ref, version) };
  const need = mustWork.has(id) ? "successor" : undefined;
  return { ref, need, written: writes(step) ? version : undefined };
}

/** Such a Service is healthy once applied. It is watched only in case it is deleted during a wait. */
function isPlainService({ healthChecker }: Run, it: Desired): boolean {
  return isService(it.ref) && !isLoadBalancer(it.object) && !healthChecker.checkFor(it.object);
}
