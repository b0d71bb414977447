// A chart in an OCI registry, where each version is a tag.
import { hasCode } from "../../objects/errors.js";
import type { Downloads } from "../../oci/downloads.js";
import { contentError } from "../../oci/limits.js";
import { chartLayerType, type Layer, type OciManifest } from "../../oci/manifest.js";
import type { PublicKey } from "../../oci/public-keys.js";
import type { Reference } from "../../oci/reference.js";
import { Repository } from "../../oci/repository.js";
import { idOfKeys, requireSignature } from "../../oci/signatures.js";
import type { ChartRepository, ChartVersion, RepositoryAccess } from "./chart-repository.js";
import { isFullVersion, pickVersion } from "./version-range.js";

/** The second is from before Helm 3.7. */
const chartTypes = [chartLayerType, "application/tar+gzip"];

export class OciRepository implements ChartRepository {
  readonly key: string;
  /** Of the last `find`. It saves asking for the manifest again. */
  #layer: Layer | undefined;

  private constructor(
    private readonly repository: Repository,
    private readonly downloads: Downloads,
  ) {
    this.key = `chart ${repository.key}`;
  }

  static async open(reference: Reference, access: RepositoryAccess): Promise<OciRepository> {
    const { login, tls, plainHTTP = false, remedies, downloads } = access;
    const logins = login ? [login] : ((await access.registryLogins?.(reference)) ?? []);
    const settings = { tls, remedies: remedies.oci };
    return new OciRepository(new Repository(reference, logins, plainHTTP, settings), downloads);
  }

  async find(range: string | undefined, signal: AbortSignal): Promise<ChartVersion> {
    if (range !== undefined && isFullVersion(range)) {
      // Some logins may pull, but not list.
      const found = await this.#at(range, signal).catch(unlessMissing);
      if (found) return found;
    }
    const versions = (await this.repository.tags(signal))
      .map((tag) => (isFullVersion(tag.replace("_", "+")) ? tag.replace("_", "+") : tag))
      // A tag such as `6` or `20250101` would pass for a version.
      .filter((version) => version === range || isFullVersion(version));
    return this.#at(pickVersion(versions, range), signal);
  }

  /** The digest may also be the manifest's, which is what `helm push` prints. */
  async archive({ version, digest }: ChartVersion, signal: AbortSignal): Promise<Uint8Array> {
    const { repository } = this;
    const layer =
      this.#layer && this.#layer.digest === digest
        ? this.#layer
        : chartLayerOf(await repository.manifest(digest ?? tagOf(version), signal));
    return repository.blob(layer, signal);
  }

  /** Gives the digest of the chart's manifest, if one of the keys has signed that. */
  async verify(
    chart: ChartVersion,
    keys: readonly PublicKey[],
    signal: AbortSignal,
  ): Promise<string> {
    const { repository, downloads } = this;
    const key = `${this.key} signed ${chart.digest} ${idOfKeys(keys)}`;
    const known = downloads.get<string>(`${key} ${chart.manifestDigest ?? ""}`);
    if (known) return known;
    const manifest = await this.#manifestOf(chart, signal);
    const { digest } = manifest;
    if (!covers(manifest, chart)) {
      throw contentError(
        `the manifest ${digest} does not list the archive ${chart.digest}, so its signature does not cover that; was the version published again?`,
      );
    }
    await requireSignature({ repository, digest, keys }, downloads, signal);
    // A repair knows only the archive's digest, and the tag may have moved by then.
    for (const it of [`${key} ${digest}`, `${key} `]) downloads.keep(it, digest, [it]);
    return digest;
  }

  /** Nothing leads from an archive's digest to its manifest but the version's tag. */
  async #manifestOf(chart: ChartVersion, signal: AbortSignal): Promise<OciManifest> {
    const { repository } = this;
    const { version, digest, manifestDigest } = chart;
    if (manifestDigest) return repository.storedManifest(manifestDigest, signal);
    const tag = tagOf(version);
    const tagged = tag
      ? await repository.storedManifest(tag, signal).catch(unlessMissing)
      : undefined;
    if (tagged && covers(tagged, chart)) return tagged;
    const named = await repository.manifest(digest ?? tag, signal);
    if (!named.layers.some(({ content }) => content)) return named;
    if (tagged) return tagged;
    throw contentError(
      `${digest} is the digest of an archive, whose signed manifest cannot be found; name the chart by its version, or by the digest that helm push prints`,
    );
  }

  async #at(version: string, signal: AbortSignal): Promise<ChartVersion> {
    const { repository, downloads } = this;
    const tag = tagOf(version);
    const key = `${this.key} tag ${tag}`;
    let seen = downloads.get<{ manifest: string; layer: Layer }>(key);
    if (!seen || seen.manifest !== (await repository.digestOfTag(tag, signal))) {
      const manifest = await repository.manifest(tag, signal);
      const { digest, size } = chartLayerOf(manifest);
      seen = { manifest: manifest.digest, layer: { digest, size } };
      downloads.keep(key, seen, [key]);
    }
    this.#layer = seen.layer;
    return { version, digest: seen.layer.digest, manifestDigest: seen.manifest };
  }
}

function unlessMissing(error: unknown): undefined {
  if (!hasCode(error, "NotFound")) throw error;
}

function covers(manifest: OciManifest, { digest }: ChartVersion): boolean {
  return digest === manifest.digest || digest === chartLayerOf(manifest).digest;
}

/** A tag cannot hold a plus. */
function tagOf(version: string): string {
  return encodeURIComponent(version.replace("+", "_"));
}

/** A layer that was fetched by its own digest has no type. */
function chartLayerOf({ layers }: OciManifest): Layer {
  const layer = layers.find((it) => it.content ?? chartTypes.includes(it.mediaType ?? ""));
  if (layer) return layer;
  throw contentError("the artifact is not a Helm chart; push it with helm push");
}
