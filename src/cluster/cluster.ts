// The library's handle on one cluster: its client, sets and connections.
import { ServerSideApplier } from "../apply/edit/server-side-applier.js";
import type { Owner } from "../apply/owner.js";
import { ResourceManager } from "../apply/resource-manager.js";
import type { RunContext } from "../apply/run.js";
import type { LoginListener } from "../client/auth/login-event.js";
import type { ConnectionConfig, Impersonation } from "../client/config/connection-config.js";
import { KubeClient } from "../client/kube-client.js";
import type { HealthChecker } from "../health/checks.js";
import type { OptionSyntax } from "../objects/advice.js";
import { checkOptions } from "../objects/check-options.js";
import { KeelsonError } from "../objects/errors.js";
import { defaultNamespace } from "../objects/identity.js";
import { isFields } from "../objects/kube-object.js";
import type { Scheme } from "../objects/scheme.js";
import { listSets, type SetSummary } from "../sets/inventory/list-sets.js";
import { ObjectSet } from "../sets/object-set.js";

/** Which sets to list. */
export interface ListSetsOptions {
  /** By default the context's, or `default`. */
  namespace?: string;
  /** List the sets of every namespace. */
  allNamespaces?: boolean;
  /** Ends the call. */
  signal?: AbortSignal;
}

/**
 * The settings that a managed cluster inherits from its hub.
 * @internal
 */
interface Conventions {
  owner: Owner;
  healthChecker: HealthChecker;
  optionSyntax?: OptionSyntax;
  scheme: Scheme | undefined;
  onWarning: ((message: string) => void) | undefined;
}

/** One cluster, and everything that works on it. {@link connect} makes one. */
export class Cluster implements AsyncDisposable {
  /** The resolved connection settings. Printing them shows no credential. */
  readonly config: ConnectionConfig;
  /** Reads and writes objects of any kind. */
  readonly client: KubeClient;
  /** Applies, deletes and awaits objects, without an inventory. */
  readonly manager: ResourceManager;
  /** Edits live objects. */
  readonly applier: ServerSideApplier;
  /** @internal */
  readonly conventions: Conventions;
  /** @internal */
  readonly context: RunContext;
  readonly #parent: Cluster | undefined;
  readonly #closers: (() => unknown)[] = [];

  private constructor(
    config: ConnectionConfig,
    conventions: Conventions,
    client: KubeClient,
    parent?: Cluster,
  ) {
    const { owner, healthChecker, optionSyntax = "flag" } = conventions;
    const { namespace = defaultNamespace } = config;
    this.config = config;
    this.conventions = conventions;
    this.client = client;
    this.#parent = parent;
    this.context = { client, owner, healthChecker, optionSyntax, namespace };
    this.manager = new ResourceManager(this.context);
    this.applier = new ServerSideApplier(client);
    if (client !== parent?.client) this.onClose(() => client.close());
  }

  /** @internal */
  static open(
    config: ConnectionConfig,
    conventions: Conventions,
    onLogin?: LoginListener,
  ): Cluster {
    const { owner, scheme, onWarning } = conventions;
    const client = new KubeClient(config, {
      scheme,
      onWarning,
      onLogin,
      fieldManager: owner.field,
    });
    return new Cluster(config, { ...conventions, scheme: client.scheme }, client);
  }

  /** The set of that name. Its namespace is by default the context's, or `default`. */
  objectSet(name: string, options: { namespace?: string | undefined } = {}): ObjectSet {
    // A bare namespace string would be ignored, and select another set.
    if (!isFields(options)) {
      throw new KeelsonError("InvalidInput", "objectSet takes a name, and then { namespace }");
    }
    if (options.namespace === undefined) checkOptions(options, { namespace: [] });
    return new ObjectSet(this.context, name, options.namespace);
  }

  /** The sets that have an inventory here, even one that cannot be read. */
  listSets(options: ListSetsOptions = {}): Promise<SetSummary[]> {
    const { namespace = this.context.namespace, allNamespaces, signal } = options;
    return listSets(this.context, { namespace: allNamespaces ? undefined : namespace, signal });
  }

  /**
   * This cluster as another user or with other conventions, over the same connections. Closing
   * the result ends only its own requests and watches.
   * @internal
   */
  derive({
    impersonate = this.config.impersonate,
    ...conventions
  }: Partial<Conventions> & { impersonate?: Impersonation } = {}): Cluster {
    const client = this.client.impersonating(impersonate!);
    const config = { ...this.config, impersonate };
    return new Cluster(config, { ...this.conventions, ...conventions }, client, this);
  }

  /**
   * This cluster with the very same client, which closing the result leaves open.
   * @internal
   */
  lend(): Cluster {
    return new Cluster(this.config, this.conventions, this.client, this);
  }

  /**
   * The cluster that owns the connections.
   * @internal
   */
  get root(): Cluster {
    return this.#parent?.root ?? this;
  }

  /** @internal */
  onClose(closer: () => unknown): void {
    this.#closers.push(closer);
  }

  /**
   * Ends all requests and watches, and closes the connections, those of the clusters that
   * {@link managedCluster} reached through this one too.
   */
  async close(): Promise<void> {
    await Promise.all(this.#closers.splice(0).map((closer) => closer()));
  }

  /** Closes it at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
