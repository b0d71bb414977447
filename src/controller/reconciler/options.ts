// The public options and hooks of `Reconciler`.
import type { Impersonation } from "../../client/config/connection-config.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { HealthCheck } from "../../health/checks.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Kind, KindRef } from "../../objects/scheme.js";
import type { StatusCondition } from "../../runtime/conditions.js";
import type { EventContent, EventRecorder } from "../../runtime/event-recorder.js";
import type { Informer } from "../../runtime/informer.js";
import type { Inventory } from "../../sets/inventory/inventory.js";
import type { ApplyOptions } from "../../sets/options.js";
import type { Chart } from "../../sources/helm/chart.js";
import type { ObjectSource } from "../../sources/object-source.js";
import type { Content, SourceTitle } from "../../sources/source.js";
import type { State, Status } from "../status/status.js";

export const defaultInterval = 600_000;
export const defaultWorkers = 64;
/** How long a controller that stops waits for its last Events to be written. */
export const lastEventsTimeout = 2000;

/** The desired objects of a resource. */
export interface ResolvedSpec<Objects = readonly object[]> extends Pick<
  ApplyOptions,
  "variables" | "patches" | "skipCrds"
> {
  /** The members of its set, which may be none, or a source such as `chart()` gives. */
  objects: Objects;
  /**
   * Names this state of the source in `status.revision`. By default a digest of the objects,
   * without the values of Secrets.
   */
  revision?: string;
  /** Warnings about the source. Each shows in the Ready condition and in an Event. */
  warnings?: readonly string[];
  /**
   * Changes whenever the objects do, and is safe to publish.
   * @internal
   */
  digest?: string;
  /**
   * The `digest` that an earlier release gave these objects.
   * @internal
   */
  formerDigest?: string;
  /**
   * Masks secret values in a message.
   * @internal
   */
  redact?(message: string): string;
  /**
   * Stands in for `objects`.
   * @internal
   */
  chart?: Chart;
  /**
   * The objects were read, so a failure may have left none.
   * @internal
   */
  isFromSource?: boolean;
  /**
   * Stands in for the objects or the chart in `digest`, and is safe to publish.
   * @internal
   */
  sourceDigest?: string;
  /**
   * For `status.source`, and for the set's history.
   * @internal
   */
  title?: SourceTitle;
  /**
   * As a source gives it.
   * @internal
   */
  folder?: Content["folder"];
}

/** The type of a resource's status. */
export type StatusOf<T> = T extends { status?: infer Status } ? Status & {} : object;

/**
 * What a resolver and each hook can do for the resource. What they report is written when the
 * reconcile ends, also if it fails.
 */
export interface ResourceContext<Status = object> {
  /** Fires when the reconciler stops, the cluster becomes unreachable, or the call takes too long. */
  signal: AbortSignal;
  /** The set's name, and a chart's release name. By default it suits any object as a name. */
  setName: string;
  /** Sets status fields of your own. Each stays until it is set again, and undefined removes it. */
  setStatus(this: void, fields: { [Name in keyof Status]?: Status[Name] | undefined }): void;
  /** Sets a condition of your own, at the resource's generation. It does not affect `Ready`. */
  setCondition(
    this: void,
    condition: Pick<StatusCondition, "type" | "status" | "reason"> & { message?: string },
  ): void;
  /** Records an Event about the resource. A repeated one is counted. */
  recordEvent(this: void, event: EventContent): void;
  /**
   * Requeues the resource when this changes: for a resolver on the resource's own cluster, for a
   * hook on the target cluster. It lasts until the next reconcile, so call it in each.
   */
  watch(this: void, ref: WatchedRef): void;
  /** Requeues the resource after this many milliseconds, or a second if that is more. */
  requeueAfter(this: void, delay: number): void;
}

/** What a resolver is given. */
export interface ResolveContext<Status = object> extends ResourceContext<Status> {
  /**
   * The last resolved revision, if only a change on the target cluster caused this reconcile. A
   * resolver may reuse it instead of reading its source.
   */
  knownRevision?: string;
  /**
   * Reads the set's inventory.
   * @internal
   */
  readInventory(this: void): Promise<Inventory | undefined>;
}

/** What a hook is given. */
export interface HookContext<Status = object> extends ResourceContext<Status> {
  /** The target cluster, as the user that the set is applied as. */
  cluster: Cluster;
  /** The resolved objects. Empty during deletion, and in `preRun` for a chart or with patches. */
  objects: readonly object[];
  /** Whether these objects have yet to be applied and healthy for the first time. */
  isNewRevision: boolean;
  /**
   * The set's inventory, during deletion.
   * @internal
   */
  inventory?: Inventory;
}

/** One object, or every object of a kind. */
export interface WatchedRef {
  /** The kind's group and version. By default the scheme's. */
  apiVersion?: string;
  /** The kind. */
  kind: string;
  /** By default, all namespaces. */
  namespace?: string;
  /** By default, any name. */
  name?: string;
}

