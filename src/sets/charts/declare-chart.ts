// Turns a chart into objects: those of the stored render while its inputs are the same, else a new one.
import { plainCopy } from "../../apply/input/plain-data.js";
import type { Run } from "../../apply/run.js";
import { digestOfJson } from "../../objects/digest.js";
import { mapLeaves } from "../../objects/field-path.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { kubeVersionOf } from "../../sources/helm/capabilities.js";
import type { Chart, Render } from "../../sources/helm/chart.js";
import { escapeVariables } from "../../sources/variables.js";
import type { HistoryReader } from "../history/history-reader.js";
import { currentOf, isInstalledBy, type RevisionRecord } from "../history/history.js";
import { crdKeyOf, type RevisionContent } from "../history/revision-content.js";
import { withCrdsOf } from "../history/stored-input.js";
import { isElsewhere } from "../history/withheld-values.js";
import type { ApplyOptions } from "../options.js";
import { customized, fillIn } from "../plan/customize.js";
import type { Declaration } from "../plan/declaration.js";
import type { SetIdentity } from "../set-identity.js";
import { ChartRenderer } from "./chart-renderer.js";
import { isChartOf, releaseToAdopt, type HelmRelease } from "./helm-release.js";
import { refuseMistakenInput } from "./mistaken-input.js";
import { renderOfRelease, withRotatedValues } from "./release-manifest.js";
import { hasEditedLookup, isRenderOf, reportChangedApis, unknownIn } from "./stored-render.js";

interface Declaring {
  run: Run;
  set: SetIdentity;
  reader: HistoryReader;
  options: ApplyOptions;
}

export async function declareChart(given: Chart, context: Declaring): Promise<Declaration> {
  const { run, set, reader, options } = context;
  // The render is searched for variables too, and what was filled in already must stay text.
  const values = mapLeaves(fillIn(plainCopy(given.values) as Fields, options), (leaf) =>
    typeof leaf === "string" ? escapeVariables(leaf) : leaf,
  );
  const chart = { ...given, values };
  const source = `${chart.name} ${chart.version}`;
  const version = kubeVersionOf(run.client, run.signal);
  version.catch(() => undefined);

  const stored = await reader.stored;
  const isInUse = !!stored && !stored.inventory.deleted;
  const [history, release] = await Promise.all([
    reader.history(),
    isInUse ? undefined : releaseToAdopt(run, set, chart, options),
  ]);
  if (release) return declareRelease(release, chart, context);

  const current = currentOf(history);
  const loaded = current?.isChart ? (await reader.load(current))?.content : undefined;
  if (current?.isChart && !loaded) {
    const message = `the stored render of revision ${current.revision} cannot be used, so the chart is rendered again`;
    run.emit({ type: "warning", message });
  }
  const reused =
    current && loaded && !options.rerender && (await reuse(current, chart, await version, context));
  if (reused) return { source, ...reused };
  refuseMistakenInput(run, set, chart, loaded, options);

  const isRollback = options.reconcile?.isRollback;
  const forward = (content: RevisionContent): RevisionContent =>
    isRollback && loaded ? withCrdsOf(loaded, content) : content;
  const candidates = isRollback ? history?.records.filter((it) => it.source === source) : undefined;
  for (const record of candidates?.reverse() ?? []) {
    const earlier = await reuse(record, chart, await version, context);
    if (earlier) return { source, content: forward(earlier.content), rollbackOf: record.revision };
  }

  const next = (current?.revision ?? 0) + 1;
  const renderer = rendererFor(chart, next, isInstalledBy(history, stored), context);
  const declared = loaded?.rendered ?? loaded?.objects ?? [];
  const render = await renderer.keepingLive(await renderer.render(), declared);
  return { source, content: forward(await contentOf(unpatched(chart, render), context)) };
}

