// Checks that a set's namespace exists, and creates it on request.
import type { Desired } from "../../apply/input/desired.js";
import { getLive } from "../../apply/live/live-state.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import { planSteps, type Planning } from "../../apply/plan/plan-steps.js";
import { asRefusal } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { describeProblem } from "../../objects/advice.js";
import { ignoring, KeelsonError } from "../../objects/errors.js";
import type { ObjectRef } from "../../objects/identity.js";
import { isNamespace } from "../../objects/kinds.js";
import type { SetIdentity } from "../set-identity.js";

const namespaceKind = { apiVersion: "v1", kind: "Namespace" };
const fewDryRuns = 16;

export async function lacksNamespace(
  run: Run,
  set: SetIdentity,
  all: readonly Desired[],
): Promise<boolean> {
  const declaresIt = ({ ref, apply }: Desired): boolean =>
    isSetNamespace(set, ref) && apply !== "skip";
  if (all.some(declaresIt)) return false;
  // A user who may not read namespaces learns of a missing one from the dry runs.
  return !(await getLive(run, { ...namespaceKind, name: set.namespace }, true).catch(asRefusal));
}

/**
 * Plans, and rejects if the set's namespace is missing. A small input is dry-run first, since a
 * create that passes proves the namespace; a large one would waste dry runs on a mistyped name.
 */
export async function planInNamespace(
  planning: Planning,
  set: SetIdentity,
  all: readonly Desired[],
): Promise<ApplyStep[]> {
  const passedThere = ({ desired, action, deferral, isEstimate }: ApplyStep): boolean =>
    desired.ref.namespace === set.namespace && action === "created" && !deferral && !isEstimate;
  const steps = all.length <= fewDryRuns ? await planSteps(planning, all) : undefined;
  if (steps?.some(passedThere) || !(await lacksNamespace(planning.run, set, all))) {
    return steps ?? planSteps(planning, all);
  }
  const message = `the set's namespace "${set.namespace}" does not exist; create it, declare it`;
  const problem = { message, advice: { option: "createNamespace" } } as const;
  const text = describeProblem(problem, planning.run.optionSyntax);
  throw new KeelsonError("NotFound", text, { object: { ...namespaceKind, name: set.namespace } });
}

export function isSetNamespace(set: SetIdentity, ref: ObjectRef): boolean {
  return isNamespace(ref) && ref.name === set.namespace;
}

/** Created without the set's labels or its field manager, the Namespace is never taken for a member. */
export async function createSetNamespace(run: Run, set: SetIdentity): Promise<void> {
  const namespace = { ...namespaceKind, metadata: { name: set.namespace } };
  const fieldManager = `${run.owner.field}-namespace`;
  await run.client
    .create(namespace, { fieldManager, signal: run.writeSignal })
    .catch(ignoring("Conflict"));
}
