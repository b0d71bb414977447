// Decodes the release that Helm stores in a Secret.
import { gunzipSync } from "node:zlib";
import { maxBytes, maxValues } from "../../manifests/limits.js";
import { fieldAt } from "../../objects/field-path.js";
import { isWithinLimits, parseJson } from "../../objects/json.js";
import { isFields, type Fields } from "../../objects/kube-object.js";

export interface StoredFile {
  name: string;
  data: string | null;
}

/** It holds no subcharts. */
export interface StoredRelease {
  manifest?: string;
  hooks?: { manifest: string; path: string }[];
  config?: Fields;
  info: { notes?: string; description?: string };
  chart: {
    metadata: { name: string; version: string; appVersion?: string };
    values?: Fields | null;
    templates?: StoredFile[] | null;
    files?: StoredFile[] | null;
  };
}

/**
 * Helm encodes its gzipped JSON in base64, and the API encodes that again. Undefined if it is
 * damaged, or past the limits of any input.
 */
export function decodeRelease(encoded: string): StoredRelease | undefined {
  try {
    const bytes = Buffer.from(atob(encoded), "base64");
    const json = gunzipSync(bytes, { maxOutputLength: maxBytes }).toString();
    const release = isWithinLimits(json, maxValues) && parseJson(json);
    return isRelease(release) ? release : undefined;
  } catch {
    return undefined;
  }
}

function isRelease(release: unknown): release is StoredRelease {
  if (!isFields(release) || !isFields(release.info) || !isFields(release.chart)) return false;
  const { manifest = "", hooks = [], config, info, chart } = release;
  const files = [chart.templates ?? [], chart.files ?? []];
  if (!Array.isArray(hooks) || !files.every(Array.isArray)) return false;
  const texts: unknown[] = [
    ...[manifest, info.notes ?? "", info.description ?? ""],
    ...["name", "version"].map((key) => fieldAt(chart, "metadata", key)),
    ...hooks.flatMap((it) => [fieldAt(it, "path"), fieldAt(it, "manifest")]),
    ...files.flat().flatMap((it) => [fieldAt(it, "name"), fieldAt(it, "data") ?? ""]),
  ];
  return (
    texts.every((it) => typeof it === "string") &&
    [config ?? {}, chart.values ?? {}].every(isFields)
  );
}
