// The public API for applying, deleting and awaiting objects without an inventory.
import type { KubeClient } from "../client/kube-client.js";
import type { ChangeSet, HealthEntry, Plan } from "../objects/change-set.js";
import { checkOptions } from "../objects/check-options.js";
import type { AnyObject, Checked } from "../objects/checked.js";
import { withField } from "../objects/field-path.js";
import { refOf, type NamespacedName } from "../objects/identity.js";
import { isCrd, isSecret } from "../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../objects/kube-object.js";
import { copyOrigin } from "../objects/origin.js";
import { substitute, type Variables } from "../sources/variables.js";
import { collectChanges, entriesOrThrow, runToChangeSet } from "./changes.js";
import type { DeleteAction } from "./delete/delete-step.js";
import { ownsWhatStays } from "./delete/dependents.js";
import { executeDeletes } from "./delete/execute-deletes.js";
import { neededNamespaceOrCrd } from "./delete/namespaces-and-crds.js";
import { backsOwnToken } from "./delete/own-credentials.js";
import { grantsOwnRights, roleOfKeptBinding } from "./delete/own-rights.js";
import { isMarkedKeep, isMarkedSkip } from "./input/annotations.js";
import { identify, toDesired } from "./input/desired.js";
import type { Ordered } from "./input/order.js";
import { requireList } from "./input/plain-data.js";
import { takeFromInstallers } from "./managed-fields/transfer-ownership.js";
import { runChoices, type ChangePolicy, type RunOptions } from "./options.js";
import { hasLabels, ownerLabels, ownerNameOf } from "./owner.js";
import { applyFailures, type ApplyStep } from "./plan/apply-step.js";
import { diffOfSteps } from "./plan/diff.js";
import { planSteps, type Planning } from "./plan/plan-steps.js";
import { relationsAmong } from "./plan/relations.js";
import { refuseHeld, skipped } from "./plan/skip-annotation.js";
import { withRun, type Run, type RunContext } from "./run.js";
import { awaitSteps } from "./wait/await-steps.js";
import { requireStatus } from "./wait/not-healthy.js";
import { successorsAmong } from "./wait/successors.js";
import { healthEntryOf, watchHealth, watchTermination } from "./wait/watch-health.js";
import { applySteps } from "./write/apply-steps.js";
import { awaitDiscovery } from "./write/established-crds.js";

/** What every call of a {@link ResourceManager} takes. */
export interface ManagerOptions extends RunOptions {
  /** For objects that name none. By default the context's, or `default`. */
  namespace?: string;
  /** The text for each `${keelson.NAME}` in the objects. One that is not defined is an error. */
  variables?: Variables;
}

/** How a {@link ResourceManager} applies. */
export interface ManagerApplyOptions extends ManagerOptions, ChangePolicy {
  /** Also wait until the objects are healthy. A held change fails the wait. Off by default. */
  wait?: boolean;
}

/** How a {@link ResourceManager} deletes. */
export interface ManagerDeleteOptions extends ManagerOptions, Pick<ChangePolicy, "deleteData"> {
  /** Delete only objects that have this owner's labels, and skip the others. */
  ownedBy?: NamespacedName;
  /** Also wait until the last objects are gone. Off by default. */
  wait?: boolean;
}

const managerChoices = { ...runChoices, namespace: [], ownedBy: [] };

/**
 * Applies, deletes and awaits objects, in stages and concurrently. It has no inventory, so it
 * prunes nothing and writes to any object that it is given. It is for callers with their own
 * inventory.
 */
export class ResourceManager {
  /** The client that it works through. */
  readonly client: KubeClient;
  readonly #context: RunContext;

  /** @internal */
  constructor(context: RunContext) {
    this.client = context.client;
    this.#context = context;
  }

