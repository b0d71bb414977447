// Pulls artifacts from OCI registries, verified and cached.
import type { Work } from "../async/shared-tasks.js";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import { isDigest } from "./digest.js";
import { credentialsFor } from "./docker-config.js";
import { Downloads } from "./downloads.js";
import type { Manifest } from "./manifest.js";
import { parseReference } from "./reference.js";
import { Repository } from "./repository.js";
import { unpack, type ArtifactFile } from "./unpack.js";

export interface RegistryAccess {
  /** The text of a `.dockerconfigjson` or `.dockercfg`. */
  dockerConfig?: string;
  plainHTTP?: boolean;
  signal?: AbortSignal;
}

interface Artifact {
  /** The digest of its manifest, or of the one layer that the reference names. */
  digest: string;
  /** At least one. Callers share their content, and must not change it. */
  files: ArtifactFile[];
  /** Files that are not applied, but may declare objects. */
  skipped: ArtifactFile[];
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
    return inRepository(ref, access, async (target) => {
      const found = (await this.#cached(target)) ?? (await this.#manifest(target));
      return found.digest;
    });
  }

  /** Each layer that is one YAML stream, and the manifest files of each that is a tar. */
  pull(ref: string, access: RegistryAccess): Promise<Artifact> {
    return inRepository(
      ref,
      access,
      async (target) => (await this.#cached(target)) ?? this.#download(target),
    );
  }

  async #cached({ repository, version, signal }: Target): Promise<Artifact | undefined> {
    if (!this.downloads.hasAny(keyOf(repository, ""))) return undefined;
    const lookUp: Work<string | undefined> = (signal) => repository.digestOfTag(version, signal);
    const tagKey = keyOf(repository, `tag ${version}`);
    const digest = isDigest(version) ? version : await this.downloads.share(tagKey, signal, lookUp);
    const files = digest && this.downloads.get<ArtifactFile[]>(keyOf(repository, digest));
    return files ? artifactOf(digest, files) : undefined;
  }

  #manifest({ repository, version, signal }: Target): Promise<Manifest> {
    const key = keyOf(repository, `manifest ${version}`);
    return this.downloads.share(key, signal, (signal) => repository.manifest(version, signal));
  }

  async #download(target: Target): Promise<Artifact> {
    const { repository, signal } = target;
    const { digest, layers } = await this.#manifest(target);
    const key = keyOf(repository, digest);
    const download: Work<ArtifactFile[]> = async (signal) => {
      const files = await unpack(layers, (layer) => repository.blob(layer, signal));
      this.downloads.keep(
        key,
        files,
        files.map(({ content }) => content),
      );
      return files;
    };
    const files =
      this.downloads.get<ArtifactFile[]>(key) ??
      (await this.downloads.share(key, signal, download));
    return artifactOf(digest, files);
  }
}

function artifactOf(digest: string, all: readonly ArtifactFile[]): Artifact {
  const skipped = all.filter((file) => file.skip);
  return { digest, files: all.filter((file) => !file.skip), skipped };
}

function keyOf(repository: Repository, version: string): string {
  return `${repository.key} ${version}`;
}

/** Runs `work` on a reference, and names the reference in any error. */
async function inRepository<T>(
  ref: string,
  { dockerConfig, plainHTTP = false, signal }: RegistryAccess,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  throwIfAborted(signal);
  const reference = parseReference(ref);
  try {
    const credentials = dockerConfig === undefined ? [] : credentialsFor(dockerConfig, reference);
    const repository = new Repository(reference, credentials, plainHTTP);
    return await work({
      repository,
      version: reference.digest ?? reference.tag,
      signal,
    });
  } catch (error) {
    throwIfAborted(signal);
    if (!(error instanceof KeelsonError)) throw error;
    throw new KeelsonError(error.code, `cannot pull ${ref}: ${error.message}`);
  }
}
