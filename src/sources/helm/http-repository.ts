// A chart in an HTTP repository: an index.yaml that lists archives.
import { KeelsonError } from "../../objects/errors.js";
import { digestOf, hasDigest } from "../../oci/digest.js";
import { download, nextUrl, refusalOf, tlsFor, type Answer } from "../../oci/download.js";
import { contentError, maxArtifactBytes, pastLimit } from "../../oci/limits.js";
import { parseReference } from "../../oci/reference.js";
import type { ChartRepository, ChartVersion, RepositoryAccess } from "./chart-repository.js";
import { OciRepository } from "./oci-repository.js";
import { entriesOf, maxIndexBytes, type IndexEntry } from "./repository-index.js";
import { pickVersion } from "./version-range.js";

const files = {
  index: { what: "its index.yaml", bytes: maxIndexBytes, missing: "the URL has no index.yaml" },
  archive: {
    what: "its archive",
    bytes: maxArtifactBytes,
    missing: "the archive that index.yaml lists is missing",
  },
};

export class HttpRepository implements ChartRepository {
  readonly key: string;
  readonly #base: URL;
  /** As `key`, for all the charts of the repository. */
  readonly #indexKey: string;
  /** Once read, so that the archive is the one that was found. */
  #entries: IndexEntry[] | undefined;

  constructor(
    url: URL,
    private readonly name: string,
    private readonly access: RepositoryAccess,
  ) {
    this.#base = new URL(url);
    if (!url.pathname.endsWith("/")) this.#base.pathname += "/";
    const { login, tls, identity } = access;
    this.#indexKey = `index ${digestOf(JSON.stringify([this.#base.href, login, tls, identity]))}`;
    this.key = `chart ${this.#indexKey} ${JSON.stringify(name)}`;
  }

  async find(range: string | undefined, signal: AbortSignal): Promise<ChartVersion> {
    const { version, url, digest } = await this.#entry(range, signal);
    if (!url.startsWith("oci://")) return { version, digest };
    const tag = parseReference(url).tag.replace("_", "+");
    return { ...(await (await this.#registryAt(url)).find(tag, signal)), version };
  }

  async archive(wanted: ChartVersion, signal: AbortSignal): Promise<Uint8Array> {
    const { url } = await this.#entry(wanted.version, signal);
    if (url.startsWith("oci://")) return (await this.#registryAt(url)).archive(wanted, signal);
    const { body } = await this.#get(url, files.archive, signal);
    if (!wanted.digest || hasDigest(body, wanted.digest)) return body;
    throw contentError(
      `the archive of ${wanted.version} does not match the digest ${wanted.digest}; was that version published again?`,
    );
  }

  async #entry(range: string | undefined, signal: AbortSignal): Promise<IndexEntry> {
    const entries = (this.#entries ??= await this.#readIndex(signal));
    const versions = entries.map(({ version }) => version);
    return entries[versions.indexOf(pickVersion(versions, range))] as IndexEntry;
  }

  /** As a rule only this chart's entries are kept, since an index can be as large as the whole cache. */
  async #readIndex(signal: AbortSignal): Promise<IndexEntry[]> {
    const { downloads, keepsIndex } = this.access;
    const key = `${this.key} entries`;
    const seen = downloads.get<{ etag?: string; entries: IndexEntry[] }>(key);
    const answer =
      downloads.get<Answer>(this.#indexKey) ??
      (await downloads.share(`${this.#indexKey} ${seen?.etag}`, signal, (signal) =>
        this.#get("index.yaml", files.index, signal, seen?.etag),
      ));
    if (seen && answer.status === 304) return seen.entries;
    if (keepsIndex) downloads.keep(this.#indexKey, answer, [answer.body]);
    // A copy, as a piece of a string keeps the whole of it in memory.
    const entries = structuredClone(entriesOf(answer.body, this.name));
    const urls = entries.map(({ url }) => url);
    downloads.keep(key, { etag: answer.headers.etag, entries }, urls);
    return entries;
  }

  /** An index may list what a registry holds. The repository's own login is not for that. */
  #registryAt(url: string): Promise<OciRepository> {
    const access = { ...this.access, login: undefined, tls: { ca: this.access.tls?.ca } };
    return OciRepository.open(parseReference(url), access);
  }

  async #get(
    location: string,
    { what, bytes, missing }: (typeof files)["index"],
    signal: AbortSignal,
    unless?: string,
  ): Promise<Answer> {
    const { login, tls, remedies } = this.access;
    const url = nextUrl(this.#base, location);
    const isOwn = url.origin === this.#base.origin;
    // As in Helm. The query may be a token, as for a bucket.
    if (isOwn && !URL.canParse(location)) url.search ||= this.#base.search;
    const answer = await download(url, {
      authorization: isOwn ? login : undefined,
      tls: tlsFor(url, this.#base, tls),
      remedies: remedies.http,
      limit: { bytes, error: () => pastLimit(what, bytes) },
      unless,
      signal,
    });
    if (answer.status === 200 || (unless && answer.status === 304)) return answer;
    const remedy =
      answer.url.origin === this.#base.origin
        ? remedies.http[login ? "badLogin" : "noLogin"]
        : `a login is sent only to ${this.#base.origin}`;
    throw new KeelsonError(...refusalOf(answer, { login: remedy, missing }));
  }
}
