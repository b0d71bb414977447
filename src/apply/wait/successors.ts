// Finds the objects that must get an address, Pods or a status to be healthy, because they replace one
// that had them. For any other object, the cluster may be unable to give those.
import { isDeepStrictEqual } from "node:util";
import { numberAt } from "../../health/conditions.js";
import { externalAddressOf, isLoadBalancer } from "../../health/inactive.js";
import { writes } from "../../objects/change-set.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupKindOf, type ObjectRef } from "../../objects/identity.js";
import { isCustom, isDaemonSet, isIngress, isWorkload, kindIn } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { getLive } from "../live/live-state.js";
import type { ApplyStep } from "../plan/apply-step.js";
import { unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";

const canHaveAddress = kindIn("Service", "Ingress.networking.k8s.io");
const placementFields = ["nodeSelector", "affinity", "tolerations", "nodeName"];

/** Returns ids. An object replaces its own earlier state, or one of `departing`. */
export async function successorsAmong(
  run: Run,
  steps: readonly ApplyStep[],
  departing: readonly ObjectRef[],
): Promise<Set<string>> {
  const candidates = steps.filter((step) => {
    if (!writes(step)) return false;
    const { object } = step.desired;
    if (isCustom(object)) return step.action === "created";
    return isDaemonSet(object) || isIngress(object) || isLoadBalancer(object);
  });
  const arriving = candidates.filter(({ live }) => !live || !isActive(live));
  const replaces = ({ desired: { ref } }: ApplyStep, old: ObjectRef): boolean =>
    isCustom(ref)
      ? groupKindOf(old) === groupKindOf(ref)
      : isDaemonSet(ref)
        ? isDaemonSet(old) || (isWorkload(old) && old.name === ref.name)
        : canHaveAddress(old) && (old.kind === ref.kind || old.name === ref.name);
  const replaced = departing.filter((old) => arriving.some((step) => replaces(step, old)));
  const active = await run.map(replaced, async (old) => {
    const live = await getLive(run, old).catch(unlessOutage);
    const health = live && isCustom(live) ? run.healthChecker.healthOf(live) : undefined;
    const reports = health?.status === "Current" && !health.existsOnly;
    return live && (reports || isActive(live)) ? [old] : [];
  });

  const successors = [
    ...candidates.filter(isDisplaced),
    ...arriving.filter(
      (step) => step.action !== "configured" && active.flat().some((old) => replaces(step, old)),
    ),
  ];
  return new Set(successors.map(({ desired }) => desired.id));
}

function isActive(live: KubeObject): boolean {
  const pods = ["desiredNumberScheduled", "readyReplicas"].map((it) =>
    numberAt(live, "status", it),
  );
  return pods.some(Boolean) || externalAddressOf(live) !== undefined;
}

/** Whether a step could cost an object the Pods or the address that it has. */
function isDisplaced({ action, desired, live, preview = desired.object }: ApplyStep): boolean {
  if (!live || !isActive(live)) return false;
  const placementOf = (object: KubeObject): unknown[] =>
    placementFields.map((field) => fieldAt(object, "spec", "template", "spec", field));
  return action === "recreated" || !isDeepStrictEqual(placementOf(live), placementOf(preview));
}
