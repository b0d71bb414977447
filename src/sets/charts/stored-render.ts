// Decides whether a stored render is that of a chart's input, and whether it can be used as it is.
import type { Run } from "../../apply/run.js";
import { describeAdvice } from "../../objects/advice.js";
import { digestOfJson } from "../../objects/digest.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import { idOf, refOf } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { listOf } from "../../objects/phrases.js";
import { secretValuePaths } from "../../objects/secret-values.js";
import { changedApis } from "../../sources/helm/capabilities.js";
import type { Chart } from "../../sources/helm/chart.js";
import type { RenderedChart, RevisionContent } from "../history/revision-content.js";
import { isEdited, liveTextAt, textOf, type Restored } from "../history/withheld-values.js";
import { isHelmHook } from "../hooks/hook-annotations.js";
import { liveOf } from "./chart-renderer.js";

/** The withheld places whose live value is not known to be the one that was rendered. */
export function unknownIn(
  { content, places }: Restored,
  { isWritten, needsHooks }: { isWritten: boolean; needsHooks: boolean },
): Restored["places"] {
  const hooks = new Set(content.objects.filter(isHelmHook).map((it) => idOf(refOf(it))));
  return places.filter(
    ({ state, ref, part }) =>
      (!isWritten || state !== "ours") && (needsHooks || part || !hooks.has(idOf(ref))),
  );
}

/** The values at `unknown` places are not compared. */
export function isRenderOf(
  content: RevisionContent,
  unknown: Restored["places"],
  chart: Chart,
  kubeVersion: string,
): boolean {
  const assumed = unknown.reduce(
    (it, { at, part }) => (part ? withField(it, at, fieldAt({ chart }, ...at)) : it),
    content,
  ).chart;
  return (
    assumed?.digest === chart.digest &&
    assumed.capabilities.kubeVersion === kubeVersion &&
    digestOfJson(assumed.values) === digestOfJson(chart.values) &&
    digestOfJson(assumed.integers ?? []) === digestOfJson(chart.integers ?? [])
  );
}

/** A chart that reads its own Secret takes the live value for the truth, as after a rotation. */
export async function hasEditedLookup(
  run: Run,
  { objects, chart }: RevisionContent,
  namespace: string,
): Promise<boolean> {
  const secrets = lookedUpAmong(objects, chart?.lookedUp);
  const find = await liveOf(run, secrets, namespace);
  return secrets.some((secret) => {
    const live = find(secret);
    return secretValuePaths(secret).some(
      (path) =>
        live &&
        isEdited(run, live, path) &&
        liveTextAt(live, path) !== textOf(fieldAt(secret, ...path), path),
    );
  });
}

export function lookedUpAmong(objects: readonly KubeObject[], names: string[] = []): KubeObject[] {
  return objects.filter((it) => isSecret(it) && names.includes(it.metadata.name));
}

export async function reportChangedApis(run: Run, { capabilities }: RenderedChart): Promise<void> {
  const { added, removed } = await changedApis(capabilities, run.client, run.signal);
  const changes = [
    ...(added.length > 0 ? [`now serves ${listOf(added, 5)}`] : []),
    ...(removed.length > 0 ? [`no longer serves ${listOf(removed, 5)}`] : []),
  ];
  if (changes.length === 0) return;
  const message = `since the chart was rendered, the cluster ${changes.join(", and ")}; ${rerenderAdvice(run, "renders it again")}`;
  run.emit({ type: "warning", message });
}

export function rerenderAdvice({ optionSyntax }: Run, effect: string): string {
  const value = optionSyntax === "field" ? "with a new text" : undefined;
  return describeAdvice({ option: "rerender", value, effect }, optionSyntax);
}
