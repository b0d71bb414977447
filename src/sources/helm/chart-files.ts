// Collects a chart's files within the limits, and says which chart they are.
import { createHash } from "node:crypto";
import { parseDocuments } from "../../manifests/documents.js";
import { InputBudget, inputError } from "../../manifests/limits.js";
import { fieldAt } from "../../objects/field-path.js";
import { printable } from "../../objects/printable.js";
import { formatSize, MiB } from "../../objects/size.js";
import type { Decryptor } from "../sops/decryptor.js";
import { placeInChart } from "./chart-layout.js";
import type { Chart, ChartFiles } from "./chart.js";

/** A chart before it is given values. */
export type FoundChart = Pick<Chart, "name" | "version" | "digest" | "files" | "empty">;

/** Of all files together. */
const maxChartBytes = 64 * MiB;
const maxChartFiles = 10_000;

/** What is left of the limits. */
export class ChartBudget {
  #bytes = maxChartBytes;
  #files = maxChartFiles;

  takeBytes(count: number, place: string): void {
    if ((this.#bytes -= count) >= 0) return;
    throw inputError(place, `the chart is past the limit of ${formatSize(maxChartBytes)} unpacked`);
  }

  takeFile(place: string): void {
    if (--this.#files >= 0) return;
    throw inputError(place, `the chart is past the limit of ${maxChartFiles} files and folders`);
  }
}

export function chartOf(files: ChartFiles, place: string): FoundChart {
  const digest = digestOfFiles(files);
  return { ...identityOf(files, place), digest, files: () => Promise.resolve(files) };
}

/** It covers paths and bytes only, so packing the same files again does not change it. */
export function digestOfFiles(files: Iterable<readonly [string, Uint8Array]>): string {
  const hash = createHash("sha256");
  for (const [path, content] of [...files].sort(([a], [b]) => (a < b ? -1 : 1))) {
    hash.update(`${path}\0${content.length}\0`).update(content);
  }
  return `sha256:${hash.digest("hex")}`;
}

/** Only what helm always reads: other files may be values for other clusters, with other keys. */
export async function decryptedFiles(
  files: ChartFiles,
  place: string,
  decryptor: Decryptor,
): Promise<ChartFiles> {
  const result = new Map(files);
  for (const [path, content] of files) {
    if (/^(values\.yaml$|templates\/)/.test(placeInChart(path).inner))
      result.set(path, await decryptor.decrypt(content, printable(`${place}/${path}`)));
  }
  return result;
}

/** Helm checks the rest of Chart.yaml, when it renders. */
export function identityOf(files: ChartFiles, place: string): Pick<Chart, "name" | "version"> {
  const content = files.get("Chart.yaml");
  if (!content) throw inputError(place, "it is not a chart, as it has no Chart.yaml");
  const source = `${place.replace(/\/$/, "")}/Chart.yaml`;
  const [first] = parseDocuments(content, { source, budget: new InputBudget(), scalars: "text" });
  const [name = "", version = ""] = ["name", "version"].map((key) => {
    const value = fieldAt(first?.value, key);
    if (typeof value === "string" && value.trim() !== "") return printable(value);
    throw inputError(source, `the chart has no ${key}`);
  });
  return { name, version };
}
