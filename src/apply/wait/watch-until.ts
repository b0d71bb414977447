import { onInterruption } from "../../async/interruption.js";
import { sleep } from "../../async/timers.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { KeelsonError, throwIfAborted } from "../../objects/errors.js";
import type { Health } from "../../objects/health.js";
import { idOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { LiveState } from "../live/live-state.js";
import { watchObjects, type ObjectWatch } from "../live/watch-objects.js";
import { hasTimedOut, type Run } from "../run.js";

/** Some health rules depend on the clock, so unhealthy objects are checked again this often. */
const recheckInterval = 1000;

function healthEntryOf(ref: ObjectRef, health: Health): HealthEntry {
  return { ...ref, subject: subjectOf(ref), ...health };
}

interface Goal<T> extends Pick<ObjectWatch, "metadataOnly"> {
  goal: Health["status"];
  /** Whether a status other than the goal ends the wait. */
  isFinal(health: Health, live: KubeObject | undefined): boolean;
  /** Awaited before each recheck. Without it there are none. */
  beforeRecheck?(signal: AbortSignal): Promise<void>;
  judge(awaited: T, live: KubeObject | undefined): Health | Promise<Health>;
}

export async function watchUntil<T extends { ref: ObjectRef }>(
  run: Run,
  awaited: readonly T[],
  { labels, checkOnce = run.nonBlocking }: Partial<Pick<ObjectWatch, "labels" | "checkOnce">>,
  rules: Goal<T>,
): Promise<HealthEntry[]> {
  const byId = new Map(awaited.map((item) => [idOf(item.ref), item]));
  const verdicts = new Map<string, Health>();
  const behind = new Set(byId.keys());
  const hopeless = new Set<string>();
  const states = new Map<string, LiveState>();
  const over = new AbortController();

  const onState = async (ref: ObjectRef, state: LiveState): Promise<void> => {
    const id = idOf(ref);
    states.set(id, state);
    const unreadable = state instanceof KeelsonError;
    const health: Health = unreadable
      ? { status: "Unknown", message: state.message }
      : await rules.judge(byId.get(id) as T, state);
    if (over.signal.aborted || states.get(id) !== state) return;

    const before = verdicts.get(id);
    verdicts.set(id, health);
    if (before?.status !== health.status || before.message !== health.message) {
      run.emit({ type: "health", entry: healthEntryOf(ref, health) });
    }
    if (health.status === rules.goal) behind.delete(id);
    else behind.add(id);
    const isFinal = unreadable ? !state.retryable : rules.isFinal(health, state);
    if (behind.has(id) && isFinal) hopeless.add(id);
    else hopeless.delete(id);
    if (behind.size === 0 || (hopeless.size > 0 && verdicts.size === byId.size)) over.abort();
  };
  const recheck = async (): Promise<void> => {
    for (;;) {
      await sleep(recheckInterval, over.signal);
      await rules.beforeRecheck?.(over.signal);
      for (const id of [...behind]) {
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
    await Promise.race([
      watchObjects(refs, {
        ...rules,
        client: run.client,
        signal,
        labels,
        checkOnce,
        onState,
        onRetry,
      }),
      ...(rules.beforeRecheck && !checkOnce ? [recheck()] : []),
    ]);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    over.abort();
    stopListening();
  }
  if (!hasTimedOut(run) || verdicts.size === 0) throwIfAborted(run.signal);

  const unseen: Health = { status: "Unknown", message: "the server did not answer in time" };
  return [...byId].map(([id, { ref }]) => healthEntryOf(ref, verdicts.get(id) ?? unseen));
}
