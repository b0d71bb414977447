// Reads and verifies manifests and blobs of one OCI repository, with one credential.
import { KeelsonError } from "../objects/errors.js";
import { digestOf, hasDigest, isDigest } from "./digest.js";
import { download, nextUrl, type Answer, type DownloadOptions } from "./download.js";
import { parseRecord } from "./json-record.js";
import { contentError, maxManifestBytes, maxTokenBytes, pastLimit } from "./limits.js";
import { layersOf, manifestTypes, type Layer, type Manifest } from "./manifest.js";
import { locationOf, type Reference } from "./reference.js";

const forManifest = {
  accept: manifestTypes,
  limit: { bytes: maxManifestBytes, error: () => pastLimit("its manifest", maxManifestBytes) },
};

export class Repository {
  /** A cache key: the repository and its credential. */
  readonly key: string;
  readonly #base: URL;
  readonly #name: string;
  readonly #credential: string | undefined;
  #authorization: string | undefined;

  constructor(reference: Reference, credential: string | undefined, plainHTTP: boolean) {
    const { host, repository } = locationOf(reference);
    this.#base = new URL(`${plainHTTP ? "http" : "https"}://${host}/v2/${repository}/`);
    this.#name = repository;
    this.#credential = credential;
    this.key = `${this.#base.href} ${digestOf(credential ?? "")}`;
  }

  async manifest(tagOrDigest: string, signal: AbortSignal): Promise<Manifest> {
    const options = { ...forManifest, signal };
    const { body, headers } = await this.#get(`manifests/${tagOrDigest}`, options);
    const expected = [tagOrDigest, headers["docker-content-digest"]].find(isDigest);
    if (expected && !hasDigest(body, expected)) throw mismatch("the manifest");
    return { digest: expected ?? digestOf(body), layers: layersOf(body) };
  }

  /** Uses HEAD, which counts as no pull. An error is ignored, since some proxies allow only GET. */
  async digestOfTag(tag: string, signal: AbortSignal): Promise<string | undefined> {
    const options = { ...forManifest, head: true, signal };
    const { status, headers } = await this.#ask(`manifests/${tag}`, options);
    return status === 200 ? [headers["docker-content-digest"]].find(isDigest) : undefined;
  }

  async blob({ digest, size }: Layer, signal: AbortSignal): Promise<Buffer> {
    const what = `the layer ${digest}`;
    const limit = { bytes: size, error: () => mismatch(what) };
    const { body } = await this.#get(`blobs/${digest}`, { limit, signal });
    if (hasDigest(body, digest)) return body;
    if (body.length < size) throw new KeelsonError("Unreachable", `${what} arrived only in part`);
    throw mismatch(what);
  }

  async #get(path: string, options: DownloadOptions): Promise<Answer> {
    const answer = await this.#ask(path, options);
    if (answer.status !== 200) throw this.#refusal(answer);
    return answer;
  }

  async #ask(path: string, options: DownloadOptions): Promise<Answer> {
    const url = new URL(path, this.#base);
    const answer = await download(url, { ...options, authorization: this.#authorization });
    // The target of a redirect must not choose where the credential is sent.
    if (answer.status !== 401 || answer.url.origin !== url.origin) return answer;
    this.#authorization = await this.#authorize(answer, options.signal);
    return download(url, { ...options, authorization: this.#authorization });
  }

  /** Returns the Authorization header for the challenge of a 401. */
  async #authorize(answer: Answer, signal: AbortSignal): Promise<string> {
    const challenges = parseChallenges(answer.headers["www-authenticate"] ?? "");
    const bearer = challenges.find((it) => it.scheme === "bearer" && it.parameters.has("realm"));
    if (bearer) return `Bearer ${await this.#token(bearer, signal)}`;
    if (this.#credential && challenges.some((it) => it.scheme === "basic")) return this.#credential;
    throw this.#refusal(answer);
  }

  async #token({ parameters }: Challenge, signal: AbortSignal): Promise<string> {
    const url = nextUrl(this.#base, parameters.get("realm") ?? "");
    const service = parameters.get("service");
    if (service) url.searchParams.set("service", service);
    const scopes = parameters.get("scope") || `repository:${this.#name}:pull`;
    url.searchParams.delete("scope");
    for (const scope of scopes.split(" ")) url.searchParams.append("scope", scope);
    const answer = await download(url, {
      authorization: this.#credential,
      limit: { bytes: maxTokenBytes, error: () => pastLimit("the token", maxTokenBytes) },
      signal,
    });
    if (answer.status !== 200) throw this.#refusal(answer);
    const granted = parseRecord(answer.body);
    const token = granted?.token || granted?.access_token;
    if (typeof token === "string" && /^[!-~]+$/.test(token)) return token;
    throw new KeelsonError("Unauthorized", `${url.host} answered without a usable token`);
  }

  /** The body is never quoted: whoever names a registry must not get to read other servers. */
  #refusal({ url, status }: Answer): KeelsonError {
    const problem = `${url.host} answered ${status}`;
    if (status === 401 || status === 403) {
      const advice = this.#credential
        ? "check that the pull secret is valid and may read this repository"
        : `check the repository's name, or give a pull secret with an entry for ${this.#base.host}`;
      return new KeelsonError(
        status === 401 ? "Unauthorized" : "Forbidden",
        `${problem}; ${advice}`,
      );
    }
    if (status === 404) return new KeelsonError("NotFound", `${problem}; check that it was pushed`);
    const transient = status === 408 || status === 429 || status >= 500;
    return new KeelsonError(transient ? "Unavailable" : "Rejected", problem);
  }
}

function mismatch(what: string): KeelsonError {
  return contentError(`${what} does not match its digest; push the artifact again`);
}

/** The scheme and the parameters' names are in lower case. */
interface Challenge {
  scheme: string;
  parameters: Map<string, string>;
}

/** Reads a WWW-Authenticate header, up to the first thing that is malformed. */
export function parseChallenges(header: string): Challenge[] {
  // A word alone is a scheme. With `=` it is a parameter, whose value may be quoted.
  const element = /[\s,]*([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,"]*)))?(?=[\s,]|$)/y;
  const challenges: Challenge[] = [];
  for (let match; (match = element.exec(header));) {
    const [, word = "", quoted, bare] = match;
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (value === undefined) challenges.push({ scheme: word.toLowerCase(), parameters: new Map() });
    else challenges.at(-1)?.parameters.set(word.toLowerCase(), value);
  }
  return challenges;
}
