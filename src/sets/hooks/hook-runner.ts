// Runs hooks one at a time, in Helm's order and by its delete policies, from where the last run stopped.
import { collectChanges, emitChanges, type AddChanges, type Changes } from "../../apply/changes.js";
import { isRunningJob } from "../../apply/delete/running-jobs.js";
import { problemsError } from "../../apply/failures.js";
import type { Desired } from "../../apply/input/desired.js";
import { getLive, nameSelector } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import { hasTimedOut } from "../../apply/run.js";
import { logLinesOf } from "../../apply/wait/not-healthy.js";
import { healthEntryOf } from "../../apply/wait/watch-health.js";
import { podProblem } from "../../health/pod-problems.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isJob, isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { awaitHook, healthOfHook, outcomeOfAbsent } from "./await-hook.js";
import { hasDeletePolicy, type DeletePolicy, type HookEvent } from "./hook-annotations.js";
import { desiredHook, isLiveMember, markAnnotation, runsToCompletion } from "./hook-object.js";
import { hooksAt, type HookProgress } from "./hook-progress.js";
import { hookEntryOf } from "./plan-hooks.js";
import { deleteHook, writeHook, type HookWriting } from "./write-hook.js";

interface HookRunnerContext extends HookWriting {
  /** All the revision's objects. */
  objects: readonly KubeObject[];
  /** Those of them that are hooks. */
  hooks: readonly KubeObject[];
  /** Whether a hook that failed is started again. */
  retries: boolean;
  /** Stores the progress. Undefined says that every event has ended. */
  save(progress: HookProgress | undefined): Promise<void>;
}

export class HookRunner {
  /** The hook that the last error was about. */
  awaited: ObjectRef | undefined;
  readonly #context: HookRunnerContext;
  #progress: HookProgress | undefined;

  constructor(context: HookRunnerContext, progress: HookProgress | undefined) {
    this.#context = context;
    this.#progress = progress;
  }

  /** Whether the next event that is due starts with `prefix`. */
  isDue(prefix: "pre-" | "post-" | HookEvent): boolean {
    return !!this.#progress?.events[0]?.startsWith(prefix);
  }

  run(prefix: "pre-" | "post-" | "test"): Promise<Changes> {
    return collectChanges([], async (add) => {
      while (this.isDue(prefix)) await this.#runEvent(add);
      this.awaited = undefined;
    });
  }

