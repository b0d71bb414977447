// Builds and sends the REST requests for one API resource.
import type { Signals } from "../../async/interruption.js";
import { sleep } from "../../async/timers.js";
import { scrubEmbeddedSecrets, scrubSecret } from "../../masking/text-masking.js";
import { KeelsonError, messageOf } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { refOf, type ObjectRef } from "../../objects/identity.js";
import { escapedForYaml, stringifyJson } from "../../objects/json.js";
import { isSecret } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { ApiError } from "../api-error.js";
import type { ApiResource } from "../discovery/api-catalog.js";
import type { Discovery } from "../discovery/discovery.js";
import type { Headers } from "../http/headers.js";
import type { ApiRequest, Transport } from "../http/transport.js";
import { isDeniedByAdmission } from "../server-messages.js";
import type { ChangesOptions, ListOptions, ObjectList, SelectOptions } from "./request-options.js";
import { decodeWatch, type WatchFrame } from "./watch-stream.js";

export interface Session {
  transport: Transport;
  discovery: Discovery;
  /** The impersonation headers. */
  headers: Headers;
  lifetime: Signals;
  maskWarning?: ApiRequest["maskWarning"];
}

export type Query = Record<string, string | number | boolean | undefined>;

export interface Call {
  /** Absent for all namespaces. */
  namespace?: string;
  /** Absent for a collection. */
  name?: string;
  subresource?: string;
  method: string;
  repeatable: boolean;
  query?: Query;
  body?: unknown;
  contentType?: string;
  metadataOnly?: boolean;
  urgent?: boolean;
  quiet?: boolean;
}

const pageSize = { metadata: 5000, whole: 2000, retained: 250 };

/** Discovery briefly lists a deleted kind, so it is read again after each of these delays. */
const discoveryLags = [0, 50, 200, 750];

export class ResourceEndpoint {
  constructor(
    private readonly session: Session,
    private readonly resource: ApiResource,
    private readonly signal: AbortSignal | undefined,
  ) {}

  get isNamespaced(): boolean {
    return this.resource.namespaced;
  }

  get hasStatusSubresource(): boolean {
    return this.resource.subresources.includes("status");
  }

  async rediscovered(): Promise<ResourceEndpoint> {
    const { session, signal } = this;
    session.discovery.invalidate();
    const resource = await session.discovery.require(this.resource, { signal });
    return new ResourceEndpoint(session, resource, signal);
  }

  refOf(name: string, { namespace }: Call): ObjectRef {
    const { apiVersion, kind, namespaced } = this.resource;
    const metadata = { name, namespace: namespaced ? namespace : undefined };
    return refOf({ apiVersion, kind, metadata });
  }

