import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import { isDigest } from "./digest.js";
import { credentialFor } from "./docker-config.js";
import { FileCache } from "./file-cache.js";
import { maxArtifactBytes } from "./limits.js";
import type { Manifest } from "./manifest.js";
import { parseReference } from "./reference.js";
import { Repository } from "./repository.js";
import { SharedFetches } from "./shared-fetches.js";
import { unpack, type ArtifactFile } from "./unpack.js";

/** How a registry is reached. */
export interface RegistryAccess {
  /** The text of a `.dockerconfigjson` or `.dockercfg`. */
  dockerConfig?: string;
  /** Use HTTP without TLS. */
  plainHTTP?: boolean;
  signal?: AbortSignal;
}

export interface Artifact {
  /** The digest of its manifest. */
  digest: string;
  /** At least one. Callers share their content, and must not change it. */
  files: ArtifactFile[];
  /** The files that are no input, but may declare objects. */
  skipped: ArtifactFile[];
}

/**
 * Pulls artifacts from OCI registries, whole and verified or not at all. Content is cached by
 * digest and by credential, so no caller gets what only another may read. A tag is always looked up.
 */
export class ArtifactStore {
  readonly #cache: FileCache;
  readonly #tags = new SharedFetches<string | undefined>();
  readonly #manifests = new SharedFetches<Manifest>();
  readonly #contents = new SharedFetches<ArtifactFile[]>();

  /** `maxBytes` bounds the cache; by default 64 MiB. */
  constructor({ maxBytes = maxArtifactBytes }: { maxBytes?: number } = {}) {
    this.#cache = new FileCache(maxBytes);
  }

  /** The digest of the manifest that `ref` names now. */
  resolve(ref: string, access: RegistryAccess): Promise<string> {
    return inRepository(ref, access, async (repository, version) => {
      const cached = await this.#cached(repository, version, access);
      return (cached ?? (await this.#manifest(repository, version, access))).digest;
    });
  }

  /** Each layer that is one YAML stream, and the manifest files of each that is a tar. */
  pull(ref: string, access: RegistryAccess): Promise<Artifact> {
    return inRepository(ref, access, async (repository, version) => {
      const cached = await this.#cached(repository, version, access);
      if (cached) return cached;
      const manifest = await this.#manifest(repository, version, access);
      return artifactOf(manifest.digest, await this.#files(repository, manifest, access));
    });
  }

  async #cached(
    repository: Repository,
    version: string,
    access: RegistryAccess,
  ): Promise<Artifact | undefined> {
    if (!this.#cache.hasAny(keyOf(repository, ""))) return undefined;
    const digest = isDigest(version)
      ? version
      : await this.#tags.join(keyOf(repository, version), access.signal, (signal) =>
          repository.digestOfTag(version, signal),
        );
    const files = digest && this.#cache.get(keyOf(repository, digest));
    return files ? artifactOf(digest, files) : undefined;
  }

  #manifest(repository: Repository, version: string, access: RegistryAccess): Promise<Manifest> {
    return this.#manifests.join(keyOf(repository, version), access.signal, (signal) =>
      repository.manifest(version, signal),
    );
  }

  async #files(
    repository: Repository,
    { digest, layers }: Manifest,
    access: RegistryAccess,
  ): Promise<ArtifactFile[]> {
    const key = keyOf(repository, digest);
    return (
      this.#cache.get(key) ??
      this.#contents.join(key, access.signal, async (signal) => {
        const files = await unpack(layers, (layer) => repository.blob(layer, signal));
        this.#cache.add(key, files);
        return files;
      })
    );
  }
}

function artifactOf(digest: string, all: readonly ArtifactFile[]): Artifact {
  const skipped = all.filter((file) => file.skip);
  return { digest, files: all.filter((file) => !file.skip), skipped };
}

function keyOf(repository: Repository, version: string): string {
  return `${repository.key} ${version}`;
}

/** Runs `work` with the digest or else the tag of a reference, and names that in its errors. */
async function inRepository<T>(
  ref: string,
  { dockerConfig, plainHTTP = false, signal }: RegistryAccess,
  work: (repository: Repository, version: string) => Promise<T>,
): Promise<T> {
  throwIfAborted(signal);
  const reference = parseReference(ref);
  try {
    const credential =
      dockerConfig === undefined ? undefined : credentialFor(dockerConfig, reference);
    const repository = new Repository(reference, credential, plainHTTP);
    return await work(repository, reference.digest ?? reference.tag);
  } catch (error) {
    throwIfAborted(signal);
    if (!(error instanceof KeelsonError)) throw error;
    throw new KeelsonError(error.code, `cannot pull ${ref}: ${error.message}`);
  }
}
