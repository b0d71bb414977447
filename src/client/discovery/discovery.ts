// Maps kinds to API resources, like a RESTMapper. Discovery is cached, and read again on a miss.
import type { Signals } from "../../async/interruption.js";
import { SharedTasks } from "../../async/shared-tasks.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupOf } from "../../objects/identity.js";
import type { Fields, TypeMeta } from "../../objects/kube-object.js";
import type { Headers } from "../http/headers.js";
import type { ApiRequest, Transport } from "../http/transport.js";
import { readCatalog, type ApiCatalog, type ApiResource } from "./api-catalog.js";

interface FindOptions {
  signal?: AbortSignal;
  /** Use the cache, even on a miss. */
  cached?: boolean;
  /** The resource to find, where several serve the kind. */
  plural?: string;
}

/** A catalog, with the number of the read that fetched it. */
interface Snapshot {
  catalog: ApiCatalog;
  read: number;
}

const versionLifetime = 10_000;

/** Every cluster serves these, so a run reads its inventory while discovery is under way. */
const secrets: ApiResource = {
  apiVersion: "v1",
  kind: "Secret",
  plural: "secrets",
  namespaced: true,
  verbs: ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"],
  subresources: [],
};

export class Discovery {
  readonly #readingVersion = new SharedTasks<Fields>();
  #version: { info: Fields; expires: number } | undefined;
  readonly #reading = new SharedTasks<Snapshot>();
  #known: Snapshot | undefined;
  #reads = 0;
  /** Reads up to this one are out of date. */
  #invalidated = 0;

  constructor(
    readonly transport: Transport,
    private readonly headers: Headers,
    private readonly lifetime: Signals,
  ) {}

  /** Undefined if this version is not served. Throws `Unavailable` if its API is down. */
  find(kind: TypeMeta, options: FindOptions = {}): Promise<ApiResource | undefined> {
    return this.#search(kind, options, () => [kind.apiVersion]);
  }

  /** As {@link find}, but any served version will do, the preferred one first. */
  findAnyVersion(kind: TypeMeta, options: FindOptions = {}): Promise<ApiResource | undefined> {
    return this.#search(kind, options, (all) => [kind.apiVersion, ...versionsOfGroup(all, kind)]);
  }

  /** As {@link find}, but throws `UnknownKind` when it is not served. */
  async require(kind: TypeMeta, options: FindOptions = {}): Promise<ApiResource> {
    const isSecrets = kind.apiVersion === "v1" && kind.kind === "Secret" && !options.plural;
    const found = isSecrets && !this.#known ? secrets : await this.find(kind, options);
    if (found) return found;
    const catalog = this.#known?.catalog ?? (new Map() as ApiCatalog);
    const served = versionsOfGroup(catalog, kind).filter((version) =>
      lookUp(catalog, kind, [version]),
    );
    const advice =
      served.length > 0
        ? `it serves ${kind.kind} in ${served.join(", ")}`
        : "check the spelling, or install its CustomResourceDefinition";
    throw new KeelsonError(
      "UnknownKind",
      `the cluster does not serve ${kind.kind} in ${kind.apiVersion}; ${advice}`,
    );
  }

  /** Reads discovery again. Returns each resource once, at its preferred version. */
  async all(
    options: { signal?: AbortSignal } = {},
  ): Promise<{ resources: ApiResource[]; unavailable: string[] }> {
    const { catalog } = await this.#readAfter(this.#reads, options.signal);
    const resources = new Map<string, ApiResource>();
    for (const resource of [...catalog.values()].flatMap((served) => served ?? [])) {
      const name = `${resource.plural}.${groupOf(resource.apiVersion)}`;
      if (!resources.has(name)) resources.set(name, resource);
    }
    const unavailable = [...catalog.keys()].filter((version) => !catalog.get(version));
    return { resources: [...resources.values()], unavailable };
  }

