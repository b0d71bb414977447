// Turns what a resolver returns into objects or a chart, by reading the source that it names.
import { digestOfJson } from "../../objects/digest.js";
import { isObjectSource } from "../../sources/object-source.js";
import type { Content } from "../../sources/source.js";
import type { ResolvedSpec } from "./options.js";

export type LoadedSpec = Omit<ResolvedSpec, "objects"> & { objects: readonly object[] };

/** What was last read for a resource. Most reconciles are for a member's event, and read nothing. */
export interface LastRead {
  read?: { key: string; content: Content; warnings: string[] };
}

export async function loadSpec(
  spec: ResolvedSpec,
  last: LastRead,
  signal: AbortSignal,
): Promise<LoadedSpec> {
  const { objects: source, revision, warnings = [] } = spec;
  if (!isObjectSource(source)) return { ...spec, objects: source };
  if (last.read?.key !== source.key) {
    const warnings: string[] = [];
    const content = await source.load({
      local: true,
      signal,
      onWarning: (it) => warnings.push(it),
    });
    last.read = { key: source.key, content, warnings };
  }
  const { content } = last.read;
  const { objects, chart, folder } = content;
  const title = content.title ?? (chart && { name: chart.name, version: chart.version });
  // A chart's digest covers its decrypted files, and would confirm a guess at them.
  const files = chart && [title, chart.sensitive?.length ? "" : chart.digest];
  const state = content.files ?? content.revision ?? files;
  return {
    ...{ ...spec, objects, chart, folder, title, isFromSource: true },
    revision: revision ?? content.revision,
    sourceDigest: state && digestOfJson(state),
    warnings: [...warnings, ...last.read.warnings],
  };
}
