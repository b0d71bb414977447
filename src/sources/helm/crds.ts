// Reads the objects under `crds/`, of a chart and of its enabled subcharts.
import { objectsOfDocument } from "../../manifests/parse.js";
import { idOf, refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { printable } from "../../objects/printable.js";
import { isCrdFile, placeInChart } from "./chart-layout.js";
import type { ChartFiles } from "./chart.js";
import { documentsOf, type OutputContext } from "./helm-output.js";

/**
 * The files to read. Only helm can tell which subcharts the values enable, so if one has CRDs,
 * `template` renders a copy of the chart in which each such file holds just its number.
 */
export async function enabledCrdFiles(
  files: ChartFiles,
  template: (copy: ChartFiles) => Promise<string>,
): Promise<string[]> {
  const paths = [...files.keys()].filter(isCrdFile).sort(parentsFirst);
  if (paths.every((path) => !placeInChart(path).subchart)) return paths;
  const copy = new Map([
    ...[...files].filter(([path]) => decidesSubcharts.test(placeInChart(path).inner)),
    ...paths.map((path, index) => [path, Buffer.from(`# file ${index}\n`)] as const),
  ]);
  const printed = new Set((await template(copy)).split("\n"));
  return paths.filter((_, index) => printed.has(`# file ${index}`));
}

const decidesSubcharts = /^(Chart|values|requirements)\.yaml$/;

function parentsFirst(a: string, b: string): number {
  return placeInChart(a).subchart.length - placeInChart(b).subchart.length || (a < b ? -1 : 1);
}

/** Subcharts often ship the same CRD. The first counts, so a parent's wins. */
export async function crdsIn(
  files: ChartFiles,
  paths: readonly string[],
  chartName: string,
  context: OutputContext,
): Promise<KubeObject[]> {
  const crds = new Map<string, KubeObject>();
  for (const path of paths) {
    const source = printable(`${chartName}/${path}`);
    for await (const document of documentsOf(files.get(path) ?? "", source, context)) {
      for (const object of objectsOfDocument(document, source)) {
        if (!crds.has(idOf(refOf(object)))) crds.set(idOf(refOf(object)), object);
      }
    }
  }
  return [...crds.values()];
}
