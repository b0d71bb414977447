// Renders the plans of many clusters, with those that make the same changes shown once.
import { groupPlans } from "../../fleet/plan-groups.js";
import type { Plan } from "../../objects/change-set.js";
import { count, listOf } from "../../objects/phrases.js";
import type { Line } from "./line.js";
import { planLines, type PlanView } from "./plan-lines.js";
import type { PlanSection } from "./plan-markdown.js";

export function groupSections(
  plans: ReadonlyMap<string, Plan>,
  mostNamed = Infinity,
): PlanSection[] {
  return groupPlans(plans).map(({ clusters, plan }, index) => {
    const noun = index === 0 ? "cluster" : "other cluster";
    const title = `${count(clusters.length, noun)}: ${listOf(clusters, mostNamed)}`;
    return { title, plan };
  });
}

export function groupLines(sections: readonly PlanSection[], view: PlanView): Line[] {
  return sections.flatMap(({ title, plan }): Line[] => [
    { text: `=== ${title}`, style: "cyan" },
    ...planLines(plan, view),
    { text: "" },
  ]);
}
