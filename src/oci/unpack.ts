// Extracts the manifest files from an OCI artifact's layers.
import { posix } from "node:path";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { Parser } from "tar/parse";
import { isManifestName, mayDeclareObjects } from "../objects/text.js";
import { contentError, maxArtifactBytes, pastLimit } from "./limits.js";
import { isAttachment } from "./attachments.js";
import type { Layer } from "./manifest.js";

export interface ArtifactFile {
  /** Printable, but not unique across layers. */
  name: string;
  content: Uint8Array;
  /** Why the file is not applied. It is listed only so that its objects are not pruned. */
  skip?: "hidden" | "extension";
}

const longestName = 255;

/**
 * Ordered by layer, then by name. The format is detected from the content, since `oras push` gives
 * a plain file the media type of a tar.
 */
export async function unpack(
  layers: readonly Layer[],
  read: (layer: Layer) => Promise<Buffer>,
): Promise<ArtifactFile[]> {
  const files: ArtifactFile[][] = [];
  let room = maxArtifactBytes;
  for (const [index, layer] of layers.entries()) {
    const stored = await read(layer);
    if (isZstd(stored)) {
      throw contentError(`the layer ${layer.digest} is compressed with zstd; use gzip`);
    }
    const content = isGzip(stored) ? await inflate(stored, room, layer) : stored;
    if ((room -= content.length) < 0) throw tooLarge();
    files.push(isTar(content) ? await filesInTar(content, layer) : soleFile(content, layer, index));
  }
  if (files.flat().every(({ skip }) => skip)) {
    throw contentError("it holds no .yaml, .yml or .json file");
  }
  return files.flat();
}

function soleFile(content: Buffer, layer: Layer, index: number): ArtifactFile[] {
  const title = layer.title || `layer-${index + 1}`;
  if (isAttachment(layer, content)) return skippedFile(printableName(title), content, "extension");
  return [{ name: printableName(isManifestName(title) ? title : `${title}.yaml`), content }];
}

function isGzip(content: Buffer): boolean {
  return content[0] === 0x1f && content[1] === 0x8b;
}

function isZstd(content: Buffer): boolean {
  return content.toString("hex", 0, 4) === "28b52ffd";
}

/** The POSIX and GNU marks both hold a NUL, which YAML cannot. */
function isTar(content: Buffer): boolean {
  const mark = content.toString("latin1", 257, 265);
  return mark.startsWith("ustar\0") || mark === "ustar  \0";
}

async function inflate(stored: Buffer, room: number, layer: Layer): Promise<Buffer> {
  let content: Buffer;
  try {
    content = await promisify(gunzip)(stored, { maxOutputLength: room + 1 });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw code === "ERR_BUFFER_TOO_LARGE" ? tooLarge() : damaged(layer, "gzip");
  }
  // The tar parser would inflate it again, outside the limit.
  if (isGzip(content)) throw contentError(`the layer ${layer.digest} is compressed twice`);
  return content;
}

function filesInTar(archive: Buffer, layer: Layer): Promise<ArtifactFile[]> {
  return new Promise((resolve, reject) => {
    // Of two entries with one path the later counts, as when tar extracts them.
    const found = new Map<string, Buffer[]>();
    const links = new Map<string, string>();
    const paths = new Set<string>();
    let complete = false;
    const parser = new Parser({
      strict: true,
      zstd: false,
      onReadEntry(entry) {
        const path = entry.path.replace(/^(\.\/)+/, "");
        const problem = unsupported(path, entry.type);
        if (problem) reject(contentError(`${printableName(path)} ${problem}`));
        paths.add(posix.join(path, "."));
        if (entry.type === "SymbolicLink") links.set(path, entry.linkpath ?? "");
        if (!entry.type.endsWith("File")) return void entry.resume();
        const chunks: Buffer[] = [];
        found.set(path, chunks);
        entry.on("data", (chunk) => chunks.push(chunk));
      },
    });
    parser.on("error", () => reject(damaged(layer, "tar")));
    // Without its end mark, an archive may have been cut between two files.
    parser.on("eof", () => (complete = true));
    parser.on("end", () => {
      if (!complete) return reject(damaged(layer, "tar"));
      const broken = brokenLink(links, paths);
      if (broken) {
        const problem = "is a link to what the artifact lacks or hides; push the files themselves";
        return reject(contentError(`${printableName(broken)} ${problem}`));
      }
      const sorted = [...found].sort(([a], [b]) => (a < b ? -1 : 1));
      resolve(sorted.flatMap(([path, chunks]) => fileOf(path, Buffer.concat(chunks))));
    });
    parser.end(archive);
  });
}

/** Skipping such an entry would apply other objects than the author's, and prune by them. */
function unsupported(path: string, type: string): string | undefined {
  if (type.endsWith("Link") && isManifestPath(path)) return "is a link; push the file itself";
  if (!/(^|\/)\.wh\.[^/]+$/.test(path)) return undefined;
  return "deletes from an earlier layer, but layers are not stacked; push a single one";
}

function fileOf(path: string, content: Buffer): ArtifactFile[] {
  const name = printableName(path);
  if (isManifestPath(path)) return [{ name, content }];
  return skippedFile(name, content, isHidden(path) ? "hidden" : "extension");
}

function skippedFile(name: string, content: Buffer, skip: ArtifactFile["skip"]): ArtifactFile[] {
  return mayDeclareObjects(content) ? [{ name, content, skip }] : [];
}

/** A link to a visible path is harmless, as its target is read. Any other may hide manifests. */
function brokenLink(links: Map<string, string>, paths: Set<string>): string | undefined {
  if (links.size === 0) return undefined;
  // An archive need not list its folders. The loop also visits those that it adds.
  for (const path of paths) paths.add(posix.dirname(path));
  const isBroken = ([path, link]: [string, string]): boolean => {
    const target = posix.join(path, "..", link, ".");
    return posix.isAbsolute(link) || !paths.has(target) || isHidden(target);
  };
  return [...links].find((link) => !isHidden(link[0]) && isBroken(link))?.[0];
}

function isManifestPath(path: string): boolean {
  return isManifestName(path) && !isHidden(path);
}

/** What is hidden includes the `._` files that tar on macOS adds. */
function isHidden(path: string): boolean {
  return path.split("/").some((part) => part.startsWith(".") && !/^\.\.?$/.test(part));
}

function printableName(name: string): string {
  return name.slice(-longestName).replace(/\p{C}/gu, "?");
}

function tooLarge(): Error {
  return pastLimit("the unpacked artifact", maxArtifactBytes);
}

function damaged({ digest }: Layer, format: string): Error {
  return contentError(`the layer ${digest} is a damaged ${format} file; push the artifact again`);
}
