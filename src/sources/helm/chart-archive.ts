// Unpacks a chart's .tgz in memory, as a stream, so that a bomb is refused at the limit.
import { posix } from "node:path";
import { createGunzip } from "node:zlib";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";
import { inputError } from "../../manifests/limits.js";
import { KeelsonError, throwIfAborted } from "../../objects/errors.js";
import { printable } from "../../objects/printable.js";
import { KiB } from "../../objects/size.js";
import { ChartBudget } from "./chart-files.js";
import type { ChartFiles } from "./chart.js";

const longestPath = 1024;
const chunkSize = 256 * KiB;

/** The archives of subcharts stay packed. */
export async function unpackChart(
  archive: Uint8Array,
  place: string,
  signal: AbortSignal,
  budget = new ChartBudget(),
): Promise<ChartFiles> {
  const entries: { entry: ReadEntry; chunks: Buffer[] }[] = [];
  let state = "open" as "open" | "complete" | "damaged";
  const parser = new Parser({ strict: true, zstd: false });
  parser.on("entry", (entry: ReadEntry) => {
    const chunks: Buffer[] = [];
    entries.push({ entry, chunks });
    entry.on("data", (chunk) => chunks.push(chunk));
  });
  parser.on("ignoredEntry", (entry: ReadEntry) => entries.push({ entry, chunks: [] }));
  parser.on("error", () => (state = "damaged"));
  // Without its end mark, an archive may have been cut between two files.
  parser.on("eof", () => (state = state === "open" ? "complete" : state));

  let [isFirst, counted] = [true, 0];
  try {
    for await (const chunk of createGunzip({ chunkSize }).end(archive) as AsyncIterable<Buffer>) {
      throwIfAborted(signal);
      budget.takeBytes(chunk.length, place);
      // The parser would inflate a second layer of gzip by itself, outside the limit.
      if (isFirst && chunk[0] === 0x1f) state = "damaged";
      isFirst = false;
      if (state === "damaged") break;
      if (state === "open") parser.write(chunk);
      for (; counted < entries.length; counted++) budget.takeFile(place);
    }
  } catch (error) {
    if (error instanceof KeelsonError) throw error;
    state = "damaged";
  }
  if (state !== "complete") {
    throw inputError(place, "it is damaged, or not a chart's .tgz; make one with helm package");
  }
  const files = entries.filter(({ entry }) => entry.type !== "Directory");
  return new Map(
    files.flatMap(({ entry, chunks }) => {
      const path = pathOf(entry, place);
      return path === undefined ? [] : [[path, Buffer.concat(chunks)]];
    }),
  );
}

/** Without the top folder, whatever its name. Undefined for what tar on macOS adds. */
function pathOf({ path: written, type }: ReadEntry, place: string): string | undefined {
  const refuse = (problem: string): Error =>
    inputError(place, `${printable(written.slice(0, 200))} ${problem}`);
  if (!/^(Old|Contiguous)?File$/.test(type)) throw refuse("is a link, or not a regular file");
  if (written.length > longestPath) throw refuse(`is longer than ${longestPath} characters`);
  // An archive made on Windows may have either separator.
  const [top, ...rest] = written.split(/[/\\]/);
  if (top === "" || top === ".." || rest.includes("..") || /^(\/|[a-z]:)/i.test(rest.join("/"))) {
    throw refuse("leads out of the chart");
  }
  if ((rest.at(-1) ?? top)?.startsWith("._")) return undefined;
  if (rest.length === 0) throw refuse("is not in the chart's folder; pack it with helm package");
  return posix.join(...rest);
}
