// What one reconcile is given, and what it returns.
import { defaultTimeout, type RunOptions } from "../../apply/options.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import type { Inventory } from "../../sets/inventory/inventory.js";
import type { ObjectSet } from "../../sets/object-set.js";
import type { ManagedBy, ReconcileHooks } from "../../sets/reconcile-hooks.js";
import type { Draft } from "../status/draft.js";
import type { FinalizeResult, Reconciled, Status, StatusSummary } from "../status/status.js";
import type { Failure } from "../status/summaries.js";
import type { ReconcilerOptions, ResolvedSpec } from "./options.js";
import type { RecordedRevisions } from "./recorded-revisions.js";
import type { Settings } from "./settings.js";
import type { WatchedKind } from "./shared-watches.js";

/** Most reconciles are for a member's event, and can use any read of the source since the last check. */
export interface LastRead {
  /** By `performance.now()`. */
  since?: number;
}

export interface ReconcileRequest {
  resource: Reconciled;
  options: ReconcilerOptions<Reconciled>;
  settings: Settings;
  /** Why `settings` are only the defaults, under which no set may be applied or deleted. */
  settingsError?: Error;
  startedAt: number;
  isFullCheck: boolean;
  /** By `keelson.dev/reconcile-at`. */
  isRequested: boolean;
  knownRevision: string | undefined;
  /** How the source or its render last failed, while it is too early to try again. */
  knownFailure: SourceFailure | undefined;
  lastRead: LastRead;
  revisions: RecordedRevisions;
  draft: Draft;
  /** The `secretDigest` of what this process last knew to be applied. */
  appliedSecretDigest: string | undefined;
  signal: AbortSignal;
  /** Writes a new state to the status before the reconcile has ended. */
  announce(this: void, summary: StatusSummary, soFar: ReconcileResult): Promise<void>;
  /** Removes `status.appliedDigest`. */
  forgetApplied(this: void): Promise<void>;
  annotateClusterUid(uid: string): Promise<void>;
  /** Its part of the budget for sources. A preview has none. */
  memory?: {
    /** Whether its source was last large enough to count. */
    isNeeded: boolean;
    /** Without `bytes`, for a chart. If false, the reconcile must end with `isDeferred`. */
    ask(bytes?: number): boolean;
    charge(bytes: number): void;
  };
}

export interface ReconcileScope extends ReconcileRequest {
  cluster: Cluster;
  set: ObjectSet;
  managedBy: ManagedBy;
}

export interface Digests {
  revision: string;
  /** Safe to publish. */
  digest: string;
  /** The `digest` that an earlier release published. */
  formerDigest?: string;
  /** Present when `digest` leaves Secret values out. It covers them, so it stays in memory. */
  secretDigest?: string;
  /** `digest` leaves out values, variables or patches too. */
  isCustomized?: boolean;
}

/** A reconcile's outcome, also after a failure. Without `summary` or `failure`, no status is written. */
export interface ReconcileResult {
  summary?: StatusSummary | FinalizeResult;
  failure?: Failure;
  /** Nothing was done, and the resource is enqueued once there is memory for its source. */
  isDeferred?: true;
  spec?: Digests & Pick<ResolvedSpec, "title">;
  redact?: (text: string) => string;
  /** Present if the source gave nothing that could be applied. */
  sourceFailure?: SourceFailure;
  /** The source of the stored revision that is in place instead, if that is known. */
  stored?: Pick<Status, "revision" | "source">;
  isNewRevision?: boolean;
  /** Whether a chart gave other objects than before, as it may for the same revision. */
  isNewRender?: boolean;
  /** Whether the run took the set's lock, or tried to. */
  wrote?: boolean;
  /** Whether every object has been applied. */
  applied?: boolean;
  /** Whether the set has also been healthy, and pruned. */
  complete?: boolean;
  /** As the run planned it, or left it. */
  inventory?: Inventory;
  /** How many members the stored inventory lists. */
  objects?: number;
  changes?: ChangeEntry[];
  setName?: string;
  watched?: WatchedKind[];
  /** On the resource's own cluster. Absent if the resolver was not called. */
  watchedByResolver?: WatchedKind[];
  warnings?: readonly string[];
}

/** A reconcile whose status has been written. */
export interface Reconcile<T = Reconciled> {
  /** With the status that the reconcile began with. */
  before: T;
  /** With the status that it wrote. */
  after: Reconciled;
  result: ReconcileResult;
}

export type SourceFailure = Pick<ReconcileResult, "failure" | "spec" | "redact" | "warnings">;

/** The options of a non-blocking run: a watch requeues the resource instead. */
export function runOptionsOf(
  { settings, signal, managedBy, isRequested, revisions }: ReconcileScope,
  use: { hasInput: boolean },
): RunOptions & { reconcile: ReconcileHooks; hooks?: boolean } {
  // The resource's timeout is for health. A short one must not cut off a large apply.
  const timeout = Math.max(settings.timeout, defaultTimeout);
  const reconcile: ReconcileHooks = {
    managedBy,
    isRequested,
    revisions: {
      trusts: (digest) => revisions.trusts(digest, use),
      record: (...stored) => revisions.record(...stored),
    },
  };
  return { signal, timeout, nonBlocking: true, reconcile, hooks: settings.hooks };
}
