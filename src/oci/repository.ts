// Reads the tags of one OCI repository, and reads and verifies its manifests and blobs.
import { hasCode, KeelsonError } from "../objects/errors.js";
import { parseChallenges, type Challenge } from "./challenges.js";
import { digestOf, hasDigest, isDigest } from "./digest.js";
import { download, nextUrl, refusalOf, type Answer, type DownloadOptions } from "./download.js";
import { parseRecord } from "./json-record.js";
import {
  contentError,
  maxArtifactBytes,
  maxManifestBytes,
  maxTagBytes,
  maxTagPages,
  maxTokenBytes,
  pastLimit,
} from "./limits.js";
import { layersOf, manifestTypes, type Layer, type Manifest } from "./manifest.js";
import { locationOf, type Reference } from "./reference.js";

const forManifest = {
  accept: manifestTypes,
  limit: { bytes: maxManifestBytes, error: () => pastLimit("its manifest", maxManifestBytes) },
};

/** An answer that might have been another with another credential. */
class Refusal extends KeelsonError {}

interface Login {
  /** Absent for anonymous access. */
  credential?: string;
  /** What the last challenge was answered with. */
  authorization?: string;
}

export class Repository {
  /** A cache key: the repository and its credentials. */
  readonly key: string;
  readonly #base: URL;
  readonly #name: string;
  /** In the order to try them. */
  #logins: Login[];

  constructor(
    reference: Reference,
    credentials: readonly string[],
    plainHTTP: boolean,
    private readonly settings: Pick<DownloadOptions, "tls" | "remedies"> = {},
  ) {
    const { host, repository } = locationOf(reference);
    this.#base = new URL(`${plainHTTP ? "http" : "https"}://${host}/v2/${repository}/`);
    this.#name = repository;
    this.#logins =
      credentials.length > 0 ? credentials.map((credential) => ({ credential })) : [{}];
    this.key = `${this.#base.href} ${digestOf(JSON.stringify([credentials, settings.tls]))}`;
  }

  /** A digest may name a layer, as Kyma's do. It then stands for an artifact of that one layer. */
  async manifest(tagOrDigest: string, signal: AbortSignal): Promise<Manifest> {
    try {
      return await this.#storedManifest(tagOrDigest, signal);
    } catch (error) {
      if (!isDigest(tagOrDigest) || !hasCode(error, "NotFound")) throw error;
      return { digest: tagOrDigest, layers: [await this.#layer(tagOrDigest, signal)] };
    }
  }

  async #layer(digest: string, signal: AbortSignal): Promise<Layer> {
    const limit = {
      bytes: maxArtifactBytes,
      error: () => pastLimit("the layer", maxArtifactBytes),
    };
    const { body } = await this.#get(`blobs/${digest}`, { limit, signal });
    if (!hasDigest(body, digest)) throw mismatch(`the layer ${digest}`);
    return { digest, size: body.length, content: body };
  }

  async #storedManifest(tagOrDigest: string, signal: AbortSignal): Promise<Manifest> {
    const options = { ...forManifest, signal };
    const { body, headers } = await this.#get(`manifests/${tagOrDigest}`, options);
    const expected = [tagOrDigest, headers["docker-content-digest"]].find(isDigest);
    if (expected && !hasDigest(body, expected)) throw mismatch("the manifest");
    return { digest: expected ?? digestOf(body), layers: layersOf(body) };
  }

  /** Uses HEAD, which counts as no pull. A refusal is ignored, since some proxies allow only GET. */
  async digestOfTag(tag: string, signal: AbortSignal): Promise<string | undefined> {
    const answer = await this.#ask(`manifests/${tag}`, { ...forManifest, head: true, signal });
    if (answer instanceof KeelsonError) return undefined;
    return [answer.headers["docker-content-digest"]].find(isDigest);
  }

