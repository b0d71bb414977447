// Pulls artifacts from OCI registries, verified and cached.
import type { Signals } from "../async/interruption.js";
import { SharedTasks, type Work } from "../async/shared-tasks.js";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import { isDigest } from "./digest.js";
import { credentialsFor } from "./docker-config.js";
import { fetchMilliseconds, maxArtifactBytes } from "./limits.js";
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
  signals: Signals;
}

/**
 * The cache key includes the credentials, so no caller gets content that only another may read. A
 * tag is always looked up.
 */
export class ArtifactStore {
  readonly #cache: FileCache;
  readonly #tags = new SharedTasks<string | undefined>(fetchMilliseconds);
  readonly #manifests = new SharedTasks<Manifest>(fetchMilliseconds);
  readonly #contents = new SharedTasks<ArtifactFile[]>(fetchMilliseconds);

  constructor({ maxBytes = maxArtifactBytes }: { maxBytes?: number } = {}) {
    this.#cache = new FileCache(maxBytes);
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

  async #cached({ repository, version, signals }: Target): Promise<Artifact | undefined> {
    if (!this.#cache.hasAny(keyOf(repository, ""))) return undefined;
    const lookUp: Work<string | undefined> = (signal) => repository.digestOfTag(version, signal);
    const digest = isDigest(version)
      ? version
      : await this.#tags.join(signals, lookUp, keyOf(repository, version));
    const files = digest && this.#cache.get(keyOf(repository, digest));
    return files ? artifactOf(digest, files) : undefined;
  }

  #manifest({ repository, version, signals }: Target): Promise<Manifest> {
    const key = keyOf(repository, version);
    return this.#manifests.join(signals, (signal) => repository.manifest(version, signal), key);
  }

  async #download(target: Target): Promise<Artifact> {
    const { repository, signals } = target;
    const { digest, layers } = await this.#manifest(target);
    const key = keyOf(repository, digest);
    const download: Work<ArtifactFile[]> = async (signal) => {
      const files = await unpack(layers, (layer) => repository.blob(layer, signal));
      this.#cache.add(key, files);
      return files;
    };
    const files = this.#cache.get(key) ?? (await this.#contents.join(signals, download, key));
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
      signals: [signal],
    });
  } catch (error) {
    throwIfAborted(signal);
    if (!(error instanceof KeelsonError)) throw error;
    throw new KeelsonError(error.code, `cannot pull ${ref}: ${error.message}`);
  }
}

/** About what an entry costs besides its content, so that empty files count too. */
const overhead = 512;

/** An LRU cache, bounded by size. */
class FileCache {
  readonly #entries = new Map<string, ArtifactFile[]>();
  #room: number;

  constructor(private readonly maxBytes: number) {
    this.#room = maxBytes;
  }

  get(key: string): ArtifactFile[] | undefined {
    const files = this.#entries.get(key);
    if (files && this.#entries.delete(key)) this.#entries.set(key, files);
    return files;
  }

  hasAny(prefix: string): boolean {
    return [...this.#entries.keys()].some((key) => key.startsWith(prefix));
  }

  add(key: string, files: ArtifactFile[]): void {
    const size = sizeOf(files);
    if (size > this.maxBytes || this.#entries.has(key)) return;
    for (const [oldest, dropped] of this.#entries) {
      if (this.#room >= size) break;
      this.#entries.delete(oldest);
      this.#room += sizeOf(dropped);
    }
    this.#entries.set(key, files);
    this.#room -= size;
  }
}

function sizeOf(files: readonly ArtifactFile[]): number {
  return files.reduce((sum, { content }) => sum + content.length + overhead, overhead);
}
