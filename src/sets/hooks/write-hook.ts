// Creates and deletes the objects of hooks, through the engine's own steps and guards.
import { executeDeletes } from "../../apply/delete/execute-deletes.js";
import type { Guard } from "../../apply/delete/plan-deletes.js";
import type { Desired } from "../../apply/input/desired.js";
import type { Ordered } from "../../apply/input/order.js";
import type { ApplyStep, Ownership } from "../../apply/plan/apply-step.js";
import { relationsAmong } from "../../apply/plan/relations.js";
import type { Run } from "../../apply/run.js";
import { applySteps } from "../../apply/write/apply-steps.js";
import { isCrd } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { hookLabelsOf, hookOwnershipOf, isLiveMember, type HookOwner } from "./hook-object.js";

export interface HookWriting extends HookOwner {
  run: Run;
  deleteData?: boolean;
}

/** Creates the object, or updates it if it `exists`. */
export async function writeHook(
  context: HookWriting,
  desired: Desired,
  exists: boolean,
): Promise<void> {
  const { set, deleteData } = context;
  const run = withoutChangeEvents(context.run);
  const step: ApplyStep = {
    desired,
    action: exists ? "configured" : "created",
    needsReplan: exists,
  };
  const applying = {
    run,
    policy: { deleteData },
    labels: hookLabelsOf(set),
    relations: relationsAmong(run, [desired]),
    ownership: (_: Desired, live: KubeObject): Ownership => hookOwnershipOf(live, context),
    wasApplied: () => false,
    planned: [step],
    mustWork: new Set<string>(),
  };
  const { error } = await applySteps(applying, [step]);
  if (error) throw error;
}

/** Deletes the object and waits until it is gone. Returns false if it stays, as data does. */
export async function deleteHook(context: HookWriting, desired: Desired): Promise<boolean> {
  const { run, deleteData } = context;
  const isNotOurs: Guard<Ordered> = (live) =>
    isCrd(live) || isLiveMember(live, context) || typeof hookOwnershipOf(live, context) === "object"
      ? { action: "kept" }
      : undefined;
  const deleting = { run: withoutChangeEvents(run), guards: [isNotOurs], deleteData };
  const { steps, error } = await executeDeletes(deleting, [desired], { awaitLast: true });
  if (error) throw error;
  return steps.every(({ action }) => action !== "kept");
}

/** A hook is reported as a hook, and not by its requests. */
function withoutChangeEvents(run: Run): Run {
  return { ...run, emit: (event) => void (event.type === "waiting" && run.emit(event)) };
}