  get #now(): HookProgress {
    return this.#progress as HookProgress;
  }

  #record(fields: Partial<HookProgress>): void {
    this.#progress = { ...this.#now, ...fields };
  }

  #save(fields: Partial<HookProgress>): Promise<void> {
    this.#record(fields);
    return this.#context.save(this.#progress);
  }

  async #runEvent(add: AddChanges): Promise<void> {
    const { id, events, failure, retries = 0, isComplete } = this.#now;
    const hooks = hooksAt(events, 0, this.#context.hooks);
    if (failure && !this.#context.retries)
      throw new KeelsonError("NotHealthy", failure, { retryable: false });
    if (failure) this.#record({ failure: undefined, retries: retries + 1 });

    for (const [position, hook] of isComplete ? [] : hooks.entries()) {
      if (this.#now.succeeded?.includes(position)) continue;
      const health = await this.#runHook(hook, position, add);
      if (health && health.status !== "Current") await this.#fail(hooks, position, health, add);
      if (!health) continue;
      await this.#save({
        succeeded: [...(this.#now.succeeded ?? []), position],
        running: undefined,
      });
    }
    if (hooks.some((it) => hasDeletePolicy(it, "hook-succeeded"))) {
      if (!isComplete) await this.#save({ isComplete: true });
      await this.#deleteBy("hook-succeeded", hooks);
    }
    const { running } = this.#now;
    this.#progress = events.length > 1 ? { id, events: events.slice(1), running } : undefined;
    await this.#context.save(this.#progress);
  }

  /** Returns the last health of a Job or Pod. Any other kind is only made to exist. */
  async #runHook(
    hook: KubeObject,
    position: number,
    add: AddChanges,
  ): Promise<HealthEntry | undefined> {
    const { run, set } = this.#context;
    const { id, events, retries = 0, running } = this.#now;
    const event = events[0] as HookEvent;
    const isAwaited = runsToCompletion(hook);
    const mark = [id, event, position, ...(isAwaited ? [retries] : [])].join(" ");
    const desired = await desiredHook(run, set, hook, mark);
    const { ref } = desired;
    this.awaited = ref;
    const live = await getLive(run, ref);
    if (live && isLiveMember(live, this.#context)) return undefined;

    const started = running?.mark === mark ? running : undefined;
    const outcome = !live && started && (await outcomeOfAbsent(run, ref, started.since));
    if (outcome) return healthEntryOf(ref, outcome);
    if (live?.metadata.annotations?.[markAnnotation] !== mark) {
      await this.#start(desired, live, mark);
      add(emitChanges(run, [hookEntryOf(ref, [event])]));
    }
    if (!isAwaited) return undefined;
    if (!run.nonBlocking)
      run.emit({ type: "waiting", message: `waiting for the ${event} hook ${subjectOf(ref)}` });
    return this.#await(ref, this.#now.running?.since);
  }

  async #start(desired: Desired, live: KubeObject | undefined, mark: string): Promise<void> {
    const { run } = this.#context;
    const { ref, object } = desired;
    const isAwaited = runsToCompletion(object);
    if (isAwaited) await this.#letFinish([this.#now.running?.ref, live && ref]);
    // A Job or Pod cannot run again in place, whatever its policy.
    const replaces = isAwaited || hasDeletePolicy(object, "before-hook-creation");
    const exists = !!live && !(replaces && (await deleteHook(this.#context, desired)));
    if (exists && isAwaited) {
      const message = `the hook ${subjectOf(ref)} cannot run, since its earlier object must stay: it owns data, or is not this set's; delete it`;
      throw new KeelsonError("ObjectsFailed", message, { object: ref });
    }
    if (isAwaited) {
      // If a kill and a TTL hide its end, the next run replays the server's history from here.
      const query = { namespace: ref.namespace, fieldSelector: nameSelector(ref.name) };
      const list = await run.client
        .list(ref, { ...query, metadataOnly: true, signal: run.signal })
        .catch(unlessOutage);
      await this.#save({ running: { ref, mark, since: list?.resourceVersion } });
    }
    await writeHook(this.#context, desired, exists);
  }

  /** A hook of an earlier revision may be a migration under way. One that cannot start is not awaited. */
  async #letFinish(refs: readonly (ObjectRef | undefined)[]): Promise<void> {
    const { run } = this.#context;
    for (const ref of new Map(refs.flatMap((it) => (it ? [[idOf(it), it]] : []))).values()) {
      const live = await getLive(run, ref);
      if (!live || healthOfHook(live).status !== "InProgress") continue;
      if (isJob(live) ? !(await isRunningJob(run, live)) : podProblem(live)) continue;
      const message = `${subjectOf(ref)}, an earlier hook, is still running`;
      run.emit({ type: "waiting", message: `${message}; waiting for it` });
      if ((await this.#await(ref, live.metadata.resourceVersion)).status !== "InProgress") continue;
      this.awaited = ref;
      const details = { object: ref, retryable: true };
      throw new KeelsonError("NotHealthy", `${message}; wait for it, or delete it`, details);
    }
  }

  #await(ref: ObjectRef, since: string | undefined): Promise<HealthEntry> {
    const { run, set, objects } = this.#context;
    const secrets = objects.filter(isSecret).map(({ apiVersion, kind, metadata }) => {
      return {
        apiVersion,
        kind,
        namespace: metadata.namespace ?? set.namespace,
        name: metadata.name,
      };
    });
    return awaitHook(run, ref, since, secrets);
  }

  /** A hook that has not ended stays as it is, and the next run waits for it again. */
  async #fail(
    hooks: readonly KubeObject[],
    position: number,
    health: HealthEntry,
    add: AddChanges,
  ): Promise<void> {
    const { run } = this.#context;
    const event = this.#now.events[0] as HookEvent;
    const { status, message, log = [] } = health;
    const hasFailed = status === "Failed" || status === "NotFound";
    const heading = hasFailed
      ? `the ${event} hook failed`
      : `${hasTimedOut(run) ? `${(run.signal.reason as Error).message}: ` : ""}the ${event} hook has not finished`;
    const errorWith = (lines: string[]): KeelsonError => {
      const problem = { ref: health, message: lines.join("\n"), retryable: !hasFailed };
      return problemsError("NotHealthy", heading, [problem], ": ");
    };
    const entry = hookEntryOf(refOf({ ...health, metadata: health }), [event]);
    add({ entries: [{ ...entry, action: hasFailed ? "failed" : "created", status, message }] });
    if (hasFailed) {
      await this.#save({ failure: errorWith([message]).message, running: undefined });
      // The hook's failure is the one to report.
      await this.#deleteBy("hook-failed", hooks.slice(position, position + 1))
        .then(() => this.#deleteBy("hook-succeeded", hooks.slice(0, position)))
        .catch(() => undefined);
    }
    throw errorWith([message, ...logLinesOf(log)]);
  }

  async #deleteBy(policy: DeletePolicy, hooks: readonly KubeObject[]): Promise<void> {
    const { run, set } = this.#context;
    for (const hook of hooks.filter((it) => hasDeletePolicy(it, policy)).reverse()) {
      const desired = await desiredHook(run, set, hook, "");
      this.awaited = desired.ref;
      await deleteHook(this.#context, desired);
    }
  }
}
