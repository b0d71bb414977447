// Puts off a change of a Service's selector until the workloads that it will select are healthy.
// In its own stage it would cut off the running Pods, and for good if the release then fails.
import { isDeepStrictEqual } from "node:util";
import { isHeld } from "../../objects/change-set.js";
import { fieldAt } from "../../objects/field-path.js";
import { isJob, isService } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isMarkedNoWait } from "../input/annotations.js";
import { hasLabels, type Labels } from "../owner.js";
import type { Run } from "../run.js";
import type { ApplyStep } from "./apply-step.js";
import { stillUnderWay } from "./defer-refusals.js";

export async function withSelectorsLast(run: Run, steps: ApplyStep[]): Promise<ApplyStep[]> {
  if (!steps.some(newSelectorOf)) return steps;
  const needed = new Set(steps.flatMap(({ desired }) => desired.dependsOn));
  return run.map(steps, async (step) => {
    const selector = newSelectorOf(step);
    if (!selector || needed.has(step.desired.id)) return step;
    const selected = steps.filter(({ desired: { object, ref } }) => {
      const metadata = fieldAt<KubeObject["metadata"]>(object, "spec", "template", "metadata");
      const serves =
        !isJob(ref) && !isMarkedNoWait(object) && ref.namespace === step.desired.ref.namespace;
      return serves && !!metadata && hasLabels({ ...object, metadata }, selector);
    });
    const after = [...selected.filter(isHeld), ...(await stillUnderWay(run, selected))];
    return { ...step, after: after.map(({ desired }) => desired.id) };
  });
}

/** Pods may need a headless Service to find each other, so that one does not wait. */
function newSelectorOf({ live, preview, update }: ApplyStep): Labels | undefined {
  if (!update || !live || !isService(live) || fieldAt(live, "spec", "clusterIP") === "None")
    return undefined;
  const [before, after] = [live, preview].map((it) => fieldAt<Labels>(it, "spec", "selector"));
  return isDeepStrictEqual(before, after) ? undefined : after;
}
