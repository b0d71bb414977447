// Sums up `fleet diff`: each Fleet's changes and groups of clusters, one error, and the exit status.
import type { FleetResult } from "../../controller/fleet/preview/preview-file.js";
import {
  changesAnything,
  type FleetPreview,
} from "../../controller/fleet/preview/preview-fleet.js";
import { groupPlans } from "../../fleet/plan-groups.js";
import { isDifference, type Plan } from "../../objects/change-set.js";
import { count } from "../../objects/phrases.js";
import { fleetChangeLines } from "./fleet-diff-lines.js";
import { errorOf } from "./contexts-outcome.js";
import { stateNames } from "./contexts-progress.js";
import { groupLines, groupSections } from "./group-lines.js";
import { tally, type Line } from "./line.js";
import { reportOf, type ErrorReport, type Outcome } from "./outcome.js";
import type { PlanView } from "./plan-lines.js";
import { planMarkdown } from "./plan-markdown.js";

const mostNamedByDefault = 10;
const verdicts = ["would change", "unchanged", "not planned"] as const;

export function fleetDiffOutcome(
  fleets: readonly FleetResult[],
  view: PlanView,
  warnings: readonly string[] | undefined,
): Outcome {
  const mostNamed = view.full ? Infinity : mostNamedByDefault;
  const errors = fleets.flatMap((it) => errorOfFleet(it) ?? []);
  const [first] = errors;
  const error = first && { ...first, message: errors.map((it) => it.message).join("\n") };
  const previews = fleets.flatMap((it) =>
    it.preview ? { name: nameOf(it), preview: it.preview } : [],
  );
  const changeLines = ({ name, preview }: (typeof previews)[number]): Line[] =>
    fleetChangeLines(name, preview, mostNamed);
  const sectionsOf = (preview: FleetPreview): ReturnType<typeof groupSections> =>
    groupSections(plansOf(preview), mostNamed);
  return {
    status: error ? 2 : previews.some(({ preview }) => changesAnything(preview)) ? 1 : 0,
    error,
    document: { fleets: fleets.map(documentOf) },
    lines: () =>
      previews.flatMap((it, at) => [
        ...(at > 0 ? [{ text: "" }] : []),
        ...changeLines(it),
        { text: "" },
        ...groupLines(sectionsOf(it.preview), view),
        ...totalLines(it.preview),
      ]),
    markdown: () =>
      planMarkdown(
        previews.flatMap(({ name, preview }) =>
          sectionsOf(preview).map((it) => ({ ...it, title: `${name}, ${it.title}` })),
        ),
        {
          ...{ ...view, warnings, error: error?.message },
          heading: `keelson fleet diff ${fleets.map(({ name }) => name).join(", ")}`,
          preface: previews.flatMap(changeLines).map(({ text }) => text),
        },
      ),
  };
}

function nameOf({ namespace, name }: FleetResult): string {
  return `${namespace}/${name}`;
}

function plansOf({ clusters }: FleetPreview): Map<string, Plan> {
  return new Map(clusters.flatMap(({ context, result }) => (result ? [[context, result]] : [])));
}

function errorOfFleet(fleet: FleetResult): ErrorReport | undefined {
  const { clusters = [] } = fleet.preview ?? {};
  const failed = clusters.filter(({ result }) => !result).length;
  const headline = `${failed} of ${count(clusters.length, "cluster")} could not be planned`;
  const error = fleet.preview ? errorOf(clusters, 2, headline) : reportOf(fleet.error);
  return error && { ...error, message: `Fleet ${nameOf(fleet)}: ${error.message}` };
}

/** The deletions are repeated, since a long diff has pushed them off the screen. */
function totalLines({ clusters, leaving }: FleetPreview): Line[] {
  const found = clusters.map(({ result }) =>
    !result ? "not planned" : result.entries.some(isDifference) ? "would change" : "unchanged",
  );
  const totals = clusters.length > 0 ? `: ${tally(found, verdicts)}` : "";
  const deleted = leaving.filter(({ set }) => set === "deleted").length;
  const deletion = `THE SET WOULD BE DELETED on ${count(deleted, "cluster")}`;
  return [
    { text: `${count(clusters.length, "cluster")}${totals}`, style: "bold" },
    ...(deleted > 0 ? [{ text: deletion, style: "red" } as const] : []),
  ];
}

/** A group has its plan once, so that the document does not grow with each cluster's objects. */
function documentOf({ namespace, name, preview, error }: FleetResult): object {
  if (!preview) return { namespace, name, error: reportOf(error) };
  return {
    ...{ namespace, name, ...preview },
    clusters: preview.clusters.map(({ context, state, result, error }) => ({
      name: context,
      state: stateNames[state],
      differs: result?.entries.some(isDifference),
      error: result ? undefined : reportOf(error),
    })),
    groups: groupPlans(plansOf(preview)).map(({ clusters, plan }) => ({ clusters, ...plan })),
  };
}
