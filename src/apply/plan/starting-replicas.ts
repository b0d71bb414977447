// Gives a new workload the replicas of the one that it replaces. It would otherwise start with one
// Pod, turn healthy, and have its predecessor pruned before the autoscaler has caught up.
import { fieldAt } from "../../objects/field-path.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import { getLive } from "../live/live-state.js";
import {
  isAutoscaler,
  leavesReplicas,
  replicasPath,
  scaleTargetOf,
} from "../managed-fields/left-to-others.js";
import { unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";
import type { ApplyStep } from "./apply-step.js";

/** A member before the run. It has `replicas` if a run was cut off while creating it. */
export interface FormerMember {
  ref: ObjectRef;
  replicas?: number;
}

export async function withStartingReplicas(
  run: Run,
  steps: ApplyStep[],
  members: ReadonlyMap<string, FormerMember>,
): Promise<ApplyStep[]> {
  if (!steps.some(({ action }) => action === "created")) return steps;
  const autoscalers = new Map(
    steps.flatMap((step) => {
      const target = isAutoscaler(step.desired.ref) && scaleTargetOf(step.desired.object);
      return target ? [[idOf(target), step] as const] : [];
    }),
  );
  const arriving = steps.filter((it) => it.action === "created" && autoscalers.has(it.desired.id));
  const inInput = new Set(steps.map(({ desired }) => desired.id));
  const read = (ref: ObjectRef | undefined): Promise<KubeObject | undefined> | undefined =>
    ref && getLive(run, ref).catch(unlessOutage);
  let departing: Promise<(KubeObject | undefined)[]> | undefined;

  const predecessorOf = async (
    { object, ref }: Desired,
    { live }: ApplyStep,
  ): Promise<KubeObject | undefined> => {
    if (live) return read(scaleTargetOf(live));
    // The autoscaler is new too, as after a change of kustomize's suffix.
    departing ??= run.map(
      [...members].filter(([id, { ref }]) => isAutoscaler(ref) && !inInput.has(id)),
      async ([, member]) => {
        const autoscaler = await read(member.ref);
        const target = autoscaler && scaleTargetOf(autoscaler);
        return target && !inInput.has(idOf(target)) ? read(target) : undefined;
      },
    );
    const near = (await departing)
      .filter((it) => it !== undefined)
      .filter((it) => it.metadata.namespace === ref.namespace && it.kind === ref.kind);
    const alike = near.filter((it) => arriving.length === 1 || imagesOf(it) === imagesOf(object));
    if (alike.length < 2) return alike[0];
    const { closest } = await import("fastest-levenshtein");
    const name = closest(
      ref.name,
      alike.map(({ metadata }) => metadata.name),
    );
    return alike.find(({ metadata }) => metadata.name === name);
  };

  const replicasOf = async (desired: Desired): Promise<number | undefined> => {
    const saved = members.get(desired.id)?.replicas;
    if (saved !== undefined) return saved;
    const autoscaler = autoscalers.get(desired.id);
    const predecessor = autoscaler && (await predecessorOf(desired, autoscaler));
    const most = ["maxReplicas", "maxReplicaCount"].map(
      (it) => fieldAt<number>(autoscaler?.desired.object, "spec", it) ?? Infinity,
    );
    // At zero, a HorizontalPodAutoscaler would never scale it up.
    return Math.min(fieldAt<number>(predecessor, ...replicasPath) ?? 0, ...most) || undefined;
  };
  return run.map(steps, async (step) => {
    const value = step.action === "created" ? await replicasOf(step.desired) : undefined;
    if (value === undefined) return step;
    return {
      ...step,
      carried: [{ path: replicasPath, value }],
      updatesNext: !leavesReplicas(step.desired),
    };
  });
}

/** Without their tags, since a release may come with the new name. */
function imagesOf(workload: KubeObject): string {
  const containers = fieldAt(workload, "spec", "template", "spec", "containers");
  return (Array.isArray(containers) ? containers : [])
    .map((it) => String(fieldAt(it, "image")).replace(/(:[^/@:]*)?(@.*)?$/s, ""))
    .join();
}
