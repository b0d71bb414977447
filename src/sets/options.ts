// The options of the calls on a set.
import { runChoices, type ChangePolicy, type RunOptions } from "../apply/options.js";
import { trueOrFalse, type Choices } from "../objects/check-options.js";
import type { ObjectRef } from "../objects/identity.js";
import type { Patch } from "../sources/patches.js";
import type { Variables } from "../sources/variables.js";
import type { ProjectRecord } from "./inventory/inventory.js";
import type { MaxDeletes } from "./prune/deletion-limit.js";
import type { ReconcileHooks } from "./reconcile-hooks.js";

/** How a set is applied or planned. */
export interface ApplyOptions extends RunOptions, ChangePolicy {
  /** Wait until the set is healthy, and only then prune. On by default. */
  wait?: boolean;
  /** Delete what left the set. On by default; when off, those members stay in the inventory. */
  prune?: boolean;
  /** Create the set's namespace if it is missing. It does not become a member. */
  createNamespace?: boolean;
  /**
   * The most that one prune may delete. By default half the set or three objects, whichever is
   * more, and never all of a set of two or more.
   */
  maxDeletes?: MaxDeletes;
  /** Dry-run every object, instead of trusting versions and digests. */
  verify?: boolean;
  /** The text for each `${keelson.NAME}` in the objects. One that is not defined is an error. */
  variables?: Variables;
  /** Patches for the objects, as in a kustomization. They need the program kustomize. */
  patches?: readonly Patch[];
  /**
   * Whether Helm's hooks are run. By default a chart's are, and in other input the install and
   * upgrade hooks are ordinary members.
   */
  hooks?: boolean;
  /** Leave out a chart's `crds/`. */
  skipCrds?: boolean;
  /** Render the chart again, though it, its values and the cluster's version are as they were. */
  rerender?: boolean;
  /** What the history says of the revision. */
  message?: string;
  /** How many revisions to keep, besides the last healthy one. 10 by default. */
  history?: number;
  /** If the revision fails, return to the one before it. The call rejects all the same. */
  rollbackOnFailure?: boolean;
  /**
   * Where the objects were read, for the history.
   * @internal
   */
  source?: string;
  /**
   * Variables that the user did not give.
   * @internal
   */
  implied?: Variables;
  /** @internal */
  reconcile?: ReconcileHooks;
  /**
   * Objects outside the input whose Namespace and CRD are never pruned, or such CRDs themselves.
   * @internal
   */
  protect?: readonly ObjectRef[];
  /** @internal */
  project?: ProjectRecord;
  /**
   * What the chart looked up has changed. Unlike with `rerender`, its generated passwords stay.
   * @internal
   */
  isRenderOutdated?: boolean;
  /**
   * The objects to take over from other sets of the project: for each id, the ApplySet that has it.
   * @internal
   */
  takesOver?: Record<string, string>;
  /**
   * The members that other sets of the project take over: for each id, that set's `namespace/name`.
   * @internal
   */
  handsOver?: Record<string, string>;
  /**
   * The ApplySet ids of the sets that have left the project.
   * @internal
   */
  formerSets?: readonly string[];
}

/** How a set is planned. */
export interface PlanOptions extends ApplyOptions {
  /** The path of a file to save the plan in, for {@link savedPlan}. */
  out?: string;
  /** The passphrase that encrypts that file. By default that in `KEELSON_PLAN_KEY`. */
  planKey?: string;
}

/**
 * The options that decide what a run does, as plain data.
 * @internal
 */
export type Policy = Omit<ApplyOptions, keyof RunOptions | InputOption | "reconcile">;

/** The options that have done their work once the input is read. */
type InputOption =
  | "variables"
  | "implied"
  | "patches"
  | "skipCrds"
  | "rerender"
  | "isRenderOutdated"
  | "message"
  | "source"
  | "rollbackOnFailure";

/** @internal */
export function policyOf(options: Policy): Policy {
  const { adopt, recreate, conflicts, deleteData, wait, prune, hooks, history } = options;
  const {
    createNamespace,
    maxDeletes,
    verify,
    protect,
    project,
    takesOver,
    handsOver,
    formerSets,
  } = options;
  const writing = { adopt, recreate, conflicts, createNamespace, verify, wait };
  const ofProject = { protect, project, takesOver, handsOver, formerSets };
  return { ...writing, ...ofProject, prune, deleteData, maxDeletes, hooks, history };
}

/** @internal */
export const applyChoices: Choices<ApplyOptions> = {
  ...runChoices,
  prune: trueOrFalse,
  createNamespace: trueOrFalse,
  verify: trueOrFalse,
  maxDeletes: [],
  reconcile: [],
  protect: [],
  project: [],
  isRenderOutdated: [],
  takesOver: [],
  handsOver: [],
  formerSets: [],
  patches: [],
  hooks: trueOrFalse,
  skipCrds: trueOrFalse,
  rerender: trueOrFalse,
  message: [],
  history: [],
  rollbackOnFailure: trueOrFalse,
  source: [],
  implied: [],
};

/** How a set is rolled back. */
export interface RollbackOptions extends Omit<
  ApplyOptions,
  "variables" | "patches" | "skipCrds" | "rerender" | "rollbackOnFailure"
> {
  /** By default the last healthy revision before the current one. */
  revision?: number;
  /** Return the plan, and write nothing. */
  dryRun?: boolean;
}

/** Which revision to read, and how. */
export interface GetRevisionOptions extends RunOptions {
  /** By default the current one. */
  revision?: number;
  /** Show the values of Secrets, which are otherwise masked wherever they stand. */
  showSecrets?: boolean;
}

/** How a set is deleted. */
export interface DeleteOptions extends RunOptions, Pick<ChangePolicy, "deleteData"> {
  /** Whether the pre-delete and post-delete hooks are run. On by default. */
  hooks?: boolean;
  /** Leave the members in place, and only take the set's labels off them. */
  orphan?: boolean;
  /**
   * Also delete what cannot be proved the caller's: objects that bear the set's labels but were
   * made anew, or a set whose Manifest cannot be seen from here and is gone for good.
   */
  adopt?: boolean;
  /** Return what would be done, and write nothing. */
  dryRun?: boolean;
  /** @internal */
  reconcile?: ReconcileHooks;
}

/** How a set's health is read. */
export interface StatusOptions extends RunOptions {
  /** Wait until the set is healthy, one member has failed, or time is up. */
  wait?: boolean;
}