  async tags(signal: AbortSignal): Promise<string[]> {
    const pages: unknown[] = [];
    const limit = { bytes: maxTagBytes, error: () => pastLimit("its list of tags", maxTagBytes) };
    for (let url = new URL("tags/list", this.#base); pages.length < maxTagPages;) {
      const answer = await this.#get(url.href, { accept: "application/json", limit, signal });
      const page = parseRecord(answer.body);
      if (!page) throw contentError("the answer is not a list of tags");
      pages.push(page.tags);
      limit.bytes -= answer.body.length;
      const [, next] = /<([^<>]*)>\s*;\s*rel="?next\b/.exec(String(answer.headers.link)) ?? [];
      if (next === undefined) return pages.flat().filter((tag) => typeof tag === "string");
      url = nextUrl(url, next);
      // It would be sent the credentials.
      if (url.origin !== this.#base.origin) throw contentError("its tags go on at another host");
    }
    throw contentError(`its list of tags is past the limit of ${maxTagPages} pages`);
  }

  async blob({ digest, size, content }: Layer, signal: AbortSignal): Promise<Buffer> {
    if (content) return content;
    const what = `the layer ${digest}`;
    const limit = { bytes: size, error: () => mismatch(what) };
    const { body } = await this.#get(`blobs/${digest}`, { limit, signal });
    if (hasDigest(body, digest)) return body;
    if (body.length < size) throw new KeelsonError("Unreachable", `${what} arrived only in part`);
    throw mismatch(what);
  }

  async #get(path: string, options: DownloadOptions): Promise<Answer> {
    const answer = await this.#ask(path, options);
    if (answer instanceof KeelsonError) throw answer;
    return answer;
  }

  /** Like a kubelet, tries each credential until one works. Else returns the likeliest refusal. */
  async #ask(path: string, options: DownloadOptions): Promise<Answer | KeelsonError> {
    const refusals: KeelsonError[] = [];
    for (const login of this.#logins) {
      try {
        const answer = await this.#askAs(login, new URL(path, this.#base), {
          ...this.settings,
          ...options,
        });
        this.#logins = [login, ...this.#logins.filter((other) => other !== login)];
        return answer;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        refusals.push(error);
      }
    }
    // That one credential is wrong says the least.
    return refusals.reduce((best, next) => (weightOf(next) > weightOf(best) ? next : best));
  }

  async #askAs(login: Login, url: URL, options: DownloadOptions): Promise<Answer> {
    let answer = await download(url, { ...options, authorization: login.authorization });
    // The target of a redirect must not choose where the credential is sent.
    if (answer.status === 401 && answer.url.origin === url.origin) {
      login.authorization = await this.#authorize(login, answer, options.signal);
      answer = await download(url, { ...options, authorization: login.authorization });
    }
    if (answer.status !== 200) throw this.#refusal(answer);
    return answer;
  }

  /** Returns the Authorization header for the challenge of a 401. */
  async #authorize({ credential }: Login, answer: Answer, signal: AbortSignal): Promise<string> {
    const challenges = parseChallenges(answer.headers["www-authenticate"] ?? "");
    const bearer = challenges.find((it) => it.scheme === "bearer" && it.parameters.has("realm"));
    if (bearer) return `Bearer ${await this.#token(bearer, credential, signal)}`;
    if (credential && challenges.some((it) => it.scheme === "basic")) return credential;
    throw this.#refusal(answer);
  }

  async #token(
    { parameters }: Challenge,
    credential: string | undefined,
    signal: AbortSignal,
  ): Promise<string> {
    const url = nextUrl(this.#base, parameters.get("realm") ?? "");
    const service = parameters.get("service");
    if (service) url.searchParams.set("service", service);
    const scopes = parameters.get("scope") || `repository:${this.#name}:pull`;
    url.searchParams.delete("scope");
    for (const scope of scopes.split(" ")) url.searchParams.append("scope", scope);
    const answer = await download(url, {
      tls: url.origin === this.#base.origin ? this.settings.tls : { ca: this.settings.tls?.ca },
      remedies: this.settings.remedies,
      authorization: credential,
      limit: { bytes: maxTokenBytes, error: () => pastLimit("the token", maxTokenBytes) },
      signal,
    });
    if (answer.status !== 200) throw this.#refusal(answer);
    const granted = parseRecord(answer.body);
    const token = granted?.token || granted?.access_token;
    if (typeof token === "string" && /^[!-~]+$/.test(token)) return token;
    throw new Refusal("Unauthorized", `${url.host} answered without a usable token`);
  }

  #refusal(answer: Answer): Refusal {
    const {
      badLogin = "check that the pull secret is valid and may read this repository",
      noLogin = `check the repository's name, or give a pull secret with an entry for ${this.#base.host}`,
    } = this.settings.remedies ?? {};
    const login = this.#logins.some((it) => it.credential) ? badLogin : noLogin;
    return new Refusal(...refusalOf(answer, { login, missing: "check that it was pushed" }));
  }
}

function weightOf(refusal: KeelsonError): number {
  return ["Unauthorized", "Forbidden", "Rejected", "NotFound", "Unavailable"].indexOf(refusal.code);
}

function mismatch(what: string): KeelsonError {
  return contentError(`${what} does not match its digest; push the artifact again`);
}