/** Why the reconcile must wait. It shows in the status, and the hook is called again. */
export interface Hold {
  /** The conditions' reason, in CamelCase. */
  reason: string;
  /** The conditions' message. */
  message: string;
}

/** A step of your own. It may run many times, and pauses the reconcile by returning a hold. */
export type Hook<T> = (
  resource: T,
  context: HookContext<StatusOf<T>>,
) => Promise<Hold | void> | Hold | void;

/** A ready check's answer. */
export interface Readiness {
  /** `Warning` counts as ready. `Processing` turns into `Error` at the timeout. */
  state: Exclude<State, "Deleting">;
  /** The conditions' message. */
  message: string;
}

/** How one resource's set is managed. */
export interface SetSettings extends Pick<
  ApplyOptions,
  "wait" | "createNamespace" | "adopt" | "recreate" | "deleteData" | "maxDeletes" | "history"
> {
  /** The set's name, which must never change. By default as `site-hello-1a2b3c4d`. */
  setName?: string;
  /** The set's namespace, which must never change. By default the resource's. */
  targetNamespace?: string;
  /** The user to impersonate on the target cluster. Watches are not impersonated. */
  impersonate?: Impersonation;
  /** Health rules that override the cluster's. */
  healthChecks?: readonly HealthCheck[];
  /** Milliseconds between full checks. By default the reconciler's. */
  interval?: number;
  /** Milliseconds that a revision may take to become healthy. By default five minutes. */
  timeout?: number;
  /** Apply, repair and delete nothing. If the resource is deleted, its set stays. */
  suspend?: boolean;
  /** Whether drift is corrected, the default, or only reported. */
  drift?: "Correct" | "Report";
  /** Whether the objects are deleted with the resource, the default, or released. */
  deletion?: "Delete" | "Orphan";
  /** Make the resource the controlling owner of its objects, but for those that may hold data. */
  ownerReferences?: boolean;
  /**
   * The source's version before the reconcile reads it, for `status.observedSource`.
   * @internal
   */
  observedSource?: string;
  /**
   * The revision that a Fleet gave: its ID, a digest of its spec, whether it is a rollback, and its source.
   * @internal
   */
  fromFleet?: {
    revision?: string;
    spec: string;
    isRollback: boolean;
    pinned?: Pick<Status, "revision" | "source">;
  };
  /**
   * Whether Helm hooks run.
   * @internal
   */
  hooks?: boolean;
}

/** A reconciler's logger, such as pino's. */
export interface ReconcilerLog {
  /** Logs each change of state, and each object written. */
  info(fields: object, message: string): void;
  /** Logs failures. */
  warn(fields: object, message: string): void;
}

/** The options of a {@link Reconciler}. */
export interface ReconcilerOptions<
  T extends ObjectHead,
  Result =
    | Promise<ResolvedSpec<readonly object[] | ObjectSource>>
    | ResolvedSpec<readonly object[] | ObjectSource>,
> {
  /** The custom resource. It needs a status subresource that preserves unknown fields. */
  kind: Kind<T> | KindRef;
  /** Watch this namespace only. */
  namespace?: string;
  /** Returns a resource's desired objects. If it throws, nothing is applied or pruned. */
  resolveSpec(this: void, resource: T, context: ResolveContext<StatusOf<T>>): Result;
  /** The cluster to apply to, by default the hub. It is closed once no resource uses it. */
  resolveCluster?(this: void, resource: T, context: { signal: AbortSignal }): Promise<Cluster>;
  /**
   * Resources with the same key share a cluster, its watches and a concurrency limit. By default
   * each resource resolves its own cluster.
   */
  clusterKey?(this: void, resource: T): string;
  /** How a resource's set is managed. */
  settings?(this: void, resource: T): SetSettings;
  /** Run each time before the objects are applied. */
  preRun?: readonly Hook<T>[];
  /**
   * May refuse the objects before any write. Unlike `preRun` it sees them rendered and patched.
   * @internal
   */
  checkObjects?(this: void, resource: T, context: HookContext): Promise<void>;
  /** Run each time all objects have been applied, healthy or not. */
  postRun?: readonly Hook<T>[];
  /** Called once the objects are healthy. */
  readyCheck?(
    this: void,
    resource: T,
    context: HookContext<StatusOf<T>>,
  ): Promise<Readiness> | Readiness;
  /** Run before the set is deleted, while its objects still work. */
  preDelete?: readonly Hook<T>[];
  /** The name of a CRD that is never pruned, such as `caches.example.com`. */
  moduleCrd?:
    string | ((resource: T, context: HookContext<StatusOf<T>>) => Promise<string | undefined>);
  /** Milliseconds between full checks. By default ten minutes. */
  interval?: number;
  /** The most concurrent reconciles: by default 64, and half of that per namespace and cluster. */
  concurrency?: number;
  /** By default nothing is logged. */
  log?: ReconcilerLog;
  /**
   * What the controllers of one process share.
   * @internal
   */
  host?: {
    informer: Informer<T>;
    events: EventRecorder;
    owns(resource: T): boolean;
    observe(outcome: string, seconds: number): void;
  };
}
