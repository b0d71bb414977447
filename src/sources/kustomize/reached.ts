// The files and links that a kustomization reaches: their digest, and a private copy of them.
import { createHash } from "node:crypto";
import { mkdir, realpath, symlink, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { inputError } from "../../manifests/limits.js";
import { KeelsonError, throwIfAborted } from "../../objects/errors.js";
import { shownPath } from "../tree/file-tree.js";
import type { Role } from "./path-fields.js";

/** All paths are the tree's, and lead through no link. */
export interface Reached {
  folder: string;
  files: Map<string, ReachedFile>;
  /** Each with the path that it finally leads to. */
  links: Map<string, string>;
}

export interface ReachedFile {
  /** For messages. */
  name: string;
  stored: Uint8Array;
  /** `stored` itself, unless that is encrypted. */
  content: Uint8Array;
  roles: Set<Role | "kustomization">;
  /** What kustomize is given in place of `content`. */
  checked?: string;
}

export function digestOf({ folder, files, links }: Reached): string {
  const sizes = [...files].map(([path, { stored }]) => [path, stored.length]);
  const hash = createHash("sha256").update(JSON.stringify([folder, sizes, [...links]]));
  for (const { stored } of files.values()) hash.update(stored);
  return `sha256:${hash.digest("hex")}`;
}

/** Returns the copy's root. That is below `home`, so that no file can configure a program. */
export async function writeCopy(
  { files, links }: Reached,
  home: string,
  signal: AbortSignal,
): Promise<string> {
  const root = join(await realpath(home), "source");
  const write = async (path: string, step: (local: string) => Promise<unknown>): Promise<void> => {
    throwIfAborted(signal);
    await step(join(root, path)).catch((error: NodeJS.ErrnoException) => {
      throw writeError(shownPath(path), error);
    });
  };
  // Links come last and nothing is overwritten, since a file system may take two names for one.
  for (const path of [...files.keys(), ...links.keys()]) {
    await write(path, (local) => mkdir(dirname(local), { recursive: true }));
  }
  for (const [path, { checked, content }] of files) {
    await write(path, (local) => writeFile(local, checked ?? content, { flag: "wx" }));
  }
  for (const [path, target] of links) {
    await write(path, (local) =>
      symlink(relative(dirname(local), join(root, target)) || ".", local),
    );
  }
  return root;
}

/** The system's own message would name the private folder. */
function writeError(name: string, { code }: NodeJS.ErrnoException): KeelsonError {
  if (code === "ENAMETOOLONG") return inputError(name, "the path is too long; shorten it");
  if (code === "EEXIST") {
    return inputError(name, "this file system takes another path for the same; rename one");
  }
  const message = `${name}: cannot write a copy for kustomize (${code}); is the temporary folder full?`;
  return new KeelsonError("Unavailable", message);
}
