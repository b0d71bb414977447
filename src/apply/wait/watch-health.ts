// Watches objects until they are healthy or gone, or the run's time is up.
import { onInterruption } from "../../async/interruption.js";
import { sleep } from "../../async/timers.js";
import { terminating } from "../../health/lifecycle.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { KeelsonError, throwIfAborted } from "../../objects/errors.js";
import type { Health } from "../../objects/health.js";
import { idOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { LiveState } from "../live/live-state.js";
import { watchObjects, type ObjectWatch } from "../live/watch-objects.js";
import type { Labels } from "../owner.js";
import { hasTimedOut, signalToExplain, type Run } from "../run.js";
import { Causes } from "./causes.js";
import { expires, outcomeOf, withRerunAdvice } from "./expiring-jobs.js";
import { hasHealth, LiveHealth, type Expectation, type RunFacts } from "./live-health.js";

export interface Awaited extends Expectation {
  ref: ObjectRef;
  /** When waiting for termination: an object with another UID counts as gone. */
  uid?: string;
  /** The health if the object is absent from the start. `NotFound` by default. */
  ifAbsent?: () => Health | undefined | Promise<Health | undefined>;
  overrule?: (live: KubeObject) => Promise<Health | undefined>;
}

export interface Waiting extends RunFacts {
  labels?: Labels;
  checkOnce?: boolean;
  /** An absent object may yet appear. By default it ends the wait. */
  awaitAbsent?: boolean;
  /** The Secrets whose values no message may show. */
  secrets?: readonly ObjectRef[];
  /** Those Secrets as they were before the run changed them. */
  replacedSecrets?: readonly KubeObject[];
  onLive?: (live: KubeObject) => void;
}

const notFound: Health = { status: "NotFound", message: "does not exist" };

/** Returns each object's last health, as soon as all are healthy or one has failed. */
export async function watchHealth(
  run: Run,
  awaited: readonly Awaited[],
  waiting: Waiting,
): Promise<HealthEntry[]> {
  const liveHealth = new LiveHealth(run, waiting);
  const causes = new Causes(run, waiting.secrets, waiting.replacedSecrets);
  const lastSeen = new Map<string, KubeObject>();
  const unhealthy = new Map<string, { live: KubeObject; health: Health }>();
  const liveOf = (all: { live: KubeObject }[]): KubeObject[] => all.map(({ live }) => live);
  const entries = await watchUntil(run, awaited, waiting, {
    goal: "Current",
    isFinal({ status }, live) {
      // A user's check may throw on a status that is only half written.
      if (status === "Unknown") return !live || !run.healthChecker.checkFor(live);
      return status === "Failed" || (status === "NotFound" && !waiting.awaitAbsent);
    },
    metadataOnly: async (ref) => !(await hasHealth(run, ref)),
    beforeRecheck: (signal) => causes.watch(liveOf([...unhealthy.values()]), signal),
    async healthOf({ ref, ifAbsent, overrule, need, written }, live) {
      const id = idOf(ref);
      if (!live) {
        unhealthy.delete(id);
        const last = lastSeen.get(id);
        if (!last) return (await ifAbsent?.()) ?? notFound;
        const outcome = expires(last) ? withRerunAdvice(outcomeOf(run, last)) : notFound;
        return outcome.status === "InProgress" || outcome.existsOnly ? notFound : outcome;
      }
      lastSeen.set(id, live);
      waiting.onLive?.(live);
      const raw = (await overrule?.(live)) ?? (await liveHealth.of(live, { need, written }));
      const health = await causes.masked(live, raw);
      if (health.status === "Current") unhealthy.delete(id);
      else unhealthy.set(id, { live, health });
      return causes.addedTo(health, live);
    },
  });

  const rank = ({ health }: { health: Health }): number => Number(health.status !== "Failed");
  const left = [...unhealthy.values()].sort((a, b) => rank(a) - rank(b));
  await causes.read(liveOf(left), signalToExplain(run));
  return entries.map((entry) => {
    const last = entry.status === "Current" ? undefined : unhealthy.get(idOf(entry));
    return last ? { ...entry, ...causes.addedTo(last.health, last.live) } : entry;
  });
}

export function watchTermination(
  run: Run,
  awaited: readonly Awaited[],
  waiting: Waiting,
): Promise<HealthEntry[]> {
  return watchUntil(run, awaited, waiting, {
    goal: "NotFound",
    isFinal: () => false,
    metadataOnly: () => true,
    healthOf({ uid }, live) {
      if (!live || (uid && uid !== live.metadata.uid)) return notFound;
      return terminating(live) ?? { status: "InProgress", message: "has not been deleted" };
    },
  });
}

/** Some health rules depend on the clock, so unhealthy objects are checked again this often. */
const recheckInterval = 1000;

interface Goal extends Pick<ObjectWatch, "metadataOnly"> {
  goal: Health["status"];
  isFinal(health: Health, live: KubeObject | undefined): boolean;
  /** Awaited before each recheck. Without it there are none. */
  beforeRecheck?(signal: AbortSignal): Promise<void>;
  healthOf(awaited: Awaited, live: KubeObject | undefined): Health | Promise<Health>;
}

async function watchUntil(
  run: Run,
  awaited: readonly Awaited[],
  { labels, checkOnce = run.nonBlocking }: Waiting,
  rules: Goal,
): Promise<HealthEntry[]> {
  const byId = new Map(awaited.map((item) => [idOf(item.ref), item]));
  const latest = new Map<string, Health>();
  const pending = new Set(byId.keys());
  const failed = new Set<string>();
  const states = new Map<string, LiveState>();
  const over = new AbortController();

  const onState = async (ref: ObjectRef, state: LiveState): Promise<void> => {
    const id = idOf(ref);
    states.set(id, state);
    const unreadable = state instanceof KeelsonError;
    const health: Health = unreadable
      ? { status: "Unknown", message: state.message }
      : await rules.healthOf(byId.get(id) as Awaited, state);
    if (over.signal.aborted || states.get(id) !== state) return;

    const before = latest.get(id);
    latest.set(id, health);
    if (before?.status !== health.status || before.message !== health.message) {
      run.emit({ type: "health", entry: healthEntryOf(ref, health) });
    }
    if (health.status === rules.goal) pending.delete(id);
    else pending.add(id);
    const isFinal = unreadable ? !state.retryable : rules.isFinal(health, state);
    if (pending.has(id) && isFinal) failed.add(id);
    else failed.delete(id);
    if (pending.size === 0 || (failed.size > 0 && latest.size === byId.size)) over.abort();
  };
  const recheck = async (): Promise<void> => {
    for (;;) {
      await sleep(recheckInterval, over.signal);
      await rules.beforeRecheck?.(over.signal);
      for (const id of [...pending]) {
        const [item, state] = [byId.get(id), states.get(id)];
        if (item && state) await onState(item.ref, state);
      }
    }
  };

  const { signal } = over;
  const stopListening = onInterruption([run.signal], (error) => over.abort(error));
  const retried = new Set<string>();
  const onRetry = ({ message }: Error): void => {
    if (!retried.has(message)) run.emit({ type: "waiting", message: `watching again: ${message}` });
    retried.add(message);
  };
  try {
    const refs = awaited.map(({ ref }) => ref);
    const spec = { ...rules, client: run.client, signal, labels, checkOnce, onState, onRetry };
    await Promise.race([
      watchObjects(refs, spec),
      ...(rules.beforeRecheck && !checkOnce ? [recheck()] : []),
    ]);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    over.abort();
    stopListening();
  }
  if (!hasTimedOut(run) || latest.size === 0) throwIfAborted(run.signal);

  const unseen: Health = { status: "Unknown", message: "the server did not answer in time" };
  return [...byId].map(([id, { ref }]) => healthEntryOf(ref, latest.get(id) ?? unseen));
}

export function healthEntryOf(ref: ObjectRef, health: Health): HealthEntry {
  return { ...ref, subject: subjectOf(ref), ...health };
}
