// The library's handle on one set: apply, plan, status and delete.
import { runToChangeSet, type Changes } from "../apply/changes.js";
import type { RunOptions } from "../apply/options.js";
import { withRun, type Run, type RunContext } from "../apply/run.js";
import type { ChangeSet, Plan } from "../objects/change-set.js";
import { checkOptions, trueOrFalse } from "../objects/check-options.js";
import { hasCode } from "../objects/errors.js";
import { idOf } from "../objects/identity.js";
import { deleteSet } from "./delete/delete-set.js";
import { executePlan } from "./execute-plan.js";
import { readInventory } from "./inventory/inventory-secret.js";
import type { Inventory } from "./inventory/inventory.js";
import type { ApplyOptions, DeleteOptions, StatusOptions } from "./options.js";
import { applyChoices } from "./options.js";
import type { SetInput } from "./plan/input.js";
import { planSet } from "./plan/plan-set.js";
import { diffOf } from "./plan/set-plan.js";
import { identifySet, withNamespaceHint, type SetIdentity } from "./set-identity.js";
import { statusOfSet, type SetStatus } from "./status/set-status.js";

/**
 * A named set of objects on one cluster. Its inventory, a Secret on that cluster, records what
 * belongs to it, so that what leaves the input can be deleted and nothing else is.
 */
export class ObjectSet {
  /** The set's name. */
  readonly name: string;
  /** Where the inventory is, and the namespace of members that name none. */
  readonly namespace: string;
  /** @internal */
  readonly identity: SetIdentity;
  readonly #context: RunContext;

  readonly #isNamespaceImplied: boolean;

  /** @internal */
  constructor(context: RunContext, name: string, namespace: string | undefined) {
    this.name = name;
    this.namespace = namespace ?? context.namespace;
    this.#isNamespaceImplied = namespace === undefined;
    this.#context = context;
    this.identity = identifySet(context.owner, name, this.namespace);
  }

  /**
   * Makes the cluster equal to `objects`: validates and applies them, waits until they are
   * healthy, and deletes what left the set. Rejects with `NotHealthy` if they do not become so.
   */
  apply(objects: readonly object[], options?: ApplyOptions): Promise<ChangeSet>;
  /** @internal */
  apply(input: SetInput, options?: ApplyOptions): Promise<ChangeSet>;
  apply(input: SetInput, options: ApplyOptions = {}): Promise<ChangeSet> {
    return this.#changes(options, async (run) => {
      checkOptions(options, applyChoices);
      const plan = await planSet(run, this.identity, input, options);
      return executePlan(run, plan, { onStale: "replan", reconcile: options.reconcile });
    });
  }

  /** What {@link ObjectSet.apply} would do. It writes nothing, and rejects where that would be refused. */
  plan(objects: readonly object[], options?: ApplyOptions): Promise<Plan>;
  /** @internal */
  plan(input: SetInput, options?: ApplyOptions): Promise<Plan>;
  plan(input: SetInput, options: ApplyOptions = {}): Promise<Plan> {
    return this.#changes(options, async (run) => {
      checkOptions(options, applyChoices);
      return diffOf(run, await planSet(run, this.identity, input, { ...options, isPreview: true }));
    });
  }

  /** The health of each member. Rejects with `NotFound` if there is no such set. */
  status(options: StatusOptions = {}): Promise<SetStatus> {
    return this.withRun(options, (run) => statusOfSet(run, this.identity, options.wait ?? false));
  }

  /**
   * Deletes the members, but for data, and then the inventory. A set that is gone gives no entries.
   * If it was given no namespace and another has a set of its name, this rejects with `NotFound`.
   */
  delete(options: DeleteOptions = {}): Promise<ChangeSet> {
    const deleting = { ...options, isNamespaceImplied: this.#isNamespaceImplied };
    return this.#changes(options, (run) => {
      checkOptions(options, { ...applyChoices, orphan: trueOrFalse, dryRun: trueOrFalse });
      return deleteSet(run, this.identity, deleting);
    });
  }

  /** @internal */
  inventory(options: RunOptions): Promise<Inventory | undefined> {
    return this.withRun(options, async (run) => {
      return (await readInventory(run, this.identity))?.inventory;
    });
  }

  /** @internal */
  withRun<T>(options: RunOptions, body: (run: Run) => Promise<T>): Promise<T> {
    const name = { set: this.name, namespace: this.namespace };
    return this.#hinting(withRun(this.#context, options, name, body));
  }

  #changes(options: RunOptions, body: (run: Run) => Promise<Changes>): Promise<ChangeSet> {
    const { name: set, namespace } = this;
    return this.#hinting(runToChangeSet(this.#context, options, { set, namespace }, body));
  }

  #hinting<T>(running: Promise<T>): Promise<T> {
    return running.catch((error: unknown) => {
      if (!this.#isNamespaceImplied || !hasCode(error, "Forbidden")) throw error;
      const isOfInventory = error.object && idOf(error.object) === idOf(this.identity.inventory);
      throw isOfInventory ? withNamespaceHint(error, this.namespace) : error;
    });
  }
}
