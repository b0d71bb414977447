// Compares a Helm release's manifest with a new render of the same chart version.
import { plainCopy } from "../../apply/input/plain-data.js";
import type { Run } from "../../apply/run.js";
import { digestOfJson } from "../../objects/digest.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import { refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { copyOrigin, originOf } from "../../objects/origin.js";
import { someOf } from "../../objects/phrases.js";
import { secretValuePaths } from "../../objects/secret-values.js";
import type { Render } from "../../sources/helm/chart.js";
import { liveTextAt, textOf } from "../history/withheld-values.js";
import { isHelmHook } from "../hooks/hook-annotations.js";
import { liveOf, type ChartRenderer } from "./chart-renderer.js";
import { finderAmong } from "./generated-values.js";
import type { HelmRelease } from "./helm-release.js";
import { lookedUpAmong, rerenderAdvice } from "./stored-render.js";

interface Comparing {
  run: Run;
  namespace: string;
  /** Renders with the `.Release` that the release had. */
  renderer: ChartRenderer;
  patch: (objects: KubeObject[]) => Promise<readonly KubeObject[]>;
}

/** The render that adopts the release: its manifest, unless the patches make that of the chart's own. */
export async function renderOfRelease(
  release: HelmRelease,
  { run, namespace, renderer, patch }: Comparing,
): Promise<Render> {
  const first = await renderer.render();
  const objects = await withRotatedValues(run, release.objects, first, namespace);
  const manifest = { ...first, objects, notes: release.notes };
  if (differing(first.objects, objects).length === 0) return manifest;
  const render = await renderer.keeping(first, objects);
  const found = differing(render.objects, objects);
  if (found.length === 0) return manifest;
  // The release had a post-renderer, whose work the patches now do.
  if (differing(await patch(render.objects), objects).length === 0)
    return { ...render, notes: release.notes };

  // Helm stores no subchart, so only its objects can show that it was changed.
  const ofSubcharts = found.filter((it) => /(^|\/)charts\//.test(originOf(it) ?? ""));
  const advice = rerenderAdvice(run, "upgrades to what it gives");
  if (ofSubcharts.length > 0) {
    const message = `a subchart no longer gives the Helm release's ${someOf(ofSubcharts.map(refOf))}, so nothing was changed; adopt with the release's own subcharts and patches, or ${advice}`;
    throw new KeelsonError("Refused", message);
  }
  const message = `the chart no longer gives the Helm release's ${someOf(found.map(refOf))}, as after a post-renderer. The release's stay until the next render; ${advice}`;
  run.emit({ type: "warning", message });
  return manifest;
}

/** The members that only one side has, or that differ. */
function differing(rendered: readonly KubeObject[], released: readonly KubeObject[]): KubeObject[] {
  const [inRender, inRelease] = [finderAmong(rendered), finderAmong(released)];
  const digestOf = (object: KubeObject | undefined): string => digestOfJson([plainCopy(object)]);
  return [
    ...rendered.filter((it) => digestOf(it) !== digestOf(inRelease(it))),
    ...released.filter((it) => !inRender(it)),
  ].filter((it) => !isHelmHook(it));
}

/** Where the chart has read a value from its live Secret, the manifest's may be out of date. */
export async function withRotatedValues(
  run: Run,
  released: readonly KubeObject[],
  render: Render,
  namespace: string,
): Promise<KubeObject[]> {
  const live = await liveOf(run, lookedUpAmong(released, render.lookedUp), namespace);
  const inRender = finderAmong(render.objects);
  return released.map((object) => {
    if (!live(object)) return object;
    const copy = secretValuePaths(object).reduce((rest, path) => {
      const value = fieldAt(inRender(object), ...path);
      const isLive = !!value && textOf(value, path) === liveTextAt(live(object), path);
      return isLive ? withField(rest, path, value) : rest;
    }, object);
    copyOrigin(object, copy);
    return copy;
  });
}
