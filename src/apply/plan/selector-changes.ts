// Puts off a change of a Service's selector until the workloads that it will select are healthy.
// In its own stage it would cut off the running Pods, and for good if the release then fails.
import { isDeepStrictEqual } from "node:util";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { isService, kindIn } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isMarkedNoWait } from "../input/annotations.js";
import { getLive } from "../live/live-state.js";
import { hasLabels, type Labels } from "../owner.js";
import { unlessOutage } from "../refusals.js";
import type { ApplyStep, StepContext } from "./apply-step.js";

export async function withSelectorsLast(
  context: StepContext,
  steps: ApplyStep[],
  members: ReadonlyMap<string, { ref: ObjectRef }>,
): Promise<ApplyStep[]> {
  const { run } = context;
  // Drift is repaired at once.
  const switches = (step: ApplyStep): boolean =>
    changesSelector(step) && !context.wasApplied(step.desired);
  if (!steps.some(switches)) return steps;
  const needed = new Set(steps.flatMap(({ desired }) => desired.dependsOn));
  const desired = new Map(steps.map(({ desired }) => [desired.id, desired.object]));
  const refs = [
    ...steps.map(({ desired }) => desired.ref),
    ...[...members].flatMap(([id, { ref }]) => (desired.has(id) ? [] : ref)),
  ];
  const running = await run.map(refs.filter(mayServe), (ref) =>
    getLive(run, ref).catch(unlessOutage),
  );
  const ready = running.filter((it) => it !== undefined).filter(hasReadyPods);

  return steps.map((step) => {
    const { live, preview } = step;
    if (!live || !preview || !switches(step) || needed.has(step.desired.id)) return step;
    // Waiting helps only while the old selector has Pods, and the run does not relabel them.
    const serving = ready.filter((it) => selects(live, it));
    const stays = (it: KubeObject): boolean => selects(live, desired.get(idOf(refOf(it))) ?? it);
    if (serving.length === 0 || !serving.every(stays)) return step;
    const after = [...desired].filter(
      ([, it]) => mayServe(it) && !isMarkedNoWait(it) && selects(preview, it),
    );
    return { ...step, after: after.map(([id]) => id) };
  });
}

/** Pods may need a headless Service to find each other, so that one does not wait. */
function changesSelector({ live, preview, update }: ApplyStep): boolean {
  if (!update || !live || !isService(live) || fieldAt(live, "spec", "clusterIP") === "None")
    return false;
  return !isDeepStrictEqual(
    fieldAt(live, "spec", "selector"),
    fieldAt(preview, "spec", "selector"),
  );
}

const mayServe = kindIn(
  "Deployment.apps",
  "StatefulSet.apps",
  "DaemonSet.apps",
  "Rollout.argoproj.io",
);

function hasReadyPods(workload: KubeObject): boolean {
  return ["readyReplicas", "numberReady"].some((it) => fieldAt(workload, "status", it));
}

function selects(service: KubeObject, workload: KubeObject): boolean {
  const selector = fieldAt<Labels>(service, "spec", "selector");
  const metadata = fieldAt<KubeObject["metadata"]>(workload, "spec", "template", "metadata");
  const isBeside = service.metadata.namespace === workload.metadata.namespace;
  return isBeside && !!selector && !!metadata && hasLabels({ ...workload, metadata }, selector);
}
