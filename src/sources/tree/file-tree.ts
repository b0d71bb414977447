// The files that a source gives, and the way to look one up without leaving them.
import { posix } from "node:path";
import { inputError } from "../../manifests/limits.js";
import { printable } from "../../objects/printable.js";

/** Paths start at the root, which is "", and have `/` between folders. */
export interface FileTree {
  /**
   * Follows links and `..` as a file system would. Undefined if nothing is there. Throws if the path
   * leads out of the tree, or to something that cannot be read.
   */
  find(path: string): TreeFile | TreeFolder | undefined;
}

export interface TreeFile {
  type: "file";
  /** With links resolved. */
  path: string;
  content: Buffer;
}

export interface TreeFolder {
  type: "folder";
  /** With links resolved. */
  path: string;
  /** Sorted. */
  names: readonly string[];
}

/**
 * `problem` follows the path in a message, as "is a submodule, which is not fetched". With `isFile`
 * it is thrown only when the content is asked for.
 */
export type TreeEntry = { content: Buffer } | { link: string } | { problem: string; isFile?: true };

/** As on Linux. */
const mostLinks = 40;
/** The parts of a path, with those of the links that it passes. */
const mostSteps = 256;
const longestPathShown = 300;

/** A tree in memory, such as a commit or an artifact. Its folders are those that its paths imply. */
export class MemoryTree implements FileTree {
  readonly #folders = new Map<string, string[]>([["", []]]);

  /** No path has an empty part, `.` or `..`. */
  constructor(readonly entries: ReadonlyMap<string, TreeEntry>) {
    for (const path of entries.keys()) this.#addToFolder(path);
    for (const names of this.#folders.values()) names.sort();
  }

  /** The contents and texts that it holds, for a cache to weigh. */
  get parts(): { length: number }[] {
    const held = [...this.entries].map(([path, it]) => {
      const { length } = "content" in it ? it.content : "link" in it ? it.link : "";
      return { length: path.length + length };
    });
    return [...held, ...this.#folders.keys()];
  }

  find(path: string): TreeFile | TreeFolder | undefined {
    const refuse = (at: string, problem: string): Error => inputError(shownPath(at), problem);
    const ahead = path.split("/").reverse();
    let [here, links, steps, cause] = ["", 0, ahead.length, path];
    const leadsOut = (): Error => refuse(cause, "it leads out of the source's files");
    if (posix.isAbsolute(path)) throw leadsOut();
    for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
      if (name === "" || name === ".") continue;
      if (!this.#folders.has(here)) return undefined;
      if (name === ".." && here === "") throw leadsOut();
      const next = name === ".." ? parentOf(here) : childOf(here, name);
      const entry = this.entries.get(next);
      if (entry && "problem" in entry && !entry.isFile) throw refuse(next, `it ${entry.problem}`);
      if (entry && "link" in entry) {
        cause = next;
        if (posix.isAbsolute(entry.link)) throw leadsOut();
        if (++links > mostLinks) throw refuse(next, "the link forms a loop; remove it");
        const parts = entry.link.split("/", mostSteps + 1);
        if ((steps += parts.length) > mostSteps)
          throw refuse(path, `with its links, it is past the limit of ${mostSteps} parts`);
        ahead.push(...parts.reverse());
      } else {
        here = next;
      }
    }
    const [entry, names] = [this.entries.get(here), this.#folders.get(here)];
    if (entry && "content" in entry) return { type: "file", path: here, content: entry.content };
    if (entry && "problem" in entry) {
      return {
        type: "file",
        path: here,
        get content(): Buffer {
          throw refuse(here, `it ${entry.problem}`);
        },
      };
    }
    return names && { type: "folder", path: here, names };
  }

  #addToFolder(path: string): void {
    for (let below = path; ; below = parentOf(below)) {
      const names = this.#folders.get(parentOf(below));
      if (names) return void names.push(posix.basename(below));
      this.#folders.set(parentOf(below), [posix.basename(below)]);
    }
  }
}

/** Unlike `join`, it leaves a `..` for the tree to resolve, which may have to follow a link first. */
export function childOf(folder: string, name: string): string {
  return folder === "" ? name : `${folder}/${name}`;
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** For a message. */
export function shownPath(path: string): string {
  return printable(path.slice(-longestPathShown)) || ".";
}
