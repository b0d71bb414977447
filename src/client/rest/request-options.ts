// The options and results of KubeClient's methods.
import type { KeelsonError } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { KindRef, Scheme } from "../../objects/scheme.js";
import type { LoginListener } from "../auth/login-event.js";
import type { Timing } from "../http/timing.js";

/** How a {@link KubeClient} behaves. */
export interface ClientOptions {
  /** The kinds known by name. By default, the built-in ones. */
  scheme?: Scheme;
  /** The field manager of writes that name none. By default `keelson`. */
  fieldManager?: string;
  /** Called once with each distinct warning that the server sends. */
  onWarning?: (message: string) => void;
  /** Told of each run of the kubeconfig's exec plugin. */
  onLogin?: LoginListener;
  /** @internal */
  timing?: Partial<Timing>;
}

/** Names one object of a kind. */
export interface ObjectOptions {
  /** The object's name. */
  name: string;
  /** By default the configured namespace, else `default`. Ignored for a cluster-scoped kind. */
  namespace?: string;
  /** Ends the call. */
  signal?: AbortSignal;
}

/** What to read. */
export interface GetOptions extends ObjectOptions {
  /** A subresource, such as `status` or `scale`. */
  subresource?: string;
  /** Return only apiVersion, kind and metadata, although the type lists more fields. */
  metadataOnly?: boolean;
  /**
   * Drop the server's warnings, since the user did not ask for this kind.
   * @internal
   */
  quiet?: boolean;
}

/** Selects objects of a kind. */
export interface SelectOptions {
  /** By default, all namespaces. */
  namespace?: string;
  /** Such as `app=web,tier!=cache`. */
  labelSelector?: string;
  /** Such as `metadata.name=web`. */
  fieldSelector?: string;
  /** Return only apiVersion, kind and metadata, although the type lists more fields. */
  metadataOnly?: boolean;
  /**
   * List from the API server's cache, in one piece. That costs it far less, but may lag.
   * @internal
   */
  mayLag?: boolean;
  /**
   * What to keep of each listed object, if anything. The whole list is then never in memory.
   * @internal
   */
  retain?(this: void, object: KubeObject): KubeObject | undefined;
  /** Ends the call. */
  signal?: AbortSignal;
}

/** What to list. */
export interface ListOptions extends SelectOptions {
  /**
   * Stop after this many objects, with no sign that there were more.
   * @internal
   */
  limit?: number;
  /**
   * The resource to list, where several serve the kind.
   * @internal
   */
  plural?: string;
  /**
   * Drop the server's warnings, since the user did not ask for this kind.
   * @internal
   */
  quiet?: boolean;
}

/** The result of a list. */
export interface ObjectList<T> {
  /** The objects. */
  items: T[];
  /** The version from which a watch can start. */
  resourceVersion: string;
}

/** What to watch. */
export interface WatchOptions extends SelectOptions {
  /** Start from this version, without listing first. */
  resourceVersion?: string;
  /** Called with each transient error, before the watch retries. */
  onRetry?: (error: KeelsonError) => void;
}

export interface ChangesOptions extends SelectOptions {
  /** Called once the server has accepted the watch. */
  onOpen?: () => void;
}

/** What a watch yields. `Listed` replaces all earlier state, and can recur at any time. */
export type WatchEvent<T> =
  { type: "Listed"; objects: T[] } | { type: "Added" | "Modified" | "Deleted"; object: T };

/** How to write. */
export interface WriteOptions {
  /** Have the server check the write and answer as if it were made. */
  dryRun?: boolean;
  /** A subresource, such as `status` or `scale`. */
  subresource?: string;
  /** The kind that has the subresource, where the object is of another, as a `Scale` is. */
  parent?: KindRef;
  /** The field manager, in place of the client's. */
  fieldManager?: string;
  /**
   * Answer with apiVersion, kind and metadata alone.
   * @internal
   */
  metadataOnly?: boolean;
  /**
   * Bypass the client's throttle, as a lock's renewal must.
   * @internal
   */
  urgent?: boolean;
  /** Ends the call. */
  signal?: AbortSignal;
}

/** How to apply. */
export interface ServerApplyOptions extends WriteOptions {
  /** Take fields from other managers rather than fail with `Conflict`. */
  force?: boolean;
}

/** What to patch, and with what. */
export interface PatchOptions extends ObjectOptions, Omit<WriteOptions, "parent"> {
  /** The patch: a partial object, or a list of operations for the type `json`. */
  patch: unknown;
  /** The patch's format. By default `merge`. */
  type?: "merge" | "json" | "strategic";
}

/** What to delete, and how. */
export interface DeleteObjectOptions extends ObjectOptions {
  /** Fail with `Conflict` unless the object has this UID. */
  uid?: string;
  /** Fail with `Conflict` unless the object is at this version. */
  resourceVersion?: string;
  /** What becomes of the objects that it owns. By default `Background`. */
  propagation?: "Background" | "Foreground" | "Orphan";
  /** Have the server check the deletion without making it. */
  dryRun?: boolean;
}
