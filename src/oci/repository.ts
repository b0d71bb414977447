// Reads the tags and referrers of one OCI repository, and reads and verifies its manifests and blobs.
import { hasCode, KeelsonError } from "../objects/errors.js";
import { digestOf, hasDigest, isDigest } from "./digest.js";
import { nextUrl } from "./download.js";
import { parseRecord } from "./json-record.js";
import {
  contentError,
  maxArtifactBytes,
  maxListBytes,
  maxListPages,
  maxManifestBytes,
  pastLimit,
} from "./limits.js";
import { layersOf, manifestTypes, type Layer, type OciManifest } from "./manifest.js";
import { locationOf, type Reference } from "./reference.js";
import { RegistrySession, type RegistrySettings } from "./registry-session.js";

const forManifest = {
  accept: manifestTypes,
  limit: { bytes: maxManifestBytes, error: () => pastLimit("its manifest", maxManifestBytes) },
};

export class Repository {
  /** A cache key: the repository and its credentials. */
  readonly key: string;
  /** `HOST/REPOSITORY`, as a reference has it. */
  readonly name: string;
  readonly #session: RegistrySession;

  constructor(
    reference: Reference,
    credentials: readonly string[],
    plainHTTP: boolean,
    settings: RegistrySettings = {},
  ) {
    const { host, repository } = locationOf(reference);
    const base = new URL(`${plainHTTP ? "http" : "https"}://${host}/v2/${repository}/`);
    this.#session = new RegistrySession(base, repository, credentials, settings);
    this.name = `${reference.host}/${reference.repository}`;
    this.key = `${base.href} ${digestOf(JSON.stringify([credentials, settings.tls]))}`;
  }

  /** A digest may name a layer, as Kyma's do. It then stands for an artifact of that one layer. */
  async manifest(tagOrDigest: string, signal: AbortSignal): Promise<OciManifest> {
    try {
      return await this.storedManifest(tagOrDigest, signal);
    } catch (error) {
      if (!isDigest(tagOrDigest)) throw error;
      const digest = tagOrDigest;
      if (hasCode(error, "NotFound"))
        return { digest, layers: [await this.#layer(digest, signal)] };
      // Docker's registry answers 500 when it is asked for a layer as a manifest.
      if (!hasCode(error, "Unavailable")) throw error;
      const layer = await this.#layer(digest, signal).catch(() => undefined);
      // In a real outage, the manifest itself may be served as a blob.
      if (!layer?.content || parseRecord(layer.content)?.schemaVersion) throw error;
      return { digest, layers: [layer] };
    }
  }

  async #layer(digest: string, signal: AbortSignal): Promise<Layer> {
    const limit = {
      bytes: maxArtifactBytes,
      error: () => pastLimit("the layer", maxArtifactBytes),
    };
    const { body } = await this.#session.get(`blobs/${digest}`, { limit, signal });
    if (!hasDigest(body, digest)) throw mismatch(`the layer ${digest}`);
    return { digest, size: body.length, content: body };
  }

  async storedManifest(tagOrDigest: string, signal: AbortSignal): Promise<OciManifest> {
    const options = { ...forManifest, signal };
    const { body, headers } = await this.#session.get(`manifests/${tagOrDigest}`, options);
    const expected = [tagOrDigest, headers["docker-content-digest"]].find(isDigest);
    if (expected && !hasDigest(body, expected)) throw mismatch("the manifest");
    return { digest: expected ?? digestOf(body), layers: layersOf(body) };
  }

  /** Uses HEAD, which counts as no pull. A refusal is ignored, since some proxies allow only GET. */
  async digestOfTag(tag: string, signal: AbortSignal): Promise<string | undefined> {
    const answer = await this.#session.ask(`manifests/${tag}`, {
      ...forManifest,
      head: true,
      signal,
    });
    if (answer instanceof KeelsonError) return undefined;
    return [answer.headers["docker-content-digest"]].find(isDigest);
  }

  async tags(signal: AbortSignal): Promise<string[]> {
    const listed = await this.#list("tags/list", "tags", "application/json", signal);
    return listed.filter((tag) => typeof tag === "string");
  }

  /** The descriptors of the manifests that name this one as their subject. */
  referrers(digest: string, signal: AbortSignal): Promise<unknown[]> {
    return this.#list(`referrers/${digest}`, "manifests", manifestTypes, signal);
  }

  /** The descriptors in the index that has this tag. */
  index(tag: string, signal: AbortSignal): Promise<unknown[]> {
    return this.#list(`manifests/${tag}`, "manifests", manifestTypes, signal);
  }

  async #list(
    path: string,
    field: string,
    accept: string,
    signal: AbortSignal,
  ): Promise<unknown[]> {
    const { base } = this.#session;
    const pages: unknown[] = [];
    const what = `its list of ${field}`;
    const limit = { bytes: maxListBytes, error: () => pastLimit(what, maxListBytes) };
    for (let url = new URL(path, base); pages.length < maxListPages;) {
      const answer = await this.#session.get(url.href, { accept, limit, signal });
      const page = parseRecord(answer.body);
      if (!page) throw contentError(`the answer is not a list of ${field}`);
      pages.push(page[field]);
      limit.bytes -= answer.body.length;
      const [, next] = /<([^<>]*)>\s*;\s*rel="?next\b/.exec(String(answer.headers.link)) ?? [];
      if (next === undefined) return pages.flat();
      url = nextUrl(url, next);
      // It would be sent the credentials.
      if (url.origin !== base.origin) throw contentError(`its ${field} go on at another host`);
    }
    throw contentError(`${what} is past the limit of ${maxListPages} pages`);
  }

  async blob({ digest, size, content }: Layer, signal: AbortSignal): Promise<Buffer> {
    if (content) return content;
    const what = `the layer ${digest}`;
    const limit = { bytes: size, error: () => mismatch(what) };
    const { body } = await this.#session.get(`blobs/${digest}`, { limit, signal });
    if (hasDigest(body, digest)) return body;
    if (body.length < size) throw new KeelsonError("Unreachable", `${what} arrived only in part`);
    throw mismatch(what);
  }
}

function mismatch(what: string): KeelsonError {
  return contentError(`${what} does not match its digest; push the artifact again`);
}
