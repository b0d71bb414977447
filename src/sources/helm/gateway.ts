// Stands in for the API server during one render, so that helm needs no credentials.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { Memo } from "../../async/memo.js";
import { ApiError } from "../../client/api-error.js";
import type { ApiCatalog } from "../../client/discovery/api-catalog.js";
import type { KubeClient } from "../../client/kube-client.js";
import { secretsIn } from "../../masking/embedded-secrets.js";
import { invalidInput, KeelsonError, messageOf } from "../../objects/errors.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { stringifyJson } from "../../objects/json.js";
import { isSecret } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { formatSize } from "../../objects/size.js";
import type { RenderLimits } from "../renderer/limits.js";
import { aggregatedDocument, aggregatedType, resourceList, withCrds } from "./served-apis.js";

/** What a render sees of the cluster. */
interface GatewayCluster {
  version: Fields;
  catalog: ApiCatalog;
  /** The chart's own. They count as served, with no objects. */
  crds: readonly KubeObject[];
}

interface GatewayOptions {
  client: KubeClient;
  /** Helm starts while this is still being read. */
  view: Promise<GatewayCluster>;
  /** Objects that will exist by then. Their CRDs count as served, and `lookup` finds them by name. */
  expected?: readonly KubeObject[];
  signal: AbortSignal;
  limits: RenderLimits;
}

interface Answer {
  status: number;
  type: string;
  body: string;
}

const apiPath = /^\/(?:api\/([^/]+)|apis\/([^/]+\/[^/]+))(?:\/(.+))?$/;
/** A collection or one object, and so no subresource. */
const objectPath = /^(?:namespaces\/[^/]+\/)?([^/]+)(?:\/[^/]+)?$/;