  /** Everything that is served. Without `cached`, discovery is read again. */
  async catalog({ signal, cached }: Omit<FindOptions, "plural">): Promise<ApiCatalog> {
    return (await this.#readAfter(cached ? this.#invalidated : this.#reads, signal)).catalog;
  }

  /** The server's `/version`. */
  async version(signal: AbortSignal): Promise<Fields> {
    if (!this.#version || performance.now() > this.#version.expires) {
      const info = await this.#readingVersion.join([signal], (shared) =>
        this.#get("/version", "application/json", shared, {}),
      );
      this.#version = { info, expires: performance.now() + versionLifetime };
    }
    return this.#version.info;
  }

  /** The cluster's identity. One request, unthrottled, so that any delay is the server's. */
  async kubeSystemUid(signal: AbortSignal): Promise<string | undefined> {
    const accept = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
    const path = "/api/v1/namespaces/kube-system";
    const namespace = await this.#get(path, accept, signal, { once: true, urgent: true });
    return fieldAt<string>(namespace, "metadata", "uid");
  }

  invalidate(): void {
    this.#invalidated = this.#reads;
  }

  async #search(
    kind: TypeMeta,
    { signal, cached, plural }: FindOptions,
    versionsIn: (catalog: ApiCatalog) => string[],
  ): Promise<ApiResource | undefined> {
    const asked = this.#reads;
    let { catalog } = await this.#readAfter(this.#invalidated, signal);
    let found = lookUp(catalog, kind, versionsIn(catalog), plural);
    if (!found && !cached) {
      // Only a read that began after this call can prove that the kind is absent.
      ({ catalog } = await this.#readAfter(asked, signal));
      found = lookUp(catalog, kind, versionsIn(catalog), plural);
    }
    if (found) return found;
    const down = versionsIn(catalog).find((name) => catalog.has(name) && !catalog.get(name));
    if (down === undefined) return undefined;
    throw new KeelsonError(
      "Unavailable",
      `the API ${down} is unavailable, so ${kind.kind} cannot be reached; check its APIService and the server behind it`,
    );
  }

  async #readAfter(read: number, signal: AbortSignal | undefined): Promise<Snapshot> {
    let snapshot = this.#known;
    while (!snapshot || snapshot.read <= read) {
      snapshot = await this.#reading.join([signal], (shared) => this.#read(shared));
    }
    return snapshot;
  }

  async #read(signal: AbortSignal): Promise<Snapshot> {
    // Callers in this same tick asked before the read began, so it is fresh for them all.
    await Promise.resolve();
    const read = ++this.#reads;
    const catalog = await readCatalog((path, accept, once) =>
      this.#get(path, accept, signal, { large: true, once }),
    );
    return (this.#known = { catalog, read });
  }

  #get(
    path: string,
    accept: string,
    signal: AbortSignal,
    options: Partial<ApiRequest>,
  ): Promise<Fields> {
    const headers = { ...this.headers, accept };
    const signals = [signal, ...this.lifetime];
    return this.transport.json({
      method: "GET",
      path,
      headers,
      signals,
      repeatable: true,
      ...options,
    });
  }
}

function versionsOfGroup(catalog: ApiCatalog, { apiVersion }: TypeMeta): string[] {
  return [...catalog.keys()].filter((version) => groupOf(version) === groupOf(apiVersion));
}

function lookUp(
  catalog: ApiCatalog,
  { kind }: TypeMeta,
  versions: string[],
  plural?: string,
): ApiResource | undefined {
  for (const version of versions) {
    const [found] = (catalog.get(version) ?? [])
      .filter((it) => it.kind === kind && it.plural === (plural ?? it.plural))
      .sort((a, b) => rankOf(b) - rankOf(a));
    if (found) return found;
  }
  return undefined;
}

/**
 * Of several resources for one kind, the one that stores it ranks highest, and then the one that is
 * named after it. OpenShift lists `processedtemplates`, which only renders, before `templates`.
 */
function rankOf({ kind, plural, verbs }: ApiResource): number {
  const storage = ["get", "list", "patch", "delete"].filter((verb) => verbs.includes(verb));
  return storage.length * 2 + Number(plural.startsWith(kind.toLowerCase().slice(0, -1)));
}
