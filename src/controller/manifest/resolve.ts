// Loads a Manifest's objects or its chart from its source, with its values and variables.
import { maskerOf, scrubAllValues } from "../../masking/text-masking.js";
import { digestOfJson } from "../../objects/digest.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Chart } from "../../sources/helm/chart.js";
import { mergeValues } from "../../sources/helm/values.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { renderFieldsOf } from "../../sources/source-version.js";
import type { SourceContext } from "../../sources/source.js";
import {
  checkValuesHaveChart,
  readValuesFile,
  type ValuesFile,
} from "../../sources/values-from.js";
import { substitute } from "../../sources/variables.js";
import type { ResolvedSpec } from "../reconciler/options.js";
import { variablesOf, type Manifest } from "./manifest-schema.js";
import { guardMoves } from "./moved-objects.js";

export async function resolveManifest(
  manifest: Manifest,
  given: SourceContext,
  { knownRevision, siblings }: { knownRevision?: string; siblings?: () => Manifest[] } = {},
): Promise<ResolvedSpec> {
  const { spec } = manifest;
  const warnings: string[] = [];
  const onWarning = (message: string): void => void warnings.push(message);
  const context = { ...given, onWarning };
  const files = await Promise.all((spec.valuesFrom ?? []).map((it) => readValuesFile(it, context)));
  const source = sourceOf(spec.source);
  const content = await source.load(context, knownRevision);
  const { revision, formerRevision, sensitive } = content;
  checkValuesHaveChart(spec, content);
  if (content.folder && revision && siblings)
    guardMoves(content.objects, revision, siblings, context);
  const variables = variablesOf(manifest);
  const objects = substitute(content.objects, variables, { secret: sensitive });
  const chart = content.chart && chartOf(manifest, content.chart, files);

  const resource = resourceOf(manifest);
  const rendering = [...(renderFieldsOf(spec) ?? []), ...files.map((it) => it.digest)];
  // A commit that changes other files is no new revision of the set.
  const [digest, formerDigest] = [content.files ?? revision, formerRevision].map(
    (it) => it && digestOfJson([it, variables, resource, ...rendering]),
  );
  const scrub = (text: string): string => scrubAllValues(text, objects);
  return {
    ...{ objects, chart, revision, digest, formerDigest, warnings },
    title: content.title ?? (chart ? { name: chart.name, version: chart.version } : source.title),
    ...{ variables, patches: spec.patches, skipCrds: spec.skipCrds, isFromSource: true },
    folder: content.folder,
    redact: sensitive ? scrub : chart?.sensitive && maskerOf(chart.sensitive),
  };
}

function chartOf({ spec }: Manifest, chart: Chart, files: readonly ValuesFile[]): Chart {
  return {
    ...chart,
    // Each text is then rendered once, whatever happens to the controller or to the status.
    digest: spec.rerender ? digestOfJson([chart.digest, spec.rerender]) : chart.digest,
    rerender: spec.rerender,
    values: mergeValues(chart.values, ...files.map((it) => it.values), spec.values ?? {}),
    sensitive: [chart, ...files].flatMap((it) => it.sensitive ?? []),
    hasGivenValues: chart.hasGivenValues ?? !!(spec.values ?? spec.valuesFrom),
  };
}

/** `spec.resource`, with its variables filled in. */
export function resourceOf(manifest: Manifest): KubeObject | undefined {
  const { resource } = manifest.spec;
  return resource && substitute([resource], variablesOf(manifest))[0];
}

/** Only the name and kind of `spec.resource`, so that a mistake in the rest cannot block deletion. */
export function identityOfResource(manifest: Manifest): KubeObject | undefined {
  if (!manifest.spec.resource) return undefined;
  const { apiVersion, kind, metadata }: KubeObject = manifest.spec.resource;
  const head = {
    apiVersion,
    kind,
    metadata: { name: metadata.name, namespace: metadata.namespace },
  };
  return substitute([head], variablesOf(manifest))[0];
}
