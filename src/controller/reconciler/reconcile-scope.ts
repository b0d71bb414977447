import type { RunOptions } from "../../apply/options.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import type { Inventory } from "../../sets/inventory/inventory.js";
import type { ObjectSet } from "../../sets/object-set.js";
import type { ManagedBy, ReconcileHooks } from "../../sets/options.js";
import type { Reconciled, StatusSummary } from "../status/status.js";
import type { Phase } from "../status/summaries.js";
import type {
  Hold,
  Hook,
  HookContext,
  ReconcilerOptions,
  ResolvedSpec,
  SetSettings,
  WatchedRef,
} from "./options.js";
import type { Digests } from "./revision.js";

/** A resource's settings, with the defaults filled in. */
export type Settings = SetSettings &
  Required<Pick<SetSettings, "setName" | "targetNamespace" | "interval" | "timeout">>;

/** What a reconcile has learnt and done. It holds as far as it got, also after a failure. */
export interface ReconcileResult {
  phase: Phase;
  spec?: Digests & Pick<ResolvedSpec, "redact">;
  isNewRevision?: boolean;
  /** The inventory that the last run planned on, and the ids whose input differs from it. */
  planned?: { stored: Inventory | undefined; edited: ReadonlySet<string> };
  /** Whether a run has passed its checks, and begun to write. */
  writing?: boolean;
  /** Whether every object has been applied. */
  applied?: boolean;
  /** Whether the set has also been healthy, and pruned. */
  complete?: boolean;
  /** Kept current by the run that read it. */
  inventory?: Inventory;
  changes: ChangeEntry[];
  watched: WatchedRef[];
  warnings: Set<string>;
}

/** One reconcile of one resource. */
export interface ReconcileRequest<T extends Reconciled> {
  resource: T;
  options: ReconcilerOptions<T>;
  settings: Settings;
  /** Whether this is a full consistency check. */
  full: boolean;
  /** Whether `keelson.dev/reconcile-at` asks for it. */
  asked: boolean;
  knownRevision: string | undefined;
  /** The `secretDigest` of what this process last knew to be applied. */
  appliedSecretDigest: string | undefined;
  signal: AbortSignal;
  found: ReconcileResult;
  /** Shows a new state before the work is done. */
  announce(verdict: StatusSummary): Promise<void>;
  /** Takes the last applied revision out of the status. */
  forgetApplied(): Promise<void>;
  /** Annotates the resource with the identity of its cluster. */
  rememberCluster(uid: string): Promise<void>;
}

/** A visit that has reached its cluster. */
export interface ReconcileScope<T extends Reconciled> extends ReconcileRequest<T> {
  cluster: Cluster;
  set: ObjectSet;
  managedBy: ManagedBy;
}

export function settingsOf<T extends Reconciled>(
  resource: T,
  options: ReconcilerOptions<T>,
  hub: Cluster,
): Settings {
  const given = options.settings?.(resource) ?? {};
  const { name, namespace = hub.config.namespace ?? "default" } = resource.metadata;
  return {
    ...given,
    setName: given.setName ?? name,
    targetNamespace: given.targetNamespace ?? namespace,
    interval: given.interval ?? options.interval ?? 600_000,
    timeout: given.timeout ?? 300_000,
  };
}

/** The options of a run that never waits, since the watches say when to look again. */
export function runOptionsOf<T extends Reconciled>({
  settings,
  signal,
  managedBy,
  found,
  asked,
}: ReconcileScope<T>): RunOptions & { reconcile: ReconcileHooks } {
  const run: RunOptions = {
    signal,
    nonBlocking: true,
    // The resource's timeout is for health. However short it is, a large set must still get applied.
    timeout: Math.max(settings.timeout, 300_000),
    onEvent(event) {
      if (event.type === "change") found.changes.push(event.entry);
      if (event.type === "warning") found.warnings.add(event.message);
      if (event.type !== "phase" || found.phase !== "apply") return;
      if (event.phase === "wait" || event.phase === "delete") found.applied = true;
    },
  };
  const onInventory = (inventory: Inventory): void => void (found.inventory = inventory);
  const onPlanned: ReconcileHooks["onPlanned"] = (stored, edited) =>
    void (found.planned = { stored, edited });
  return { ...run, reconcile: { managedBy, isRequested: asked, onInventory, onPlanned } };
}

export function hookContextOf<T extends Reconciled>(
  { cluster, signal, found }: ReconcileScope<T>,
  objects: readonly object[],
): HookContext {
  const { isNewRevision = false } = found;
  const watch = (ref: WatchedRef): void => void found.watched.push(ref);
  return { cluster, objects, isNewRevision, signal, watch, inventory: found.inventory };
}

/** Runs hooks in order, up to the first that holds. */
export async function firstHold<T>(
  hooks: readonly Hook<T>[] = [],
  resource: T,
  context: HookContext,
): Promise<Hold | undefined> {
  for (const hook of hooks) {
    const hold = await hook(resource, context);
    if (hold) return hold;
  }
  return undefined;
}
