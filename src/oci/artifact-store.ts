// Pulls artifacts from OCI registries, verified and cached.
import type { SharedWork } from "../async/shared-tasks.js";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import { isDigest } from "./digest.js";
import { Downloads } from "./downloads.js";
import type { ArtifactEntries, ArtifactEntry } from "./entries.js";
import type { OciManifest } from "./manifest.js";
import type { PublicKey } from "./public-keys.js";
import { parseReference, type Reference } from "./reference.js";
import type { RegistrySettings } from "./registry-session.js";
import { Repository } from "./repository.js";
import { isKnownSigned, requireSignature } from "./signatures.js";
import { unpack } from "./unpack.js";

export interface RegistryAccess extends RegistrySettings {
  /** Authorization headers, in the order to try them. */
  logins?: readonly string[];
  /** If given, one of them must have signed the artifact. */
  keys?: readonly PublicKey[];
  plainHTTP?: boolean;
  signal?: AbortSignal;
}

interface Artifact {
  /** The digest of its manifest, or of the one layer that the reference names. */
  digest: string;
  /** At least one. Callers share them, and must not change them. */
  entries: ArtifactEntries;
}

interface Target {
  repository: Repository;
  /** The reference's digest, or else its tag. */
  version: string;
  signal: AbortSignal | undefined;
}

/**
 * The cache key includes the credentials, so no caller gets content that only another may read. A
 * tag is always looked up.
 */
export class ArtifactStore {
  /** Charts are kept here too, under the same bound. */
  readonly downloads: Downloads;

  constructor({ maxBytes }: { maxBytes?: number } = {}) {
    this.downloads = new Downloads(maxBytes);
  }

  /** The digest that `ref` names now. */
  resolve(ref: string, access: RegistryAccess): Promise<string> {
    return inRepository(ref, access, (target) =>
      access.keys ? this.#signedDigest(target, access.keys) : this.#digest(target),
    );
  }

  /** With keys, the tag is looked up once, and no layer is fetched before that digest is verified. */
  pull(ref: string, access: RegistryAccess): Promise<Artifact> {
    return inRepository(ref, access, async (named) => {
      const version = access.keys ? await this.#signedDigest(named, access.keys) : named.version;
      const target = { ...named, version };
      return (await this.#cached(target)) ?? this.#download(target);
    });
  }

  async #digest(target: Target): Promise<string> {
    return ((await this.#cached(target)) ?? (await this.#manifest(target))).digest;
  }

  async #signedDigest(target: Target, keys: readonly PublicKey[]): Promise<string> {
    const { repository, version, signal } = target;
    if (isKnownSigned({ repository, digest: version, keys }, this.downloads)) return version;
    // Also for a digest, so that a missing artifact is not called unsigned.
    const digest = await this.#digest(target);
    await requireSignature({ repository, digest, keys }, this.downloads, signal);
    return digest;
  }

  async #cached({ repository, version, signal }: Target): Promise<Artifact | undefined> {
    if (!this.downloads.hasAny(keyOf(repository, ""))) return undefined;
    const lookUp: SharedWork<string | undefined> = (signal) =>
      repository.digestOfTag(version, signal);
    const tagKey = keyOf(repository, `tag ${version}`);
    const digest = isDigest(version) ? version : await this.downloads.share(tagKey, signal, lookUp);
    const entries = digest && this.downloads.get<ArtifactEntries>(keyOf(repository, digest));
    return entries ? { digest, entries } : undefined;
  }

  #manifest({ repository, version, signal }: Target): Promise<OciManifest> {
    const key = keyOf(repository, `manifest ${version}`);
    return this.downloads.share(key, signal, (signal) => repository.manifest(version, signal));
  }

  async #download(target: Target): Promise<Artifact> {
    const { repository, signal } = target;
    const { digest, layers } = await this.#manifest(target);
    const key = keyOf(repository, digest);
    const download: SharedWork<ArtifactEntries> = async (signal) => {
      const entries = await unpack(layers, (layer) => repository.blob(layer, signal));
      this.downloads.keep(key, entries, [...entries].map(weightOf));
      return entries;
    };
    const entries =
      this.downloads.get<ArtifactEntries>(key) ??
      (await this.downloads.share(key, signal, download));
    return { digest, entries };
  }
}

export function repositoryOf(reference: Reference, access: RegistryAccess): Repository {
  const { logins = [], plainHTTP = false, tls, remedies } = access;
  return new Repository(reference, logins, plainHTTP, { tls, remedies });
}

function weightOf([path, entry]: [string, ArtifactEntry]): { length: number } {
  const held = "content" in entry ? entry.content : "link" in entry ? entry.link : "";
  return { length: path.length + held.length };
}

function keyOf(repository: Repository, version: string): string {
  return `${repository.key} ${version}`;
}

/** Runs `work` on a reference, and names the reference in any error. */
async function inRepository<T>(
  ref: string,
  access: RegistryAccess,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const { signal } = access;
  throwIfAborted(signal);
  const reference = parseReference(ref);
  try {
    const repository = repositoryOf(reference, access);
    return await work({ repository, version: reference.digest ?? reference.tag, signal });
  } catch (error) {
    throwIfAborted(signal);
    if (!(error instanceof KeelsonError)) throw error;
    throw new KeelsonError(error.code, `cannot pull ${ref}: ${error.message}`);
  }
}
