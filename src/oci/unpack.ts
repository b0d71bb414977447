// Turns an OCI artifact's layers into one set of files.
import { posix } from "node:path";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { isManifestName } from "../objects/text.js";
import { isAttachment } from "./attachments.js";
import { EntrySet, type ArtifactEntries, type ArtifactEntry } from "./entries.js";
import { contentError, damagedLayer, maxArtifactBytes, pastLimit } from "./limits.js";
import { chartLayerType, type Layer } from "./manifest.js";
import { entriesInTar, isTar } from "./tar-entries.js";

const provenanceType = "application/vnd.cncf.helm.chart.provenance.v1.prov";
const longestTitle = 250;

/** The format is detected from the content: `oras push` gives a plain file the type of a tar. */
export async function unpack(
  layers: readonly Layer[],
  read: (layer: Layer) => Promise<Buffer>,
): Promise<ArtifactEntries> {
  const all = new EntrySet();
  let room = maxArtifactBytes;
  const takeBytes = (count: number): void => {
    if ((room -= count) < 0) throw tooLarge();
  };
  for (const [index, layer] of layers.entries()) {
    if (layer.mediaType === provenanceType) continue;
    const content = await decompress(await read(layer), room, layer);
    takeBytes(content.length);
    const name = `layer-${index + 1}`;
    const entries = isTar(content)
      ? withoutChartFolder([...(await entriesInTar(content, layer, takeBytes)).entries], layer)
      : soleFile(content, layer, name, layers.length > 1);
    const folder = entries.every(([path]) => all.hasRoomFor(path)) ? "" : freeFolder(all, name);
    for (const [path, entry] of entries) all.add(folder + path, entry);
  }
  if (all.entries.size === 0) throw contentError("it holds no files");
  return all.entries;
}

type Listed = [path: string, entry: ArtifactEntry][];

/** Layers are not stacked. One that overlaps another moves as a whole, so that its links hold. */
function freeFolder(all: EntrySet, name: string): string {
  let free = name;
  for (let count = 2; !all.hasRoomFor(free); count++) free = `${name}-${count}`;
  return `${free}/`;
}

/** `helm package` puts a chart into a folder of its name. */
function withoutChartFolder(entries: Listed, { mediaType }: Layer): Listed {
  const [, top] = entries.map(([path]) => /^([^/]+\/)Chart\.yaml$/.exec(path)).find(Boolean) ?? [];
  if (mediaType !== chartLayerType || !top) return entries;
  if (!entries.every(([path]) => path.startsWith(top))) return entries;
  return entries.map(([path, entry]) => [path.slice(top.length), entry]);
}

/**
 * A layer that is no attachment is a manifest whatever its title, so it gets a name that is visible
 * and has a manifest's extension. Its title stays as a link, if another layer could refer to it.
 */
function soleFile(content: Buffer, layer: Layer, untitled: string, hasOthers: boolean): Listed {
  const parts = (layer.title ?? "").slice(-longestTitle).replace(/\p{C}/gu, "?").split("/");
  const title = parts.filter((part) => !/^\.{0,2}$/.test(part)).join("/");
  if (isAttachment(layer, content)) return [[title || untitled, { content }]];
  const visible = title.replace(/(?<=^|\/)\./g, "_.") || untitled;
  const path = isManifestName(visible) ? visible : `${visible}.yaml`;
  if (!hasOthers || title === "" || title === path) return [[path, { content }]];
  const link = posix.relative(posix.dirname(`/${title}`), `/${path}`);
  return [
    [path, { content }],
    [title, { link }],
  ];
}

async function decompress(stored: Buffer, room: number, { digest }: Layer): Promise<Buffer> {
  if (isZstd(stored)) throw contentError(`the layer ${digest} is compressed with zstd; use gzip`);
  if (!isGzip(stored)) return stored;
  let content: Buffer;
  try {
    content = await promisify(gunzip)(stored, { maxOutputLength: room + 1 });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw code === "ERR_BUFFER_TOO_LARGE" ? tooLarge() : damagedLayer(digest, "gzip");
  }
  // The tar parser would inflate it again, outside the limit.
  if (isGzip(content)) throw contentError(`the layer ${digest} is compressed twice`);
  return content;
}

function isGzip(content: Buffer): boolean {
  return content[0] === 0x1f && content[1] === 0x8b;
}

function isZstd(content: Buffer): boolean {
  return content.toString("hex", 0, 4) === "28b52ffd";
}

function tooLarge(): Error {
  return pastLimit("the unpacked artifact", maxArtifactBytes);
}
