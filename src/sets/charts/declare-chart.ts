// Turns a chart into objects: those of the stored render while its inputs are the same, else a new one.
import { plainCopy } from "../../apply/input/plain-data.js";
import type { Run } from "../../apply/run.js";
import { digestOfJson } from "../../objects/digest.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { kubeVersionOf } from "../../sources/helm/capabilities.js";
import type { Chart, Release, Render } from "../../sources/helm/chart.js";
import { describeTitle } from "../../sources/source.js";
import { escapeVariables } from "../../sources/variables.js";
import type { HistoryReader } from "../history/history-reader.js";
import { currentOf, isInstalledBy, isUnfinished, type RevisionRecord } from "../history/history.js";
import { crdKeyOf, type RevisionContent } from "../history/revision-content.js";
import { withCrdsOf } from "../history/stored-input.js";
import type { ApplyOptions } from "../options.js";
import { customized, fillIn } from "../plan/customize.js";
import type { Declaration } from "../plan/declaration.js";
import type { SetIdentity } from "../set-identity.js";
import { ChartRenderer } from "./chart-renderer.js";
import { withTexts } from "./generated-values.js";
import { isChartOf, releaseToAdopt, type HelmRelease } from "./helm-release.js";
import { keepingLiveValues } from "./live-secrets.js";
import { refuseMistakenInput } from "./mistaken-input.js";
import { objectsToAdopt, rotationOf } from "./release-manifest.js";
import { revisionsToReuse } from "./revisions-to-reuse.js";
import { placesOf, reportStale, rotationIn } from "./rotated-values.js";
import { sharedKeysOf } from "./shared-passwords.js";
import { isRenderOf, reportChangedApis, rerenderAdvice, unknownIn } from "./stored-render.js";
import { completeRender } from "./withheld-secrets.js";

interface Declaring {
  run: Run;
  set: SetIdentity;
  reader: HistoryReader;
  options: ApplyOptions;
}

export async function declareChart(
  given: Chart,
  commit: string | undefined,
  context: Declaring,
): Promise<Declaration> {
  const { run, set, reader, options } = context;
  // The render is searched for variables too, and what was filled in already must stay text.
  const values = escapeVariables(fillIn(plainCopy(given.values) as Fields, options));
  const chart = { ...given, values };
  const source = describeTitle({ name: chart.name, version: chart.version, commit });
  const version = kubeVersionOf(run.client, run.signal);
  version.catch(() => undefined);

  const stored = await reader.stored;
  const isInUse = !!stored && !stored.inventory.deleted;
  const [history, release] = await Promise.all([
    reader.history(),
    isInUse ? undefined : releaseToAdopt(run, set, chart, options),
  ]);
  if (release) return declareRelease(release, chart, source, context);

  const current = currentOf(history);
  const restored = current?.isChart ? await reader.load(current) : undefined;
  const loaded = restored?.content;
  if (current?.isChart && !loaded) {
    const message = `the stored render of revision ${current.revision} cannot be used, so the chart is rendered again`;
    run.emit({ type: "warning", message });
  }
  const reused =
    current &&
    loaded &&
    !options.rerender &&
    !options.isRenderOutdated &&
    (await reuse(current, chart, await version, context));
  if (reused) return { source, ...reused };
  refuseMistakenInput(run, set, chart, loaded, options);
  options.reconcile?.beforeRendering?.();

  const isRollback = options.reconcile?.isRollback;
  const forward = (content: RevisionContent): RevisionContent =>
    isRollback && loaded ? withCrdsOf(loaded, content) : content;
  for (const record of revisionsToReuse(history, source, options.reconcile)) {
    const earlier = await reuse(record, chart, await version, context);
    if (!earlier) continue;
    const rollback = isRollback && { rollbackOf: record.revision };
    return { source, content: forward(earlier.content), rotated: earlier.rotated, ...rollback };
  }

  const revision = (current?.revision ?? 0) + 1;
  const renderer = rendererFor(
    chart,
    { revision, isUpgrade: isInstalledBy(history, stored) },
    context,
  );
  const untrusted = current?.isChart && !loaded ? await reader.peek(current) : undefined;
  const last = options.rerender ? untrusted : (loaded ?? untrusted);
  const settled = history?.records.findLast((it) => !isUnfinished(it));
  const settledContent = settled?.isChart && (await reader.load(settled))?.content;
  const hasNewText = !!chart.rerender && chart.rerender !== loaded?.chart?.rerender;
  const objects = await keepingLiveValues(run, renderer, {
    current: renderIn(loaded),
    settled: renderIn(settledContent),
    previous: [settledContent, loaded ?? untrusted].flatMap(
      (it) => it?.rendered ?? it?.objects ?? [],
    ),
    members: stored?.inventory.members,
    lookedUp: loaded?.chart?.lookedUp,
    isSameInput: !!last && isRenderOf(last, restored?.places ?? [], chart, await version),
    isRerender: !!options.rerender || (hasNewText && !isRollback),
    values: loaded?.chart?.values,
  });
  const render = await unpatched(renderer, { objects });
  // It is a new revision even with the same objects, so that the next run finds it up to date.
  if (options.isRenderOutdated && render.chart) render.chart.renewed = new Date().toISOString();
  return { source, content: forward(await contentOf(render, context)) };
}

