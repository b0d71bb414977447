// The local file system as a tree of files, for the command and the library.
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, parse, relative, resolve, sep } from "node:path";
import { InputBudget, inputError } from "../../manifests/limits.js";
import { KeelsonError, systemReasonOf } from "../../objects/errors.js";
import type { FileTree, TreeFile, TreeFolder } from "./file-tree.js";

/** `pathOf` gives the tree's path for a local one. On Windows, the tree is the drive of `near`. */
export function localTree(near = "."): { tree: FileTree; pathOf: (localPath: string) => string } {
  const tree = new LocalTree(parse(resolve(near)).root);
  return { tree, pathOf: (localPath) => tree.pathOf(localPath) };
}

/** A file's content and a folder's names are read when they are first asked for. */
class LocalTree implements FileTree {
  constructor(private readonly root: string) {}

  pathOf(localPath: string): string {
    return relative(this.root, resolve(localPath)).replaceAll(sep, "/");
  }

  find(wanted: string): TreeFile | TreeFolder | undefined {
    const real = reading(join(this.root, wanted), () => this.#follow(wanted));
    if (real === undefined) return undefined;
    const [path, stats] = [this.pathOf(real), reading(real, () => statSync(real))];
    if (stats.isDirectory()) {
      let names: string[] | undefined;
      return {
        type: "folder",
        path,
        get names() {
          return (names ??= reading(real, () => readdirSync(real).sort()));
        },
      };
    }
    // Reading one may never end.
    if (!stats.isFile()) throw inputError(real, "it is a device, a pipe or a socket, not a file");
    let content: Buffer | undefined;
    return {
      type: "file",
      path,
      get content() {
        new InputBudget().takeBytes(stats.size, real);
        return (content ??= reading(real, () => readFileSync(real)));
      },
    };
  }

  /** Node resolves a `..` before the link in front of it, so each is taken in a step of its own. */
  #follow(path: string): string | undefined {
    const steps = path.split(/(?<=^|\/)(?=\.\.(?:\/|$))/);
    try {
      return steps.reduce((here, step) => realpathSync(join(here, step)), this.root);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "ENOENT" || code === "ENOTDIR") return undefined;
      throw error;
    }
  }
}

function reading<T>(path: string, operation: () => T): T {
  try {
    return operation();
  } catch (cause) {
    const message = `cannot read ${path}: ${systemReasonOf(cause)}`;
    throw new KeelsonError("InvalidInput", message, { cause });
  }
}
