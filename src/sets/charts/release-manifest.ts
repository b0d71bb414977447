// Compares a Helm release's manifest with a new render of the same chart version.
import { plainCopy } from "../../apply/input/plain-data.js";
import type { Run } from "../../apply/run.js";
import { digestOfJson } from "../../objects/digest.js";
import { KeelsonError } from "../../objects/errors.js";
import { leafEntriesOf, mapLeaves } from "../../objects/field-path.js";
import { refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { originOf } from "../../objects/origin.js";
import { someOf } from "../../objects/phrases.js";
import { isHelmHook } from "../hooks/hook-annotations.js";
import type { ChartRenderer } from "./chart-renderer.js";
import { finderAmong, withAllValues, withTexts } from "./generated-values.js";
import type { HelmRelease } from "./helm-release.js";
import { reportStale, rotationIn, type Rotation } from "./rotated-values.js";
import { rerenderAdvice } from "./stored-render.js";

type Patching = (objects: KubeObject[]) => Promise<readonly KubeObject[]>;

/** The objects that adopt the release: its manifest, unless the patches make that of the chart's. */
export async function objectsToAdopt(
  run: Run,
  release: HelmRelease,
  renderer: ChartRenderer,
  patch: Patching,
): Promise<KubeObject[]> {
  const rotation = await rotationOf(run, release, renderer);
  reportStale(run, rotation, "correct it by hand too");
  const manifest = withTexts(release.objects, rotation.values);
  const { objects } = await renderer.render();
  if (differing(objects, manifest).length === 0) return manifest;
  const inManifest = finderAmong(manifest);
  const generated = (await renderer.generated()).filter(({ object }) => inManifest(object));
  const rendered = withAllValues(objects, generated, inManifest) ?? objects;
  const found = differing(rendered, manifest);
  if (found.length === 0) return manifest;
  // The release had a post-renderer, whose work the patches now do.
  const patched = await patch(rendered);
  if (differing(patched, manifest).length === 0) return rendered;

  // Helm stores no subchart. Much else differs between two renders of one, but no image does.
  const inPatched = finderAmong(patched);
  const changed = found.filter(
    (it) =>
      /(^|\/)charts\//.test(originOf(it) ?? "") &&
      inManifest(it) &&
      [it, inPatched(it)].every((own) => imagesOf(own) !== imagesOf(inManifest(it))),
  );
  if (changed.length > 0) {
    const message = `a subchart gives other images for ${someOf(changed.map(refOf))} than the Helm release has, so nothing was changed; adopt with the release's own subcharts and patches, or ${rerenderAdvice(run, "upgrades to that", true)}`;
    throw new KeelsonError("Refused", message);
  }
  const message = `a new render would change ${someOf(found.map(refOf))}. They stay as the Helm release has them until the next upgrade; ${rerenderAdvice(run, "upgrades to that")}`;
  run.emit({ type: "warning", message });
  return manifest;
}

/** What has been changed by hand since Helm stored the manifest. */
export function rotationOf(
  run: Run,
  { objects }: HelmRelease,
  renderer: ChartRenderer,
): Promise<Rotation> {
  const { namespace } = renderer.release;
  return rotationIn(run, objects, { namespace, renderer, isAdopting: true });
}

/** The members that only one side has, or that differ. Helm 3 and 4 end a text differently. */
function differing(rendered: readonly KubeObject[], released: readonly KubeObject[]): KubeObject[] {
  const [inRender, inRelease] = [finderAmong(rendered), finderAmong(released)];
  const digestOf = (object: KubeObject | undefined): string =>
    digestOfJson(
      mapLeaves([plainCopy(object)], (leaf) => (typeof leaf === "string" ? leaf.trimEnd() : leaf)),
    );
  return [
    ...rendered.filter((it) => digestOf(it) !== digestOf(inRelease(it))),
    ...released.filter((it) => !inRender(it)),
  ].filter((it) => !isHelmHook(it));
}

function imagesOf(object: KubeObject | undefined): string {
  return leafEntriesOf(object)
    .flatMap(([path, leaf]) => (path.at(-1) === "image" ? [leaf] : []))
    .sort()
    .join();
}