  /** Applies the objects server-side. Nothing is written unless all of them pass a dry run. */
  apply<const T extends readonly AnyObject[]>(
    objects: Checked<T>,
    options: ManagerApplyOptions = {},
  ): Promise<ChangeSet> {
    return runToChangeSet(this.#context, options, {}, async (run) => {
      const [context, planned] = await this.#plan(run, objects, options);
      const applying = { ...context, planned, mustWork: await successorsAmong(run, planned, []) };
      return collectChanges(
        planned.map(({ desired }) => desired),
        async (add) => {
          add(applyFailures(run, planned));
          run.emit({ type: "phase", phase: "apply", total: planned.length });
          const applied = add(await applySteps(applying, planned));
          if (!options.wait) return;
          refuseHeld(applied.entries);
          add(await awaitSteps(applying, applied));
        },
      );
    });
  }

  /** What {@link ResourceManager.apply} would do. It writes nothing. */
  diff<const T extends readonly AnyObject[]>(
    objects: Checked<T>,
    options: ManagerApplyOptions = {},
  ): Promise<Plan> {
    return runToChangeSet(this.#context, options, {}, async (run) => {
      const [, steps] = await this.#plan(run, objects, options);
      return diffOfSteps(run, steps, [], () => applyFailures(run, steps));
    });
  }

  /**
   * Deletes objects, given whole or as references, in reverse order of stages. It keeps data unless
   * `deleteData`, and objects annotated to be kept, with their Namespace and CRD. An absent object
   * has no entry. An outage during a check for data rejects before the next stage.
   */
  delete(objects: readonly object[], options: ManagerDeleteOptions = {}): Promise<ChangeSet> {
    const labels = options.ownedBy && this.ownerLabels(options.ownedBy);
    const guard = (live: KubeObject): DeleteAction | undefined => {
      if (labels && !hasLabels(live, labels)) {
        return { action: "skipped", reason: "NotOwned", message: "it lacks the owner's labels" };
      }
      if (isMarkedSkip(live)) return skipped;
      if (!isMarkedKeep(live)) return undefined;
      return { action: "kept", reason: "Keep", message: "it is annotated to be kept" };
    };
    return this.#withRefs(objects, options, async (run, items) => {
      run.emit({ type: "phase", phase: "delete", total: items.length });
      const dependents = ownsWhatStays({
        refs: items.map(({ ref }) => ref),
        labels,
        stays: (live) => guard(live) !== undefined,
      });
      const guards = [guard, neededNamespaceOrCrd([])];
      const { deleteData, wait: awaitLast = false } = options;
      const ownRights = grantsOwnRights({ going: items.map(({ ref }) => ref) });
      const lastGuards = [dependents, roleOfKeptBinding, backsOwnToken, ownRights];
      const context = { run, labels, guards, lastGuards, deleteData };
      return { entries: entriesOrThrow(await executeDeletes(context, items, { awaitLast })) };
    });
  }

  /**
   * Waits until all objects are healthy, and discovery lists the kinds of the CRDs among them.
   * Rejects with `NotHealthy` when one fails or time is up.
   */
  wait(objects: readonly object[], options: ManagerOptions = {}): Promise<HealthEntry[]> {
    return this.#withRefs(objects, options, async (run, items) => {
      const secrets = items.map(({ ref }) => ref).filter(isSecret);
      const crds = new Map<string, KubeObject>();
      const onLive = (live: KubeObject): void => {
        if (isCrd(live)) crds.set(live.metadata.name, live);
      };
      const entries = await watchHealth(run, items, { awaitAbsent: true, secrets, onLive });
      requireStatus(run, entries, "Current");
      const missing = await awaitDiscovery(run, [...crds.values()], run.nonBlocking ? 0 : Infinity);
      const health = { status: "InProgress", message: "discovery does not list its kind" } as const;
      requireStatus(
        run,
        missing.map((crd) => healthEntryOf(refOf(crd), health)),
        "Current",
      );
      return entries;
    });
  }

  /** Waits until all objects are gone. Rejects with `NotHealthy` when time is up. */
  waitForTermination(objects: readonly object[], options: ManagerOptions = {}): Promise<void> {
    return this.#withRefs(objects, options, async (run, items) => {
      requireStatus(run, await watchTermination(run, items, {}), "NotFound");
    });
  }

  /** The labels that mark an owner's objects. */
  ownerLabels(owner: NamespacedName): Record<string, string> {
    return ownerLabels(this.#context.owner, owner);
  }

  /** Copies of the objects, with an owner's labels added. */
  withOwnerLabels<T extends object>(objects: readonly T[], owner: NamespacedName): T[] {
    return objects.map((object) => {
      const labelled = Object.entries(this.ownerLabels(owner)).reduce(
        (copy, [key, value]) => withField(copy, ["metadata", "labels", key], value),
        { ...object, ...this.client.scheme.kindOf(object) },
      );
      copyOrigin(object, labelled);
      return labelled;
    });
  }

  /** The owner that an object's labels name, if they name one. */
  ownerOf(object: ObjectHead): NamespacedName | undefined {
    return ownerNameOf(this.#context.owner, object);
  }

  async #plan(
    run: Run,
    objects: readonly object[],
    options: ManagerApplyOptions,
  ): Promise<[Planning, ApplyStep[]]> {
    checkOptions(options, managerChoices);
    requireList(objects);
    run.emit({ type: "phase", phase: "plan", total: objects.length });
    const namespace = options.namespace ?? run.namespace;
    const all = await toDesired(run, substitute(objects, options.variables), { namespace });
    const planning: Planning = {
      run,
      namespace,
      relations: relationsAmong(run, all),
      policy: options,
      waits: !!options.wait,
      wasApplied: () => false,
      ownership: (_, live) =>
        options.adopt && takeFromInstallers(live, run.owner.field) !== live ? "adopted" : "ours",
    };
    return [planning, await planSteps(planning, all)];
  }

  #withRefs<T>(
    objects: readonly object[],
    options: ManagerOptions,
    body: (run: Run, items: Ordered[]) => Promise<T>,
  ): Promise<T> {
    return withRun(this.#context, options, {}, async (run) => {
      checkOptions(options, managerChoices);
      const filled = options.variables ? substitute(objects, options.variables) : objects;
      return body(run, await identify(run, filled, options.namespace ?? run.namespace));
    });
  }
}
