// Collects an artifact's files and links, so that no path is taken twice.
import { maxEntries, tooManyEntries } from "./limits.js";

/** `problem` follows the path in a message. */
export type ArtifactEntry = { content: Buffer } | { link: string } | { problem: string };

/** By path from the root. No path has an empty part, `.` or `..`, or lies below another. */
export type ArtifactEntries = ReadonlyMap<string, ArtifactEntry>;

export class EntrySet {
  readonly entries = new Map<string, ArtifactEntry>();
  /** Those that the paths imply. They count against the limit, as one path can imply hundreds. */
  readonly #folders = new Set([""]);

  hasRoomFor(path: string): boolean {
    if (this.#folders.has(path)) return false;
    return ![path, ...this.#newFolders(path)].some((it) => this.entries.has(it));
  }

  add(path: string, entry: ArtifactEntry): void {
    for (const folder of this.#newFolders(path)) this.#folders.add(folder);
    this.entries.set(path, entry);
    if (this.entries.size + this.#folders.size - 1 > maxEntries) throw tooManyEntries();
  }

  #newFolders(path: string): string[] {
    const parent = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    if (this.#folders.has(parent)) return [];
    const folders = this.#newFolders(parent);
    folders.push(parent);
    return folders;
  }
}