/** Undefined unless the revision is of this input. What its store lacks is rendered again. */
async function reuse(
  record: RevisionRecord,
  chart: Chart,
  kubeVersion: string,
  context: Declaring,
): Promise<Pick<Declaration, "content" | "isRepair"> | undefined> {
  const { run, set, reader } = context;
  const [history, restored] = await Promise.all([reader.history(), reader.load(record)]);
  if (!restored?.content.chart) return undefined;
  const { content } = restored;
  const isCurrent = record === currentOf(history);
  const isWritten = isCurrent && !!record.hasWrittenSecrets;
  const unknown = unknownIn(restored, { isWritten, needsHooks: !isCurrent || !!history?.hooks });
  if (!isRenderOf(content, unknown, chart, kubeVersion)) return undefined;
  if (unknown.length === 0) {
    const [isEdited] = await Promise.all([
      hasEditedLookup(run, content, set.namespace),
      reportChangedApis(run, restored.content.chart),
    ]);
    if (!isEdited) return { content: await contentOf(content, context) };
  }
  const renderer = rendererFor(chart, record.revision, record.revision > 1, context);
  const render = await renderer.keeping(
    await renderer.render(),
    content.rendered ?? content.objects,
    (object) => !isWritten && isElsewhere(object, set.namespace),
  );
  return { content: await contentOf(unpatched(chart, render), context), isRepair: true };
}

/** The release's manifest stands in for the render, so that generated values stay. */
async function declareRelease(
  release: HelmRelease,
  chart: Chart,
  context: Declaring,
): Promise<Declaration> {
  const { run, set, options } = context;
  const { objects, notes, revision, deployed, hookIds } = release;
  const adopted = {
    source: `${release.chart.name} ${release.chart.version}`,
    message: "adopted from Helm",
    revision,
    release: { hooks: hookIds, isListedByHelm: true as const },
  };
  if (!options.rerender && (await isChartOf(release, chart, run))) {
    const render = await renderOfRelease(release, {
      run,
      namespace: set.namespace,
      renderer: rendererFor(chart, deployed, deployed > 1, context),
      patch: async (it) => (await customized(run, set, it, options)) as KubeObject[],
    });
    return { ...adopted, content: await contentOf(unpatched(chart, render), context) };
  }
  // The release becomes a revision first, so that the upgrade can prune and be rolled back.
  const render = await rendererFor(chart, revision + 1, true, context).render();
  const manifest = unpatched(
    { ...chart, version: release.chart.version, digest: "" },
    {
      ...render,
      objects: await withRotatedValues(run, objects, render, set.namespace),
      notes,
      crds: [],
    },
  );
  const alone = { ...context, options: { ...options, patches: undefined } };
  return {
    source: `${chart.name} ${chart.version}`,
    content: await contentOf(unpatched(chart, render), context),
    isUpgrade: true,
    revision: revision + 1,
    adoption: { ...adopted, content: await contentOf(manifest, alone) },
  };
}

function rendererFor(
  chart: Chart,
  revision: number,
  isUpgrade: boolean,
  { run, set: { name, namespace }, options }: Declaring,
): ChartRenderer {
  return new ChartRenderer(run, chart, { name, namespace, revision, isUpgrade }, options.skipCrds);
}

function unpatched(chart: Chart, { objects, crds, ...rest }: Render): RevisionContent {
  const { name, version, digest, values, integers, sensitive } = chart;
  return {
    objects: [...crds, ...objects],
    hasHooks: true,
    chart: {
      name,
      version,
      digest,
      values,
      integers,
      sensitive,
      ...rest,
      crds: crds.map(crdKeyOf),
    },
  };
}

/** Patches start a program, so their result is reused too. */
async function contentOf(
  content: RevisionContent,
  { run, set, options }: Declaring,
): Promise<RevisionContent> {
  const { patches = [], variables, implied } = options;
  const skipCrds = options.skipCrds || undefined;
  const customization = digestOfJson(plainCopy([patches, variables ?? {}, implied ?? {}]));
  if (customization === content.customization) return { ...content, skipCrds };
  const render = content.rendered ?? content.objects;
  const objects = (await customized(run, set, render, options)) as KubeObject[];
  const isSame = objects.length === render.length && objects.every((it, at) => it === render[at]);
  return { ...content, objects, rendered: isSame ? undefined : render, customization, skipCrds };
}
