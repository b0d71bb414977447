// The library's handle on one set: apply, plan, status and delete.
import { runToChangeSet, type Changes } from "../apply/changes.js";
import { runChoices, type RunOptions } from "../apply/options.js";
import { withRun, type Run, type RunContext } from "../apply/run.js";
import type { ChangeSet, Plan } from "../objects/change-set.js";
import { checkOptions, trueOrFalse } from "../objects/check-options.js";
import type { AnyObject, Checked } from "../objects/checked.js";
import { hasCode, KeelsonError } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import { idOf } from "../objects/identity.js";
import { isObjectSource, type ObjectSource } from "../sources/object-source.js";
import { checkTexts } from "../sources/source-options.js";
import { deleteSet } from "./delete/delete-set.js";
import { executePlan, type RunResult } from "./execute-plan.js";
import { storedRevisionOf } from "./history/history-options.js";
import { afterRollingBack } from "./history/rollback-on-failure.js";
import { historyOf, revisionOf, type Revision, type SetHistory } from "./history/show-history.js";
import { testSet } from "./hooks/test-set.js";
import { readInventory } from "./inventory/inventory-secret.js";
import type { Inventory } from "./inventory/inventory.js";
import { OtherOwnerError } from "./inventory/other-owner.js";
import type {
  ApplyOptions,
  DeleteOptions,
  GetRevisionOptions,
  PlanOptions,
  RollbackOptions,
  StatusOptions,
} from "./options.js";
import { applyChoices } from "./options.js";
import { refuseIfElsewhere } from "./other-namespaces.js";
import type { ReadContent, SetContent, SetInput } from "./plan/input.js";
import { planSet } from "./plan/plan-set.js";
import { refusalOf, type SetPlan } from "./plan/set-plan.js";
import { checkSaved, executeSaved, optionsOfSaved } from "./saved-plan/apply-saved.js";
import { startPlan } from "./saved-plan/plan-writer.js";
import { readIfSaved, type SavedPlan } from "./saved-plan/saved-plan.js";
import { diffAndSave, type SavedSet, type Saving } from "./saved-plan/saved-set.js";
import { identifySet, noSuchSet, withNamespaceHint, type SetIdentity } from "./set-identity.js";
import { statusOfSet, type SetStatus } from "./status/set-status.js";