  async call(call: Call): Promise<KubeObject> {
    const request = this.#request(call, "PartialObjectMetadata");
    return this.#withKind(
      await this.#json(request).catch((error) => this.#withoutStoredValues(error, call)),
    );
  }

  /** A policy or webhook may quote the stored Secret, whose values the request does not hold. */
  async #withoutStoredValues(error: unknown, { namespace, name, method }: Call): Promise<never> {
    const isDenied = error instanceof ApiError && isDeniedByAdmission(error.message);
    if (!isDenied || !isSecret(this.resource) || !name || method === "GET") throw error;
    const stored = await this.call({ namespace, name, method: "GET", repeatable: true }).catch(
      () => undefined,
    );
    for (const it of [error, ...error.causes]) it.message &&= scrubSecret(it.message, stored);
    error.stack &&= scrubSecret(error.stack, stored);
    throw error;
  }

  /** The whole answer of a subresource that gives text, such as a log. */
  async text(call: Call, once = false): Promise<string> {
    return (await this.session.transport.text({ ...this.#request(call, ""), once })).text;
  }

  /** The same as it arrives, however long that takes. */
  stream(call: Call): AsyncIterable<Buffer> {
    return this.session.transport.stream({ ...this.#request(call, ""), streamFor: Infinity });
  }

  /** With `once`, a failed page is not retried. */
  async list(options: ListOptions, once = false): Promise<ObjectList<KubeObject>> {
    const { limit = Infinity, metadataOnly, quiet, retain } = options;
    let { mayLag } = options;
    let size = pageSize[retain ? "retained" : metadataOnly ? "metadata" : "whole"];
    let items: KubeObject[] = [];
    let next: string | undefined;
    for (;;) {
      const wanted = Math.max(1, Math.min(size, limit - items.length));
      const query = mayLag
        ? { resourceVersion: "0" }
        : { limit: wanted === Infinity ? undefined : wanted, continue: next };
      const request = this.#request(selecting(options, query), "PartialObjectMetadataList");
      let page: Fields;
      try {
        page = await this.#json({ ...request, large: true, once, quiet });
      } catch (error) {
        if (mayLag) {
          // One piece may be past the limit of a response. Any other error comes again.
          mayLag = false;
          continue;
        }
        if (!next || !(error instanceof ApiError) || error.status !== 410) throw error;
        // The snapshot expired between pages, and would again: take the list in one piece.
        [items, next, size] = [[], undefined, Infinity];
        continue;
      }
      const listed = this.#itemsOf(page);
      items = items.concat(retain ? listed.flatMap((it) => retain(it) ?? []) : listed);
      next = fieldAt<string>(page, "metadata", "continue");
      if (!next || items.length >= limit) {
        const resourceVersion = fieldAt<string>(page, "metadata", "resourceVersion") ?? "";
        return { items: items.slice(0, limit), resourceVersion };
      }
    }
  }

  /** The events of one watch request, until the server ends it. An ERROR event is thrown. */
  async *changes(options: ChangesOptions, resourceVersion: string): AsyncGenerator<WatchFrame> {
    // Spread out, so that watches opened together are not renewed together.
    const timeoutSeconds = Math.round(300 * (1 + Math.random()));
    const query = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds };
    const request = this.#request(selecting(options, query), "PartialObjectMetadata");
    const { transport } = this.session;
    const chunks = transport.stream(
      { ...request, once: true, streamFor: timeoutSeconds * 1000 },
      options.onOpen,
    );
    try {
      for await (const { type, object } of decodeWatch(chunks)) {
        if (type === "ERROR") {
          const status = typeof object.code === "number" ? object.code : 500;
          const wait = String(fieldAt<number>(object, "details", "retryAfterSeconds") ?? 0);
          const headers = { "retry-after": wait };
          throw transport.apiError(request, { status, headers, json: object });
        }
        yield { type, object: this.#withKind(object) };
      }
    } catch (error) {
      return await this.#rethrow(error);
    }
  }

  #json(request: ApiRequest): Promise<Fields> {
    return this.session.transport.json(request).catch((error: unknown) => this.#rethrow(error));
  }

  /** A 404 that names no object may mean that the kind itself has gone. */
  async #rethrow(error: unknown): Promise<never> {
    if (error instanceof ApiError && error.status === 404 && !error.missing?.name) {
      for (const lag of discoveryLags) {
        await sleep(lag, this.signal, ...this.session.lifetime);
        await this.rediscovered();
      }
    }
    throw error;
  }

  #request(call: Call, partialKind: string): ApiRequest {
    const { method, repeatable, name, body } = call;
    const { kind } = this.resource;
    const accept = call.metadataOnly
      ? `application/json;as=${partialKind};g=meta.k8s.io;v=v1,application/json`
      : "application/json";
    const headers: Headers = { accept, ...this.session.headers };
    if (body !== undefined) headers["content-type"] = call.contentType ?? "application/json";
    return {
      method,
      path: resourcePath(this.resource, call),
      headers,
      body: body === undefined ? undefined : this.#encode(body),
      repeatable,
      // A throttled Lease renewal could lose the leadership.
      urgent: call.urgent ?? kind === "Lease",
      quiet: call.quiet,
      signals: [this.signal, ...this.session.lifetime],
      object: name === undefined ? undefined : this.refOf(name, call),
      scrub: (text) => (isSecret(this.resource) ? scrubSecret : scrubEmbeddedSecrets)(text, body),
      maskWarning: this.session.maskWarning,
    };
  }

  #encode(body: unknown): string {
    try {
      // The server reads an apply's body as YAML.
      return escapedForYaml(stringifyJson(body));
    } catch (cause) {
      const problem = `the ${this.resource.kind} cannot be written as JSON: ${messageOf(cause)}`;
      throw new KeelsonError("InvalidInput", problem, { cause });
    }
  }

  #itemsOf({ items, kind }: Fields): KubeObject[] {
    if (Array.isArray(items)) return (items as Fields[]).map((item) => this.#withKind(item));
    if (String(kind).endsWith("List")) return [];
    throw new KeelsonError(
      "Unavailable",
      `the server did not answer with a list of ${this.resource.plural}`,
    );
  }

  /** List items come with no kind, and metadata-only answers with one of their own. */
  #withKind(object: Fields): KubeObject {
    if (object.kind === undefined || object.kind === "PartialObjectMetadata") {
      object.apiVersion = this.resource.apiVersion;
      object.kind = this.resource.kind;
    }
    return object as KubeObject;
  }
}

function selecting(options: SelectOptions, more: Query): Call {
  const { namespace, labelSelector, fieldSelector, metadataOnly } = options;
  const query = { labelSelector, fieldSelector, ...more };
  return { method: "GET", repeatable: true, namespace, metadataOnly, query };
}

function resourcePath(resource: ApiResource, call: Call): string {
  const { apiVersion, kind, plural, namespaced } = resource;
  const { namespace, name, subresource, query = {} } = call;
  let path = `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
  if (namespaced && namespace !== undefined) {
    path += `/namespaces/${segment(namespace, "a namespace")}`;
  }
  path += `/${plural}`;
  if (name !== undefined) path += `/${segment(name, `the name of a ${kind}`)}`;
  if (subresource) path += `/${segment(subresource, "a subresource")}`;
  const given = Object.entries(query).filter(([, value]) => value !== "");
  return withQuery(path, Object.fromEntries(given));
}

export function withQuery(
  path: string,
  query: Record<string, Query[string] | readonly string[]>,
): string {
  const parameters = new URLSearchParams();
  for (const [key, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) parameters.append(key, String(value));
  }
  if (parameters.size === 0) return path;
  return `${path}${path.includes("?") ? "&" : "?"}${parameters.toString()}`;
}

/** The API server's rule, so that a name never addresses a collection or another object. */
function segment(text: unknown, what: string): string {
  if (typeof text === "string" && !/^\.{0,2}$|[/%\p{Cs}]/u.test(text)) {
    return encodeURIComponent(text);
  }
  throw new KeelsonError(
    "InvalidInput",
    `${JSON.stringify(text)} cannot be ${what}: it must be text other than "", "." and "..", without "/" or "%"`,
  );
}
