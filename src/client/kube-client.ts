// The Kubernetes API client, like client-go's dynamic client.
import type { AnyObject, CheckedBody } from "../objects/checked.js";
import { invalidInput, KeelsonError } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import { defaultNamespace } from "../objects/identity.js";
import type { KubeObject } from "../objects/kube-object.js";
import { Scheme, type KindRef, type ObjectOf } from "../objects/scheme.js";
import { ApiError } from "./api-error.js";
import type { ConnectionConfig, Impersonation } from "./config/connection-config.js";
import { Discovery } from "./discovery/discovery.js";
import { impersonationHeaders } from "./http/headers.js";
import { defaultTiming } from "./http/timing.js";
import { Transport } from "./http/transport.js";
import { writeCheckingStatus } from "./rest/ignored-status.js";
import { narrowingOptions, refuseMisspelt } from "./rest/misspelt-options.js";
import { followLines, logCall, type LogOptions } from "./rest/pod-logs.js";
import { rawRequest, type RawResponse, type RequestOptions } from "./rest/raw-request.js";
import type {
  ChangesOptions,
  ClientOptions,
  DeleteObjectOptions,
  GetOptions,
  ListOptions,
  ObjectList,
  ObjectOptions,
  PatchOptions,
  ServerApplyOptions,
  WatchEvent,
  WatchOptions,
  WriteOptions,
} from "./rest/request-options.js";
import { ResourceEndpoint, type Call, type Query, type Session } from "./rest/resource-endpoint.js";
import type { WatchFrame } from "./rest/watch-stream.js";
import { listAndWatch } from "./rest/watch.js";

const patchTypes = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  strategic: "application/strategic-merge-patch+json",
};

/**
 * Reads and writes objects of any kind. It connects when first used, and retries what can safely
 * be retried. Every object that it returns carries its apiVersion and kind. A write rejects
 * with `InvalidInput` if it gives a new status that only the `status` subresource would take.
 */
export class KubeClient {
  /** The kinds known by name. */
  readonly scheme: Scheme;
  readonly #config: ConnectionConfig;
  readonly #fieldManager: string;
  readonly #closing = new AbortController();
  readonly #session: Session;
  readonly #ownsTransport: boolean;

