// Decides whether a stored render is that of a chart's input, and whether it can be used as it is.
import type { Run } from "../../apply/run.js";
import { describeAdvice } from "../../objects/advice.js";
import { digestOfJson } from "../../objects/digest.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import { idOf, refOf } from "../../objects/identity.js";
import { listOf } from "../../objects/phrases.js";
import { changedApis } from "../../sources/helm/capabilities.js";
import type { Chart } from "../../sources/helm/chart.js";
import type { RenderedChart, RevisionContent } from "../history/revision-content.js";
import type { Restored } from "../history/withheld-values.js";
import { isHelmHook } from "../hooks/hook-annotations.js";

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

/** An adoption keeps the live passwords even then. */
export function rerenderAdvice({ optionSyntax }: Run, effect: string, isAdopting = false): string {
  const caution = isAdopting ? undefined : "generated passwords are made anew";
  const value = optionSyntax === "field" ? "with a new text" : undefined;
  return describeAdvice({ option: "rerender", value, effect, caution }, optionSyntax);
}
