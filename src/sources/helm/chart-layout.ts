// Tells what a file of a chart is to helm, by its path.

/** `subchart` is empty, or as `charts/a/charts/b/`. `inner` is the path within that chart. */
export function placeInChart(path: string): { subchart: string; inner: string } {
  const [subchart = ""] = /^(?:charts\/[^/]+\/)*/.exec(path) ?? [];
  return { subchart, inner: path.slice(subchart.length) };
}

/** Helm skips a subchart whose name starts with a dot or an underscore. */
export function isSubchartArchive(path: string): boolean {
  return /^charts\/(?![._])[^/]+\.tgz$/.test(placeInChart(path).inner);
}

export function isCrdFile(path: string): boolean {
  const { inner } = placeInChart(path);
  return inner.startsWith("crds/") && /\.(ya?ml|json)$/i.test(inner);
}

/** Without a byte order mark, as helm reads it. */
export function textOf(content: Uint8Array | undefined): string {
  return new TextDecoder().decode(content);
}
