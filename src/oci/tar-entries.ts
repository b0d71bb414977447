// Reads the files and links of a layer that is a tar.
import { posix } from "node:path";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";
import { printable } from "../objects/printable.js";
import { EntrySet, type ArtifactEntry } from "./entries.js";
import { contentError, damagedLayer, longestPath, maxEntries, tooManyEntries } from "./limits.js";
import type { Layer } from "./manifest.js";

interface TarEntry extends Pick<ReadEntry, "path" | "type" | "linkpath"> {
  chunks: Buffer[];
}

const longestPathShown = 255;

/** The POSIX and GNU marks both hold a NUL, which YAML cannot. */
export function isTar(content: Buffer): boolean {
  const mark = content.toString("latin1", 257, 265);
  return mark.startsWith("ustar\0") || mark === "ustar  \0";
}

/** `takeBytes` is told of each hard link, which is a copy that the archive's size leaves out. */
export async function entriesInTar(
  archive: Buffer,
  layer: Layer,
  takeBytes: (count: number) => void,
): Promise<EntrySet> {
  // Of two entries with one path the later counts, as when tar extracts them.
  const found = new Map<string, ArtifactEntry>();
  const folders = new Set<string>();
  for (const { path: written, type, linkpath = "", chunks } of await parse(archive, layer)) {
    const path = pathOf(written);
    const problem = unsupported(path, linkpath);
    if (problem) throw refusal(written, problem);
    if (type === "Directory") folders.add(path);
    else if (type === "SymbolicLink") found.set(path, { link: linkpath });
    else if (type === "SparseFile") found.set(path, { problem: "is packed as a sparse file" });
    else if (type.endsWith("File")) found.set(path, { content: Buffer.concat(chunks) });
    else if (type === "Link") {
      const target = found.get(pathOf(linkpath));
      if (target && "content" in target) takeBytes(target.content.length);
      found.set(path, target ?? { problem: "is a hard link to what the artifact lacks" });
    }
  }
  const set = new EntrySet();
  for (const [path, entry] of found) {
    if (!set.hasRoomFor(path)) throw refusal(path, "is in the way of a folder, or below a file");
    set.add(path, entry);
  }
  // An empty folder is no entry, so a link to one would seem to lead nowhere.
  for (const [path, entry] of found) {
    if (!("link" in entry) || posix.isAbsolute(entry.link)) continue;
    const target = pathOf(posix.join(path, "..", entry.link));
    if (folders.has(target) && set.hasRoomFor(target)) set.entries.delete(path);
  }
  return set;
}

function parse(archive: Buffer, layer: Layer): Promise<TarEntry[]> {
  return new Promise((resolve, reject) => {
    const entries: TarEntry[] = [];
    let complete = false;
    const collect = (entry: ReadEntry): void => {
      const { path, type, linkpath } = entry;
      const chunks: Buffer[] = [];
      if (entries.length < maxEntries) entries.push({ path, type, linkpath, chunks });
      else reject(tooManyEntries());
      entry.on("data", (chunk) => chunks.push(chunk));
    };
    const parser = new Parser({ strict: true, zstd: false, onReadEntry: collect });
    parser.on("ignoredEntry", collect);
    parser.on("error", () => reject(damagedLayer(layer.digest, "tar")));
    // Without its end mark, an archive may have been cut between two files.
    parser.on("eof", () => (complete = true));
    parser.on("end", () =>
      complete ? resolve(entries) : reject(damagedLayer(layer.digest, "tar")),
    );
    parser.end(archive);
  });
}

/** As tar extracts it, an absolute path starts at the artifact's root. */
function pathOf(written: string): string {
  return posix.join(".", written, ".").replace(/^\.$/, "");
}

/** Skipping such an entry would apply other objects than the author's, and prune by them. */
function unsupported(path: string, linkpath: string): string | undefined {
  if (/^\.\.(\/|$)/.test(path)) return "leads out of the artifact; pack it from a folder above";
  if ([path, linkpath].some((it) => it.length > longestPath || it.includes("\0"))) {
    return `has a NUL, or more than ${longestPath} characters, in its path or its target`;
  }
  if (!/(^|\/)\.wh\.[^/]+$/.test(path)) return undefined;
  return "deletes from an earlier layer, but layers are not stacked; push a single one";
}

function refusal(path: string, problem: string): Error {
  return contentError(`${printable(path.slice(-longestPathShown)) || "."} ${problem}`);
}
