// Makes the archive that helm is given. It holds no nested archive, so helm reads no file that
// Keelson has not seen.
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { Header } from "tar/header";
import { Pax } from "tar/pax";
import { inputError } from "../../manifests/limits.js";
import { printable } from "../../objects/printable.js";
import { formatSize, MiB } from "../../objects/size.js";
import { unpackChart } from "./chart-archive.js";
import { ChartBudget } from "./chart-files.js";
import { isSubchartArchive } from "./chart-layout.js";
import type { ChartFiles } from "./chart.js";

const blockSize = 512;
const maxSubchartDepth = 10;
/** Helm's own limit. Helm 4 would name neither it nor the file. */
const largestFile = 5 * MiB;

/** Turns each `charts/NAME.tgz` into a folder, at any depth. Helm treats the two alike. */
export async function withSubchartsUnpacked(
  files: ChartFiles,
  subject: string,
  signal: AbortSignal,
): Promise<ChartFiles> {
  const budget = new ChartBudget();
  const unpacked = new Map<string, Uint8Array>();
  const queue = Array.from(files, ([path, content]) => ({ path, content, depth: 0 }));
  for (const { path, content, depth } of queue) {
    const place = `${subject}: ${printable(path)}`;
    // Helm would read such a path as another.
    if (/[\\\0\n]/.test(path) || path.split("/").some((part) => /^\.{0,2}$/.test(part))) {
      throw inputError(place, "it is not a plain path within the chart; rename the file");
    }
    if (!isSubchartArchive(path)) {
      if (depth === 0) budget.takeBytes(content.length, subject);
      if (content.length > largestFile)
        throw inputError(place, `it is past Helm's limit of ${formatSize(largestFile)} for a file`);
      unpacked.set(path, content);
    } else if (depth < maxSubchartDepth) {
      for (const [name, it] of await unpackChart(content, place, signal, budget)) {
        queue.push({ path: `${path}.d/${name}`, content: it, depth: depth + 1 });
      }
    } else {
      throw inputError(subject, `archives are nested past the limit of ${maxSubchartDepth} levels`);
    }
  }
  return unpacked;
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
