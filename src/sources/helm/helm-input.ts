// Makes the archive that helm is given. It holds no nested archive, so helm reads no file that
// Keelson has not seen.
import { posix } from "node:path";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { Header } from "tar/header";
import { Parser } from "tar/parse";
import { Pax } from "tar/pax";
import { invalidInput } from "../../objects/errors.js";
import { printable } from "../../objects/printable.js";
import { formatSize } from "../../objects/size.js";
import { placeInChart } from "./chart-layout.js";
import type { ChartFiles } from "./chart.js";

const blockSize = 512;
const deepestSubchart = 10;

/** Turns each `charts/NAME.tgz` into a folder, at any depth. Helm treats the two alike. */
export async function withSubchartsUnpacked(
  files: ChartFiles,
  subject: string,
  limit: number,
): Promise<ChartFiles> {
  const unpacked = new Map<string, Uint8Array>();
  const queue = [...files];
  let room = limit;
  const refusal = (path: string, problem: string): Error =>
    invalidInput(`${subject}: ${printable(path)} ${problem}`);
  const tooLarge = `makes the chart larger than the limit of ${formatSize(limit)}`;
  for (const [path, content] of queue) {
    // Helm would tidy such a path into another.
    if (path.includes("\\") || path.split("/").some((part) => /^\.{0,2}$/.test(part))) {
      throw refusal(path, "is not a plain path within the chart");
    }
    if ((room -= content.length + blockSize) < 0) throw refusal(path, tooLarge);
    const { subchart, inner } = placeInChart(path);
    if (subchart.split("/").length > 2 * deepestSubchart + 1) {
      throw refusal(path, `is nested deeper than the limit of ${deepestSubchart} subcharts`);
    }
    if (!/^charts\/[^/._][^/]*\.tgz$/.test(inner)) {
      unpacked.set(path, content);
      continue;
    }
    try {
      const archive = await promisify(gunzip)(content, { maxOutputLength: room + 1 });
      const entries = await filesIn(archive);
      // The files themselves are counted when their turn comes.
      room -= archive.length - entries.reduce((sum, [, it]) => sum + it.length + blockSize, 0);
      for (const [name, it] of entries) queue.push([`${path}.d/${name}`, it]);
    } catch (error) {
      const isLarge = (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE";
      throw refusal(path, isLarge ? tooLarge : 'is damaged; run "helm dependency build"');
    }
  }
  return unpacked;
}

/** Regular files, without the chart's own folder in their paths. */
function filesIn(archive: Buffer): Promise<[string, Buffer][]> {
  return new Promise((resolve, reject) => {
    // The parser would inflate it again, outside the limit.
    if (archive[0] === 0x1f) throw new Error("compressed twice");
    const found: [string, Buffer[]][] = [];
    const parser = new Parser({
      strict: true,
      zstd: false,
      onReadEntry(entry) {
        if (!entry.type.endsWith("File")) return void entry.resume();
        const chunks: Buffer[] = [];
        const path = entry.path.replaceAll("\\", "/").replace(/^[^/]*\//, "");
        found.push([posix.normalize(path), chunks]);
        entry.on("data", (chunk) => chunks.push(chunk));
      },
    });
    parser.on("error", reject);
    parser.on("end", () => resolve(found.map(([path, chunks]) => [path, Buffer.concat(chunks)])));
    parser.end(archive);
  });
}

/** One file is faster to write than a folder, and no name in it can mean anything to the disk. */
export function archiveOf(files: ChartFiles): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  for (const [name, content] of files) {
    const path = `chart/${name}`;
    const header = Buffer.alloc(blockSize);
    const isLong = new Header({ path, type: "File", size: content.length }).encode(header);
    if (isLong) parts.push(new Pax({ path }).encode());
    parts.push(header, content, Buffer.alloc(-content.length & (blockSize - 1)));
  }
  const tar = Buffer.concat([...parts, Buffer.alloc(2 * blockSize)]);
  return promisify(gzip)(tar, { level: 0, chunkSize: tar.length + 1024 });
}