  /** @internal */
  constructor(config: ConnectionConfig, options: ClientOptions = {}, parent?: KubeClient) {
    this.scheme = options.scheme ?? new Scheme();
    this.#config = config;
    this.#fieldManager = options.fieldManager ?? "keelson";
    this.#ownsTransport = !parent;
    const headers = impersonationHeaders(config.impersonate);
    const lifetime = [this.#closing.signal];
    if (parent) {
      const shared = parent.#session;
      this.#session = { ...shared, headers, lifetime: [...shared.lifetime, ...lifetime] };
      return;
    }
    const transport = new Transport(config, { ...defaultTiming, ...options.timing }, options);
    const discovery = new Discovery(transport, headers, lifetime);
    this.#session = { transport, discovery, headers, lifetime };
  }

  /** @internal */
  get discovery(): Discovery {
    return this.#session.discovery;
  }

  /** Reads an object. Throws `NotFound` if there is none. */
  async get<const K extends KindRef>(kind: K, options: GetOptions): Promise<ObjectOf<K>> {
    refuseMisspelt(options, narrowingOptions.get);
    const { subresource, metadataOnly, quiet } = options;
    const call = { method: "GET", repeatable: true, subresource, metadataOnly, quiet };
    return (await this.#callOn(kind, options, call)) as ObjectOf<K>;
  }

  /** Reads an object. Undefined only when the server says that it, or its namespace, is not there. */
  async find<const K extends KindRef>(
    kind: K,
    options: GetOptions,
  ): Promise<ObjectOf<K> | undefined> {
    try {
      return await this.get(kind, options);
    } catch (error) {
      const missing = error instanceof ApiError ? error.missing : undefined;
      if (missing?.name && (missing.name === options.name || missing.kind === "namespaces")) {
        return undefined;
      }
      throw error;
    }
  }

  /** Lists objects, reading every page. */
  async list<const K extends KindRef>(
    kind: K,
    options: ListOptions = {},
  ): Promise<ObjectList<ObjectOf<K>>> {
    refuseMisspelt(options, narrowingOptions.list);
    const endpoint = await this.#endpoint(kind, options.signal, options.plural);
    return (await endpoint.list(options)) as ObjectList<ObjectOf<K>>;
  }

  /**
   * Lists objects, then yields each change. Retries transient errors and throws others. Ends
   * without an error when the signal fires or the client closes.
   */
  watch<const K extends KindRef>(
    kind: K,
    options: WatchOptions = {},
  ): AsyncIterable<WatchEvent<ObjectOf<K>>> {
    refuseMisspelt(options, narrowingOptions.list);
    const { signal } = options;
    const signals = [signal, ...this.#session.lifetime];
    const events = listAndWatch(() => this.#endpoint(kind, signal), options, signals);
    return events as AsyncIterable<WatchEvent<ObjectOf<K>>>;
  }

  /**
   * The events of one watch request. Unlike `watch` it never resumes, so no gap goes unnoticed.
   * @internal
   */
  async *changes(
    kind: KindRef,
    options: ChangesOptions,
    resourceVersion: string,
  ): AsyncGenerator<WatchFrame> {
    yield* (await this.#endpoint(kind, options.signal)).changes(options, resourceVersion);
  }

  /** Creates an object. If the answer is lost, the request is not sent again. */
  create<T extends AnyObject, Subresource extends string = string>(
    object: CheckedBody<T, Subresource>,
    options: WriteOptions & { subresource?: Subresource } = {},
  ): Promise<T & KubeObject> {
    return this.#write("POST", object, options);
  }

  /** Replaces an object; only at its `metadata.resourceVersion`, if it has one. */
  replace<T extends AnyObject, Subresource extends string = string>(
    object: CheckedBody<T, Subresource>,
    options: WriteOptions & { subresource?: Subresource } = {},
  ): Promise<T & KubeObject> {
    return this.#write("PUT", object, options);
  }

  /** Applies an object server-side. */
  apply<T extends AnyObject, Subresource extends string = string>(
    object: CheckedBody<T, Subresource>,
    options: ServerApplyOptions & { subresource?: Subresource } = {},
  ): Promise<T & KubeObject> {
    return this.#write("PATCH", object, options);
  }

  /** Patches an object. A JSON patch, and a patch of a subresource but `status`, is not typed. */
  async patch<const K extends KindRef, P = unknown, Subresource extends string = string>(
    kind: K,
    options: PatchOptions & {
      subresource?: Subresource | undefined;
      patch: CheckedBody<P, Subresource, P extends readonly unknown[] ? unknown : ObjectOf<K>>;
    },
  ): Promise<ObjectOf<K>> {
    refuseMisspelt(options, narrowingOptions.patch);
    const { patch, type = "merge", subresource, metadataOnly, urgent } = options;
    return (await this.#callOn(kind, options, {
      method: "PATCH",
      repeatable: type !== "json" || !!options.dryRun || pinsVersion(patch),
      contentType: patchTypes[type],
      query: this.#writeQuery(options),
      body: patch,
      subresource,
      metadataOnly,
      urgent,
    })) as ObjectOf<K>;
  }

  /** Deletes an object. Returns the object if it is still terminating. Throws `NotFound`. */
  async delete<const K extends KindRef>(
    kind: K,
    options: DeleteObjectOptions,
  ): Promise<ObjectOf<K> | undefined> {
    refuseMisspelt(options, narrowingOptions.delete);
    const { uid, resourceVersion, propagation = "Background", dryRun } = options;
    const answer = await this.#callOn(kind, options, {
      method: "DELETE",
      // Without a precondition, a second attempt could delete a successor of the same name.
      repeatable: !!(uid || resourceVersion || dryRun),
      // Bun 1.3 drops the body of a DELETE, which would make a dry run real. The server then reads these.
      query: { propagationPolicy: propagation, uid, resourceVersion, dryRun: dryRun ? "All" : "" },
      body: {
        apiVersion: "v1",
        kind: "DeleteOptions",
        propagationPolicy: propagation,
        preconditions: { uid, resourceVersion },
        dryRun: dryRun ? ["All"] : undefined,
      },
    });
    return isTerminating(answer) ? (answer as ObjectOf<K>) : undefined;
  }

  /** Reads the log of a Pod's container, as far as it goes now. */
  async logs(options: LogOptions): Promise<string> {
    const call = logCall(options, this.#namespace(options.namespace));
    return (await this.#endpoint("Pod", options.signal)).text(call, options.once);
  }

  /**
   * Yields the lines of a container's log as they are written. Ends when the container does, the
   * signal fires or the client closes. Throws if the connection is lost.
   */
  followLogs(options: LogOptions): AsyncIterable<string> {
    const { signal, namespace } = options;
    const call = logCall(options, this.#namespace(namespace), true);
    const open = async (): Promise<AsyncIterable<Buffer>> =>
      (await this.#endpoint("Pod", signal)).stream(call);
    return followLines(open, [signal, ...this.#session.lifetime]);
  }

  /**
   * Sends a request to a path of the API server, such as `/version`. An answer other than 2xx is
   * an `ApiError`. A write that may have arrived is not sent again.
   */
  request(path: string, options: RequestOptions = {}): Promise<RawResponse> {
    return rawRequest(this.#session, path, options);
  }

  /** An impersonating client that shares this client's connections, and closes with it. */
  impersonating(impersonation: Impersonation): KubeClient {
    return this.#as(impersonation);
  }

  /**
   * This client, with the server's warnings about objects passing through `mask`.
   * @internal
   */
  maskingWarnings(mask: (warning: string) => string): KubeClient {
    const client = this.#as(this.#config.impersonate);
    // A run has its own signals, and one more would cost each request a listener.
    Object.assign(client.#session, { lifetime: this.#session.lifetime, maskWarning: mask });
    return client;
  }

  /**
   * Whom this client impersonates, and a client of the user who does so.
   * @internal
   */
  get impersonation(): { as: Impersonation; by: KubeClient } | undefined {
    const { impersonate } = this.#config;
    return impersonate && { as: impersonate, by: this.#as(undefined) };
  }

  /**
   * The claims of the bearer token, unverified. Undefined if it is no JSON Web Token.
   * @internal
   */
  async tokenClaims(signal: AbortSignal): Promise<unknown> {
    const { transport, lifetime } = this.#session;
    const [, payload = ""] =
      (await transport.authorization([signal, ...lifetime]))?.split(".") ?? [];
    try {
      return JSON.parse(Buffer.from(payload, "base64url").toString()) as unknown;
    } catch {
      return undefined;
    }
  }

  #as(impersonation: Impersonation | undefined): KubeClient {
    const options = { scheme: this.scheme, fieldManager: this.#fieldManager };
    return new KubeClient({ ...this.#config, impersonate: impersonation }, options, this);
  }

  /** Ends this client's requests and watches. Idle connections never keep a process alive. */
  close(): Promise<void> {
    this.#closing.abort(new KeelsonError("Aborted", "the client is closed"));
    if (this.#ownsTransport) this.#session.transport.close();
    return Promise.resolve();
  }

  async #endpoint(
    kind: KindRef,
    signal: AbortSignal | undefined,
    plural?: string,
  ): Promise<ResourceEndpoint> {
    const resource = await this.discovery.require(this.scheme.kindOf(kind), { signal, plural });
    return new ResourceEndpoint(this.#session, resource, signal);
  }

  async #callOn(kind: KindRef, target: ObjectOptions, call: Call): Promise<KubeObject> {
    const endpoint = await this.#endpoint(kind, target.signal);
    // A name that is missing must be refused, not taken to mean the whole collection.
    const name = target.name ?? "";
    const placed = { ...call, name, namespace: this.#namespace(target.namespace) };
    return call.method === "PATCH" ? writeCheckingStatus(endpoint, placed) : endpoint.call(placed);
  }

  /** PATCH is a server-side apply. */
  async #write<T extends object>(
    method: "POST" | "PUT" | "PATCH",
    object: object,
    options: ServerApplyOptions,
  ): Promise<T & KubeObject> {
    refuseMisspelt(options, narrowingOptions.write);
    const { subresource, metadataOnly, urgent } = options;
    const kind = this.scheme.kindOf(object);
    const endpoint = await this.#endpoint(options.parent ?? kind, options.signal);
    const namespace = this.#namespace(
      fieldAt<string>(object, "metadata", "namespace") || undefined,
    );
    // Other methods take that option, and here it would leave the object in the default namespace.
    const meant = fieldAt<string>(options, "namespace") ?? namespace;
    if (meant !== namespace && endpoint.isNamespaced)
      throw invalidInput(
        `a write has no option namespace, so nothing was sent; set metadata.namespace to ${meant}`,
      );
    const toCollection = method === "POST" && !subresource;
    const isApply = method === "PATCH";
    return (await writeCheckingStatus(endpoint, {
      method,
      repeatable: method !== "POST" || !!options.dryRun,
      namespace,
      name: toCollection ? undefined : (fieldAt<string>(object, "metadata", "name") ?? ""),
      subresource,
      query: this.#writeQuery(options, isApply),
      contentType: isApply ? "application/apply-patch+yaml" : undefined,
      body: Object.assign({}, object, kind),
      metadataOnly,
      urgent,
    })) as T & KubeObject;
  }

  #namespace(given: string | undefined): string {
    return given ?? this.#config.namespace ?? defaultNamespace;
  }

  #writeQuery(options: ServerApplyOptions, isApply = false): Query {
    return {
      fieldManager: options.fieldManager ?? this.#fieldManager,
      // An apply always refuses unknown fields. Strict would only make the server parse the body
      // again for repeated keys, which stringifyJson never writes.
      fieldValidation: isApply ? "Ignore" : "Strict",
      dryRun: options.dryRun ? "All" : undefined,
      force: (isApply && options.force) || undefined,
    };
  }
}

/** Whether a JSON patch holds only at one resourceVersion, and so cannot take effect twice. */
function pinsVersion(patch: unknown): boolean {
  return (
    Array.isArray(patch) &&
    patch.some((step) => fieldAt(step, "path") === "/metadata/resourceVersion")
  );
}

/** A delete is answered with a Status or with the object, which for some kinds is already gone. */
function isTerminating(answer: KubeObject): boolean {
  if (!fieldAt(answer, "metadata", "deletionTimestamp")) return false;
  const { finalizers = [], deletionGracePeriodSeconds } = answer.metadata;
  return finalizers.length > 0 || deletionGracePeriodSeconds !== 0 || answer.kind === "Namespace";
}
