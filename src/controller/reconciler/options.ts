import type { Impersonation } from "../../client/config/connection-config.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { HealthCheck } from "../../health/checks.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { KindRef } from "../../objects/scheme.js";
import type { Informer } from "../../runtime/informer.js";
import type { Inventory } from "../../sets/inventory/inventory.js";
import type { ApplyOptions } from "../../sets/options.js";
import type { EventRecorder } from "../status/events.js";
import type { State } from "../status/status.js";

/** The objects that a resource stands for. */
export interface ResolvedSpec {
  /** The members of its set. */
  objects: readonly object[];
  /**
   * Names this state of the source in `status.revision`. By default a digest of the objects,
   * without the values of Secrets.
   */
  revision?: string;
  /** What is odd about the source. Each shows in the Ready condition's message, and in an Event. */
  warnings?: readonly string[];
  /**
   * Changes whenever the objects do, and is safe to publish.
   * @internal
   */
  digest?: string;
  /**
   * What an earlier release gave as the `digest` of these objects.
   * @internal
   */
  formerDigest?: string;
  /**
   * Takes out of a message what must not be shown.
   * @internal
   */
  redact?(message: string): string;
}

/** What a resolver is given. */
export interface ResolveContext {
  /** Fires when the reconciler stops, or the cluster is found to be out of reach. */
  signal: AbortSignal;
  /**
   * The revision that was last resolved, when only a change on the target cluster led here. A
   * resolver may then use it again instead of asking its source.
   */
  knownRevision?: string;
}

/** What a hook is given. */
export interface HookContext {
  /** The target cluster, as the user that the set is applied as. */
  cluster: Cluster;
  /** The resolved objects. Empty during deletion, which needs no source. */
  objects: readonly object[];
  /** Whether these objects have yet to be applied and healthy for the first time. */
  isNewRevision: boolean;
  /** Fires when the reconciler stops, or the cluster is found to be out of reach. */
  signal: AbortSignal;
  /** Reconciles again when this object changes on the target cluster; with no name, any of the kind. */
  watch(this: void, ref: WatchedRef): void;
  /**
   * The set's, during deletion.
   * @internal
   */
  inventory?: Inventory;
}

/** One object, or every object of a kind. */
export interface WatchedRef {
  /** The kind's group and version. */
  apiVersion: string;
  /** The kind. */
  kind: string;
  /** By default, all namespaces. */
  namespace?: string;
  /** By default, any name. */
  name?: string;
}

/** Why the reconciler cannot go on yet. It shows in the status, and the hook is asked again. */
export interface Hold {
  /** A word in CamelCase, for the conditions. */
  reason: string;
  /** The same for people. */
  message: string;
}

/** A step of your own. It may run many times, and holds the reconciler back by returning why. */
export type Hook<T> = (resource: T, context: HookContext) => Promise<Hold | void> | Hold | void;

/** A ready check's answer. */
export interface Readiness {
  /** `Warning` counts as ready. `Processing` turns into `Error` at the timeout. */
  state: Exclude<State, "Deleting">;
  /** Why. */
  message: string;
}

/** How one resource's set is kept. */
export interface SetSettings extends Pick<
  ApplyOptions,
  "wait" | "createNamespace" | "adopt" | "recreate" | "deleteData" | "maxDeletes"
> {
  /** The set's name, which must never change. By default the resource's. */
  setName?: string;
  /** The set's namespace, which must never change. By default the resource's. */
  targetNamespace?: string;
  /** Whom to act as on the target cluster. Its watches stay the cluster's own user's. */
  impersonate?: Impersonation;
  /** Health rules, laid over the cluster's. */
  healthChecks?: readonly HealthCheck[];
  /** Milliseconds between full consistency checks. By default the reconciler's. */
  interval?: number;
  /** Milliseconds that a revision may take to become healthy. By default five minutes. */
  timeout?: number;
  /** Apply, repair and delete nothing. If the resource is deleted, its set stays. */
  suspend?: boolean;
  /** Whether what others changed is undone, the default, or only reported. */
  drift?: "Correct" | "Report";
  /** Whether the objects go with the resource, the default, or are released. */
  deletion?: "Delete" | "Orphan";
  /**
   * Stands for the source as it is before the reconcile reads it, for `status.observedSource`.
   * @internal
   */
  observedSource?: string;
}

/** Where a reconciler says what it does. A pino logger is one. */
export interface ReconcilerLog {
  /** Hears of each change of state, and of each object that is written. */
  info(fields: object, message: string): void;
  /** Hears of failures. */
  warn(fields: object, message: string): void;
}

/** What a {@link Reconciler} keeps true, and how. */
export interface ReconcilerOptions<T extends ObjectHead> {
  /** The custom resource. It needs a status subresource that preserves unknown fields. */
  kind: KindRef;
  /** Watch this namespace only. */
  namespace?: string;
  /** The objects that a resource stands for. If it throws, nothing is applied or pruned. */
  resolveSpec(
    this: void,
    resource: T,
    context: ResolveContext,
  ): Promise<ResolvedSpec> | ResolvedSpec;
  /** The cluster to apply to, by default the hub. It is closed once no resource uses it. */
  resolveCluster?(this: void, resource: T, context: { signal: AbortSignal }): Promise<Cluster>;
  /**
   * Resources with one key share one resolved cluster, its watches, and a bound on concurrency. By
   * default each resource resolves its own.
   */
  clusterKey?(this: void, resource: T): string;
  /** How a resource's set is kept. */
  settings?(this: void, resource: T): SetSettings;
  /** Run each time before the objects are applied. */
  preRun?: readonly Hook<T>[];
  /** Run each time all objects have been applied, healthy or not. */
  postRun?: readonly Hook<T>[];
  /** Asked once the objects are healthy. */
  readyCheck?(this: void, resource: T, context: HookContext): Promise<Readiness> | Readiness;
  /** Run before the set is deleted, while its objects still work. */
  preDelete?: readonly Hook<T>[];
  /** The name of a CRD that is never pruned, such as `caches.example.com`. */
  moduleCrd?: string | ((resource: T, context: HookContext) => Promise<string | undefined>);
  /** Milliseconds between full consistency checks. By default ten minutes. */
  interval?: number;
  /** How many resources are reconciled at once. By default 64, and half of that for one namespace's on one cluster. */
  concurrency?: number;
  /** By default nothing is logged. */
  log?: ReconcilerLog;
  /**
   * What a process with several controllers shares among them.
   * @internal
   */
  host?: {
    informer: Informer<T>;
    events: EventRecorder;
    owns(resource: T): boolean;
    observe(outcome: string, seconds: number): void;
  };
}