type Input = SetInput | ObjectSource | SavedPlan;
type NoList = Exclude<Input, readonly object[]>;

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
   * Makes the cluster equal to `input`: validates and applies its objects, waits until they are
   * healthy, and deletes what left the set. Rejects with `NotHealthy` if they do not become so.
   */
  apply<const T extends readonly AnyObject[]>(
    input: Checked<T> | ObjectSource | SavedPlan,
    options?: ApplyOptions,
  ): Promise<ChangeSet>;
  /** @internal */
  apply<const T extends readonly AnyObject[]>(
    input: Checked<T> | NoList,
    options?: ApplyOptions,
  ): Promise<ChangeSet>;
  async apply(input: Input, given: ApplyOptions = {}): Promise<ChangeSet> {
    const saved = await readIfSaved(input, given);
    const options = saved ? optionsOfSaved(saved, given) : given;
    const execute = async (run: Run): Promise<RunResult> => {
      checkOptions(options, applyChoices);
      if (saved) return executeSaved(run, this.identity, saved, options);
      const loading = loadOnce(run, input as SetInput);
      const planAgain = (): Promise<SetPlan> => planSet(run, this.identity, loading, options);
      return executePlan(run, await planAgain(), { reconcile: options.reconcile, planAgain });
    };
    let result: RunResult | undefined;
    try {
      return await this.changes(options, async (run) => (result = await execute(run)));
    } catch (error) {
      if (!options.rollbackOnFailure || !result || !(error instanceof KeelsonError)) throw error;
      throw await afterRollingBack(error, result, options, (stored, it) => this.apply(stored, it));
    }
  }

  /** What {@link ObjectSet.apply} would do. It writes nothing, and rejects where that would be refused. */
  plan<const T extends readonly AnyObject[]>(
    input: Checked<T> | ObjectSource | SavedPlan,
    options?: PlanOptions,
  ): Promise<Plan>;
  /** @internal */
  plan<const T extends readonly AnyObject[]>(
    input: Checked<T> | NoList,
    options?: PlanOptions,
  ): Promise<Plan>;
  async plan(input: Input, { out, planKey, ...options }: PlanOptions = {}): Promise<Plan> {
    checkTexts("plan", {}, { out, planKey });
    const saved = await readIfSaved(input, { ...options, out });
    if (out === undefined) return this.preview(saved ? { saved } : (input as SetInput), options);
    const writer = await startPlan(out, planKey);
    const plan = await this.preview(input as SetInput, options, writer.on());
    await writer.write();
    return plan;
  }

  /**
   * Rejects where applying the saved plan would be refused before its first write.
   * @internal
   */
  async check(input: SavedPlan, options: ApplyOptions): Promise<ChangeSet> {
    const saved = await input.read();
    return this.changes(options, async (run) =>
      refusalOf(run, await checkSaved(run, this.identity, saved, {})),
    );
  }

  /** @internal */
  preview(
    input: SetInput | { saved: SavedSet },
    options: ApplyOptions,
    saving?: Saving,
  ): Promise<Plan> {
    return this.changes(options, async (run) => {
      checkOptions(options, applyChoices);
      const previewing = { ...options, isPreview: true };
      const saved = fieldAt<SavedSet>(input, "saved");
      const plan = await (saved
        ? checkSaved(run, this.identity, saved, previewing)
        : planSet(run, this.identity, loadOnce(run, input as SetInput), previewing));
      return diffAndSave(run, plan, options, saving);
    });
  }

  /**
   * Applies a stored revision as a new one, under every guard of {@link ObjectSet.apply}. It needs
   * no source, and runs no Job that the revision has run before.
   */
  async rollback({ revision, dryRun, ...options }: RollbackOptions = {}): Promise<Plan> {
    checkOptions({ dryRun }, { dryRun: trueOrFalse });
    const input = { storedRevision: storedRevisionOf(revision, "previous") };
    return dryRun ? this.plan(input, options) : this.apply(input, options);
  }

  /** The revisions that the set keeps. Rejects with `NotFound` if there is no such set. */
  history(options: RunOptions = {}): Promise<SetHistory> {
    return this.withRun(options, this.#asOwner(historyOf));
  }

  /** What a revision declared: its objects, and a chart's values and notes. */
  get(options: GetRevisionOptions = {}): Promise<Revision> {
    return this.withRun(
      options,
      this.#asOwner((run, set) => {
        checkOptions(options, { ...runChoices, revision: [], showSecrets: trueOrFalse });
        return revisionOf(run, set, options);
      }),
    );
  }

  /** Runs the current revision's test hooks. Rejects with `NotHealthy` at the first that fails. */
  test(options: RunOptions = {}): Promise<ChangeSet> {
    return this.changes(options, this.#asOwner(testSet));
  }

  /** The health of each member. Rejects with `NotFound` if there is no such set. */
  status(options: StatusOptions = {}): Promise<SetStatus> {
    return this.withRun(
      options,
      this.#asOwner((run, set) => statusOfSet(run, set, options.wait ?? false)),
    );
  }

  /**
   * Deletes the members, but for data, and then the inventory. A set that is gone gives no entries.
   * If it was given no namespace and another has a set of its name, this rejects with `NotFound`.
   */
  delete(options: DeleteOptions = {}): Promise<ChangeSet> {
    const deleting = { ...options, isNamespaceImplied: this.#isNamespaceImplied };
    return this.changes(
      options,
      this.#asOwner(async (run, set) => {
        checkOptions(options, { ...applyChoices, orphan: trueOrFalse, dryRun: trueOrFalse });
        const changes = await deleteSet(run, set, deleting);
        if (run.anyOwner && changes.error instanceof OtherOwnerError) throw changes.error;
        return changes;
      }),
    );
  }

  /**
   * This set, for the calls that take no input, as the owner that its inventory names.
   * @internal
   */
  ofAnyOwner(): ObjectSet {
    const namespace = this.#isNamespaceImplied ? undefined : this.namespace;
    return new ObjectSet({ ...this.#context, anyOwner: true }, this.name, namespace);
  }

  /** Each body starts by reading the inventory, so nothing has happened when it is run again. */
  #asOwner<T>(body: (run: Run, set: SetIdentity) => Promise<T>): (run: Run) => Promise<T> {
    return async (run) => {
      try {
        return await body(run, this.identity);
      } catch (error) {
        if (!run.anyOwner || !(error instanceof OtherOwnerError)) throw error;
        const { owner } = error;
        return body({ ...run, owner }, identifySet(owner, this.name, this.namespace));
      }
    };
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
    return this.#hinting(withRun(this.#context, options, name, this.#locating(body)));
  }

  /** @internal */
  changes(options: RunOptions, body: (run: Run) => Promise<Changes>): Promise<ChangeSet> {
    const { name: set, namespace } = this;
    return this.#hinting(
      runToChangeSet(this.#context, options, { set, namespace }, this.#locating(body)),
    );
  }

  /** A set that is not in the default namespace may be in another. */
  #locating<T>(body: (run: Run) => Promise<T>): (run: Run) => Promise<T> {
    if (!this.#isNamespaceImplied) return body;
    return (run) =>
      body(run).catch(async (error: unknown) => {
        const isMissing =
          error instanceof KeelsonError && error.message === noSuchSet(this.identity);
        if (isMissing) await refuseIfElsewhere(run, this.identity);
        throw error;
      });
  }

  #hinting<T>(running: Promise<T>): Promise<T> {
    return running.catch((error: unknown) => {
      if (!this.#isNamespaceImplied || !hasCode(error, "Forbidden")) throw error;
      const isOfInventory = error.object && idOf(error.object) === idOf(this.identity.inventory);
      throw isOfInventory ? withNamespaceHint(error, this.namespace) : error;
    });
  }
}

/** A run may plan more than once, and a pipe can be read only once. */
function loadOnce(run: Run, input: SetInput | ObjectSource): SetInput {
  if (!isObjectSource(input) && typeof input !== "function") return input;
  const onWarning = (message: string): void => run.emit({ type: "warning", message });
  const read: ReadContent = (reading) =>
    typeof input === "function"
      ? input(reading)
      : input.load({ local: true, signal: reading.signal, onWarning });
  let content: Promise<SetContent> | undefined;
  return (reading) => (content ??= read(reading));
}
