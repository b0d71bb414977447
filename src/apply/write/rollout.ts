import { lastWriteOf } from "../../health/conditions.js";
import { fieldAt } from "../../objects/field-path.js";
import { isSecret, isService } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { count } from "../../objects/phrases.js";
import { asksNotToBeAwaited } from "../input/annotations.js";
import { kindKey } from "../input/scopes.js";
import { changeEntryOf, problemOf, writes, type ApplyStep } from "../plan/apply-step.js";
import type { StepContext } from "../plan/dry-run.js";
import { isOnHold } from "../plan/skip-annotation.js";
import { problemsError } from "../problems.js";
import type { Run } from "../run.js";
import { expires, outcomeOfVanished } from "../wait/expiring-jobs.js";
import { hasHealth } from "../wait/live-health.js";
import { requireAll } from "../wait/not-healthy.js";
import { recordHealth, watchHealth, type Awaited, type Waiting } from "../wait/watch-health.js";
import { execute } from "./apply-steps.js";
import type { Writing } from "./write-step.js";

export interface RolloutHooks {
  /** The ids of the objects that are not healthy while they are inactive. */
  mustWork?: ReadonlySet<string>;
  /** The ids of the objects that are to be pruned afterwards. */
  pruned?: ReadonlySet<string>;
  /** Hears each step that is done, with `live` as the server last showed it. */
  onDone?(step: ApplyStep): void;
  /** Hears the states that a CRD goes through right after it was written. */
  onLive?: (live: KubeObject) => void;
  /** May add to the messages of failed steps. */
  explain?(failed: ApplyStep[]): Promise<ApplyStep[]>;
}

/** Takes a plan from validation through writing to health. */
export class Rollout {
  readonly #context: StepContext;
  readonly #hooks: RolloutHooks;
  readonly #steps: Map<string, ApplyStep>;
  readonly #replacedSecrets: KubeObject[];
  readonly #done = new Set<ApplyStep>();

  constructor(context: StepContext, steps: readonly ApplyStep[], hooks: RolloutHooks = {}) {
    this.#context = context;
    this.#hooks = hooks;
    this.#steps = new Map(steps.map((step) => [step.desired.id, step]));
    this.#replacedSecrets = steps.flatMap(
      (it) => (writes(it) && isSecret(it.desired.ref) && it.live) || [],
    );
  }

  /** Rejects, with all problems at once, unless every step can be taken. */
  async validate(): Promise<void> {
    const failed = [...this.#steps.values()].filter(({ action }) => action === "failed");
    await this.#refuse(failed, "cannot be applied; nothing was changed");
  }

  /** Takes every step that has not been taken yet. */
  async write(beforeWrite?: Writing["beforeWrite"]): Promise<void> {
    const steps = [...this.#steps.values()].filter((step) => !this.#done.has(step));
    this.#context.run.emit({ type: "phase", phase: "apply", total: steps.length });
    await this.writeOnly(steps, beforeWrite);
  }

  async writeOnly(
    steps: readonly ApplyStep[],
    beforeWrite?: Writing["beforeWrite"],
  ): Promise<void> {
    const failed = await execute(
      {
        ...this.#context,
        changing: [...this.#steps.values()].filter(writes).map(({ desired }) => desired),
        awaited: (id) => this.#awaited(this.#steps.get(id) as ApplyStep),
        waiting: () => this.#waiting(),
        beforeWrite,
        onLive: this.#hooks.onLive,
        onDone: (step) => {
          this.#steps.set(step.desired.id, step);
          this.#done.add(step);
          this.#hooks.onDone?.(step);
        },
      },
      steps,
    );
    await this.#refuse(failed, "could not be applied");
  }

  /** Rejects with `NotHealthy` unless everything becomes healthy. */
  async awaitHealth(): Promise<void> {
    const { run } = this.#context;
    const steps = [...this.#steps.values()].filter(
      (step) =>
        (step.action !== "skipped" || isOnHold(step)) && !asksNotToBeAwaited(step.desired.object),
    );
    const watched = await kindsWithHealth(run, steps);
    const isWatched = ({ desired }: ApplyStep): boolean => watched.has(kindKey(desired.ref));
    const mustWait = steps.some((it) => isWatched(it) && !isPlainService(run, it.desired.object));
    const awaited: Awaited[] = [];
    for (const step of steps) {
      if (mustWait && isWatched(step)) awaited.push(this.#awaited(step));
      else run.amend(step.desired.id, { status: "Current" });
    }
    run.emit({ type: "phase", phase: "wait", total: awaited.length });
    const entries = await watchHealth(run, awaited, this.#waiting());
    requireAll(run, recordHealth(run, entries), "Current");
  }

  #waiting(): Waiting {
    const steps = [...this.#steps.values()];
    const written = [...this.#done].flatMap((step) => (writes(step) && step.live) || []);
    return {
      labels: this.#context.labels,
      secrets: steps.map(({ desired }) => desired.ref).filter(isSecret),
      replacedSecrets: this.#replacedSecrets,
      pruned: this.#hooks.pruned,
      lastWrite: written.reduce((last, live) => Math.max(last, lastWriteOf(live)), 0),
    };
  }

  #awaited(step: ApplyStep): Awaited {
    const {
      desired: { id, ref, object },
      live,
      outcome,
    } = step;
    const version = live?.metadata.resourceVersion;
    if (outcome) return { ref, ifAbsent: () => Promise.resolve(outcome) };
    if (version && expires(object)) {
      return { ref, ifAbsent: () => outcomeOfVanished(this.#context.run, ref, version) };
    }
    const need = this.#hooks.mustWork?.has(id) ? "successor" : undefined;
    return { ref, need, written: writes(step) ? version : undefined };
  }

  async #refuse(failed: ApplyStep[], what: string): Promise<void> {
    if (failed.length === 0) return;
    const { run } = this.#context;
    const explained = (await this.#hooks.explain?.(failed)) ?? failed;
    for (const step of explained) run.record(changeEntryOf(step));
    const heading = `${count(failed.length, "object")} ${what}`;
    throw problemsError("ObjectsFailed", heading, explained.map(problemOf));
  }
}

/** Such a Service is healthy once applied. It is watched only lest it go during a wait for others. */
function isPlainService({ healthChecker }: Run, object: KubeObject): boolean {
  return (
    isService(object) &&
    fieldAt(object, "spec", "type") !== "LoadBalancer" &&
    !healthChecker.checkFor(object)
  );
}

async function kindsWithHealth(run: Run, steps: readonly ApplyStep[]): Promise<Set<string>> {
  const samples = new Map(steps.map(({ desired: { ref } }) => [kindKey(ref), ref]));
  const kinds = await run.map([...samples], async ([key, ref]) =>
    (await hasHealth(run, ref)) ? [key] : [],
  );
  return new Set(kinds.flat());
}