/**
 * None for a Helm release of a chart that was not at hand, so that its live passwords stay. Nobody
 * asked for new ones: Flux, for one, stores a chart under a version of its own.
 */
function renderIn(content: RevisionContent | undefined): KubeObject[] {
  if (content?.chart?.digest === "") return [];
  return content?.rendered ?? content?.objects ?? [];
}

/** Undefined unless the revision is of this input. */
async function reuse(
  record: RevisionRecord,
  chart: Chart,
  kubeVersion: string,
  context: Declaring,
): Promise<Pick<Declaration, "content" | "repair" | "rotated"> | undefined> {
  const { run, set, reader } = context;
  const [history, restored] = await Promise.all([reader.history(), reader.load(record)]);
  const stored = restored?.content.chart;
  if (!stored) return undefined;
  const { content } = restored;
  const isCurrent = record === currentOf(history);
  const isWritten = isCurrent && !!record.hasWrittenSecrets;
  const unknown = unknownIn(restored, { isWritten, needsHooks: !isCurrent || !!history?.hooks });
  if (!isRenderOf(content, unknown, chart, kubeVersion)) return undefined;

  const { release = { revision: record.revision, isUpgrade: true }, lookedUp } = stored;
  const renderer = rendererFor(chart, release, context);
  const { namespace } = set;
  const [rotation] = await Promise.all([
    rotationIn(run, content.objects, { lookedUp, namespace, renderer }),
    reportChangedApis(run, stored),
  ]);
  reportStale(run, rotation, rerenderAdvice(run, "gives it the new one"));
  const rotated = placesOf(rotation, namespace);
  if (unknown.length === 0) return { content: await contentOf(content, context), rotated };

  const completed = await completeRender(run, content, unknown, renderer, {
    isWritten,
    isUnfinished: isCurrent && isUnfinished(record),
  });
  if (!completed) return undefined;
  const { objects, repair } = completed;
  const { values, sensitive } = chart;
  const render =
    repair === "replaced"
      ? await unpatched(renderer, { objects })
      : {
          objects,
          sensitive: content.sensitive,
          hasHooks: content.hasHooks,
          chart: { ...stored, values, sensitive },
        };
  return { content: await contentOf(render, context), repair, rotated };
}

/** The release's manifest stands in for the render, so that generated values stay. */
async function declareRelease(
  release: HelmRelease,
  chart: Chart,
  source: string,
  context: Declaring,
): Promise<Declaration> {
  const { run, set, options } = context;
  const { notes, revision, deployed, hookIds } = release;
  options.reconcile?.beforeRendering?.();
  const adopted = {
    source: `${release.chart.name} ${release.chart.version}`,
    message: "adopted from Helm",
    revision,
    release: { hooks: hookIds, isListedByHelm: true as const },
  };
  if (!options.rerender && (await isChartOf(release, chart, run))) {
    const renderer = rendererFor(chart, { revision: deployed, isUpgrade: deployed > 1 }, context);
    const patch = async (it: KubeObject[]): Promise<KubeObject[]> =>
      (await customized(run, set, it, options)) as KubeObject[];
    const objects = await objectsToAdopt(run, release, renderer, patch);
    const render = await unpatched(renderer, { objects, notes });
    return { ...adopted, content: await contentOf(render, context) };
  }
  // The release becomes a revision first, so that the upgrade can prune and be rolled back.
  const upgrade = { revision: revision + 1, isUpgrade: true };
  const renderer = rendererFor(chart, upgrade, context);
  const objects = withTexts(release.objects, (await rotationOf(run, release, renderer)).values);
  const released = { ...chart, version: release.chart.version, digest: "" };
  const manifest = await unpatched(renderer, { objects, notes, crds: [] }, released);
  const alone = { ...context, options: { ...options, patches: undefined } };
  const kept = await keepingLiveValues(run, renderer, {
    current: [],
    settled: [],
    previous: release.objects,
    isSameInput: false,
  });
  return {
    ...upgrade,
    source,
    content: await contentOf(await unpatched(renderer, { objects: kept }), context),
    adoption: { ...adopted, content: await contentOf(manifest, alone) },
  };
}

function rendererFor(
  chart: Chart,
  release: Pick<Release, "revision" | "isUpgrade">,
  { run, set: { name, namespace }, options }: Declaring,
): ChartRenderer {
  return new ChartRenderer(run, chart, { name, namespace, ...release }, options.skipCrds);
}

/** The renderer's render as it is stored, with `instead` in place of its own. */
async function unpatched(
  renderer: ChartRenderer,
  instead: Partial<Render> = {},
  { name, version, digest, values, integers, sensitive, rerender }: Chart = renderer.chart,
): Promise<RevisionContent> {
  const { objects, crds, lookedUpValues, ...rest } = { ...(await renderer.render()), ...instead };
  const { revision, isUpgrade } = renderer.release;
  const generatedKeys = await sharedKeysOf(renderer);
  const input = { name, version, digest, values, integers, sensitive, rerender };
  return {
    objects: [...crds, ...objects],
    sensitive: lookedUpValues,
    hasHooks: true,
    chart: {
      ...input,
      ...rest,
      generatedKeys,
      release: { revision, isUpgrade },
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
