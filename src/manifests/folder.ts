// Lists a folder's manifest files, each once, in kubectl's order.
import type { Dirent } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { isManifestName } from "../objects/text.js";
import { withFileErrors } from "./files.js";
import { inputError } from "./limits.js";
import { notManifests } from "./parse.js";

export interface Entry {
  /** As it was reached, for messages. */
  path: string;
  /** The path with links resolved. */
  real: string;
  type: "file" | "folder" | "other";
}

interface Listing {
  files: Entry[];
  skipped: Entry[];
}

const chartParts = ["templates", "charts", "crds", "values.yaml"];

export async function listFolder(
  path: string,
  { recursive, signal }: { recursive?: boolean; signal?: AbortSignal },
): Promise<Listing> {
  const listing: Listing = { files: [], skipped: [] };
  const root = await withFileErrors(path, signal, () => realpath(path));
  const seen = new Set([root]);

  async function visit(folder: Entry): Promise<void> {
    const children = await withFileErrors(folder.path, signal, () => childrenOf(folder));
    const names = children.map(({ name }) => name);
    // A Chart.yaml alone may be a manifest that is named after its kind.
    if (names.includes("Chart.yaml") && names.some((name) => chartParts.includes(name))) {
      throw inputError(folder.path, notManifests);
    }
    for (const child of children) {
      // A broken link is an error: its target may have held manifests.
      const entry = await withFileErrors(join(folder.path, child.name), signal, () =>
        entryOf(folder, child),
      );
      const isManifest = isManifestName(child.name) && !child.isDirectory();
      if (isManifest && entry.type !== "file") {
        throw inputError(`cannot read ${entry.path}`, "it is not a regular file");
      }
      if (!isManifest && !(recursive && entry.type === "folder")) {
        if (!encloses(entry, root)) listing.skipped.push(entry);
      } else if (!seen.has(entry.real)) {
        if (encloses(entry, root)) {
          throw inputError(entry.path, "the link leads to a folder above the input; remove it");
        }
        seen.add(entry.real);
        if (isManifest) listing.files.push(entry);
        else await visit(entry);
      }
    }
  }

  await visit({ path, real: root, type: "folder" });
  return listing;
}

/** Whether an entry is a folder that holds `real`, or is it. */
export function encloses(entry: Entry, real: string): boolean {
  return `${real}${sep}`.startsWith(join(entry.real, sep));
}

/** In kubectl's order, which is by bytes. */
export async function childrenOf({ path }: Entry): Promise<Dirent[]> {
  const children = await readdir(path, { withFileTypes: true });
  children.sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)));
  // A mounted ConfigMap or Secret links each key into ..data, and may keep a stale copy.
  const isVolume = children.some((it) => it.name === "..data" && it.isSymbolicLink());
  return isVolume ? children.filter(({ name }) => !name.startsWith("..")) : children;
}

export async function entryOf(folder: Entry, child: Dirent): Promise<Entry> {
  // A file named "-" has no extension, so no path that is read can mean standard input.
  const path = join(folder.path, child.name);
  const isLink = child.isSymbolicLink();
  const target = isLink ? await stat(path) : child;
  return {
    path,
    real: isLink ? await realpath(path) : join(folder.real, child.name),
    type: target.isFile() ? "file" : target.isDirectory() ? "folder" : "other",
  };
}