/** Answers discovery by itself. All that it asks of the cluster is to get and list, for `lookup`. */
export class Gateway {
  /** Why the first request that failed did, with the code that helm's message lacks. */
  failure: KeelsonError | undefined;
  /** As in a render. */
  readonly lookups = new Map<string, ObjectRef>();
  /** Helm sends no token over plain HTTP, so this keeps other local users out. */
  readonly #prefix = `/${randomUUID()}`;
  readonly #answers = new Memo<Promise<Answer>>();
  readonly #fetched: Fields[] = [];
  readonly #server = createServer((request, response) => {
    void this.#answer(request).then(({ status, type, body }) =>
      response.writeHead(status, { "content-type": type }).end(body),
    );
  });
  #served: ApiCatalog | undefined;
  #size = 0;
  #unanswered = 0;

  constructor(private readonly options: GatewayOptions) {}

  /** Listens until `work` ends, which is given the address for helm's kubeconfig. */
  async serve<T>(work: (server: string) => Promise<T>): Promise<T> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const { port } = this.#server.address() as AddressInfo;
    try {
      return await work(`http://127.0.0.1:${port}${this.#prefix}`);
    } finally {
      this.#server.close().closeAllConnections();
    }
  }

  /** Whether helm is waiting for the cluster. */
  get isWaiting(): boolean {
    return this.#unanswered > 0;
  }

  /** The names of a namespace's Secrets that the chart found, or that it makes and looked for. */
  lookedUpSecrets(objects: readonly KubeObject[], namespace: string): string[] {
    const list = `/api/v1/namespaces/${namespace}/secrets`;
    const isSought = (name: string): boolean =>
      [`${list}/${name}`, list, "/api/v1/secrets"].some((path) => this.#answers.has(path));
    const names = [...objects, ...(this.#fetched as KubeObject[])]
      .filter((it) => isSecret(it) && (it.metadata.namespace ?? namespace) === namespace)
      .map(({ metadata }) => metadata.name);
    return [...new Set(names)].filter(isSought).sort();
  }

  /** The values of the Secrets that helm was given. */
  secrets(): string[] {
    // The items of a list have no kind of their own.
    const objects = this.#fetched.flatMap((it) =>
      it.kind === "SecretList" && Array.isArray(it.items)
        ? it.items.map((item: Fields) => ({ ...item, kind: "Secret" }))
        : [it],
    );
    return objects.flatMap(secretsIn);
  }

  async #answer({ method, url = "" }: IncomingMessage): Promise<Answer> {
    // The query is never passed on, so that nothing can be watched.
    const [path = ""] = url.split("?");
    if (!path.startsWith(`${this.#prefix}/`)) return refusal(404, "not found");
    if (method !== "GET") return refusal(405, "a chart can only read");
    this.#unanswered++;
    try {
      return await this.#get(path.slice(this.#prefix.length));
    } catch (error) {
      if (error instanceof KeelsonError) this.failure ??= error;
      // Helm would ask again after some other statuses.
      return refusal(403, messageOf(error));
    } finally {
      this.#unanswered--;
    }
  }

  async #get(path: string): Promise<Answer> {
    const { version, catalog, crds } = await this.options.view;
    const { expected = [] } = this.options;
    const served = (this.#served ??= withCrds(catalog, [...expected, ...crds]));
    if (path === "/version") return found(version);
    if (path === "/api" || path === "/apis") {
      return found(aggregatedDocument(served, path === "/api"), aggregatedType);
    }
    const [, core, apiVersion = core ?? "", rest] = apiPath.exec(path) ?? [];
    const resources = served.get(apiVersion);
    if (!served.has(apiVersion)) return refusal(404, `the cluster does not serve ${apiVersion}`);
    if (!resources) throw new KeelsonError("Unavailable", `the API ${apiVersion} is unavailable`);
    if (rest === undefined) return found(resourceList(apiVersion, resources));

    const [, plural] = objectPath.exec(rest) ?? [];
    if (plural === undefined || plural === "watch" || /%2f|(^|\/)(\.|%2e){1,2}(\/|$)/i.test(rest)) {
      throw invalidInput("a chart can only get and list objects");
    }
    const kind = resources.find((it) => it.plural === plural)?.kind;
    const [, namespace, name = ""] =
      /^(?:namespaces\/([^/]+)\/)?[^/]+(?:\/([^/]+))?$/.exec(rest) ?? [];
    const ref = { apiVersion, kind: kind ?? "", namespace, name };
    if (kind) this.lookups.set(idOf(ref), ref);
    const coming = expected.find(
      (it) => it.apiVersion === apiVersion && idOf(refOf(it)) === idOf(ref),
    );
    if (coming) {
      this.#fetched.push(coming);
      return found(coming);
    }
    if (catalog.get(apiVersion)?.some((it) => it.plural === plural)) {
      return this.#answers.once(path, () => this.#fetch(path));
    }
    const isList = /^(namespaces\/[^/]+\/)?[^/]+$/.test(rest);
    if (!isList || !kind) return refusal(404, "not found");
    return found({ apiVersion, kind: `${kind}List`, metadata: {}, items: [] });
  }

  async #fetch(path: string): Promise<Answer> {
    const { client, limits, signal } = this.options;
    if (this.#answers.size >= limits.lookups) {
      throw invalidInput(`the chart makes more lookups than the limit of ${limits.lookups}`);
    }
    let object: Fields;
    try {
      object = (await client.request(path, { largest: limits.lookupBytes, signal })).json<Fields>();
    } catch (error) {
      // Any other 404 says nothing of the object. Taken for its absence, it would reset a password.
      if (error instanceof ApiError && error.missing) return refusal(404, error.message);
      throw error;
    }
    const answer = found(object);
    if ((this.#size += answer.body.length) > limits.lookupBytes) {
      const limit = formatSize(limits.lookupBytes);
      throw invalidInput(`the chart's lookups fetch more than the limit of ${limit}`);
    }
    this.#fetched.push(object);
    return answer;
  }
}

function found(body: Fields, type = "application/json"): Answer {
  return { status: 200, type, body: stringifyJson(body) };
}

function refusal(code: number, message: string): Answer {
  const reason = code === 404 ? "NotFound" : "Forbidden";
  const status = { apiVersion: "v1", kind: "Status", status: "Failure", code, reason, message };
  return { ...found(status), status: code };
}
