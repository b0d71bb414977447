// Turns a chart into objects: those of the stored render while its inputs are the same, else a new one.
import { plainCopy } from "../../apply/input/plain-data.js";
import type { Run } from "../../apply/run.js";
import { describeAdvice } from "../../objects/advice.js";
import { digestOfJson } from "../../objects/digest.js";
import { mapLeaves } from "../../objects/field-path.js";
import { idOf, refOf } from "../../objects/identity.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { listOf } from "../../objects/phrases.js";
import { changedApis, kubeVersionOf } from "../../sources/helm/capabilities.js";
import type { Chart, Render } from "../../sources/helm/chart.js";
import { escapeVariables } from "../../sources/variables.js";
import type { HistoryReader, LoadedRevision } from "../history/history-reader.js";
import { currentOf, isInstalledBy, type History } from "../history/history.js";
import { crdKeyOf, type RenderedChart, type RevisionContent } from "../history/revision-content.js";
import { withCrdsOf } from "../history/stored-input.js";
import { isHelmHook } from "../hooks/hook-annotations.js";
import type { ApplyOptions } from "../options.js";
import { customized, fillIn } from "../plan/customize.js";
import type { Declaration } from "../plan/declaration.js";
import type { SetIdentity } from "../set-identity.js";
import { isChartOf, releaseToAdopt, type HelmRelease } from "./helm-release.js";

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
  const current = currentOf(history);
  const loaded = current?.isChart ? await reader.load(current) : undefined;
  if (current?.isChart && !loaded) {
    const message = `the stored render of revision ${current.revision} cannot be used, so the chart is rendered again; values that it generates may change`;
    run.emit({ type: "warning", message });
  }
  if (loaded && !options.rerender && isRenderOf(loaded, history, chart, await version)) {
    const { content } = loaded;
    await reportChangedApis(run, content.chart as RenderedChart);
    return { source, content: await contentOf(content, context) };
  }

  const isRollback = options.reconcile?.isRollback;
  const forward = (content: RevisionContent): RevisionContent =>
    isRollback && loaded ? withCrdsOf(loaded.content, content) : content;
  const candidates = isRollback ? history?.records.filter((it) => it.source === source) : undefined;
  for (const record of candidates?.reverse() ?? []) {
    const earlier = await reader.load(record);
    if (!earlier || !isRenderOf(earlier, history, chart, await version)) continue;
    const content = forward(await contentOf(earlier.content, context));
    return { source, content, rollbackOf: record.revision };
  }

  const isOwnVersion = !!release && !options.rerender && (await isChartOf(release, chart, run));
  const last = release?.revision ?? current?.revision ?? 0;
  const isUpgrade = !!release || isInstalledBy(history, stored);
  const { renderChart } = await import("../../sources/helm/render.js");
  const render = await renderChart(
    chart,
    { name: set.name, namespace: set.namespace, revision: last + 1, isUpgrade },
    {
      ...run,
      skipCrds: options.skipCrds,
      onWarning: (message) => run.emit({ type: "warning", message }),
    },
  );
  if (release && isOwnVersion) return declareRelease(release, chart, render, context);
  const content = await contentOf(unpatched(chart, render), context);
  if (!release) return { source, content: forward(content) };
  // The release becomes a revision first, so that the upgrade can prune and be rolled back.
  const released = { ...chart, version: release.chart.version, digest: "" };
  const alone = { ...context, options: { ...options, patches: undefined } };
  const adoption = await declareRelease(release, released, { ...render, crds: [] }, alone);
  return { source, content, isUpgrade, revision: last + 1, adoption };
}

/** The release's manifest stands in for the render, so that generated values stay. */
async function declareRelease(
  { objects, notes, revision, hookIds }: HelmRelease,
  chart: Chart,
  render: Render,
  context: Declaring,
): Promise<Declaration> {
  return {
    source: `${chart.name} ${chart.version}`,
    message: "adopted from Helm",
    content: await contentOf(unpatched(chart, { ...render, objects, notes }), context),
    revision,
    release: { hooks: hookIds, isListedByHelm: true },
  };
}

function unpatched(chart: Chart, { objects, crds, notes, capabilities }: Render): RevisionContent {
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
      notes,
      capabilities,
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

function isRenderOf(
  { content, missing }: LoadedRevision,
  history: History | undefined,
  chart: Chart,
  kubeVersion: string,
): boolean {
  const lost = new Set(missing.map(idOf));
  const isNeeded = (object: KubeObject): boolean => !isHelmHook(object) || !!history?.hooks;
  return (
    content.chart?.digest === chart.digest &&
    content.chart.capabilities.kubeVersion === kubeVersion &&
    digestOfJson(content.chart.values) === digestOfJson(chart.values) &&
    digestOfJson(content.chart.integers ?? []) === digestOfJson(chart.integers ?? []) &&
    !(lost.size > 0 && content.objects.some((it) => lost.has(idOf(refOf(it))) && isNeeded(it)))
  );
}

async function reportChangedApis(run: Run, { capabilities }: RenderedChart): Promise<void> {
  const { added, removed } = await changedApis(capabilities, run.client, run.signal);
  const changes = [
    ...(added.length > 0 ? [`now serves ${listOf(added, 5)}`] : []),
    ...(removed.length > 0 ? [`no longer serves ${listOf(removed, 5)}`] : []),
  ];
  if (changes.length === 0) return;
  const value = run.optionSyntax === "field" ? "with a new text" : undefined;
  const advice = { option: "rerender", value, effect: "renders it again" } as const;
  const message = `since the chart was rendered, the cluster ${changes.join(", and ")}; ${describeAdvice(advice, run.optionSyntax)}`;
  run.emit({ type: "warning", message });
}
