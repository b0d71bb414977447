import type { ArtifactFile } from "./unpack.js";

/** About what an entry costs besides its content, so that empty files count too. */
const overhead = 512;

/** Artifacts' files within a bound on their size. What was used longest ago goes first. */
export class FileCache {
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
