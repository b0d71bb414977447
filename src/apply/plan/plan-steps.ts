// Plans every object of the input, without writing. A refusal fails its step, unless it is deferred.
import { ApiError } from "../../client/api-error.js";
import { writes } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { defaultNamespace, subjectOf } from "../../objects/identity.js";
import { isCrd, isNamespace } from "../../objects/kinds.js";
import type { Desired } from "../input/desired.js";
import { containersAmong, stageOf } from "../input/order.js";
import { getLive } from "../live/live-state.js";
import { asRefusal, toRefusal } from "../refusals.js";
import { create, withMetadata } from "../requests.js";
import { failedStep, type ApplyStep, type StepContext } from "./apply-step.js";
import { deferralFor } from "./deferrals.js";
import { dryRun, stepFromMetadata } from "./dry-run.js";
import { failsValidation } from "./recreation.js";
import { holdingDependents, skipped } from "./skip-annotation.js";

export interface Planning extends StepContext {
  namespace: string;
  /** Whether `namespace`, the default for objects, will be created before anything is applied. */
  createsNamespace?: boolean;
  /** What is known without a dry run: the step itself, or that the object is likely absent. */
  checkUnchanged?(desired: Desired): Promise<ApplyStep | "absent" | undefined>;
}

export async function planSteps(planning: Planning, all: readonly Desired[]): Promise<ApplyStep[]> {
  const { run } = planning;
  const containersOf = containersAmong(all);
  const steps = new Map<Desired, ApplyStep>();
  const isNew = (namespace: string | undefined): boolean =>
    newNamespaces.has(namespace) ||
    (namespace === planning.namespace && !!planning.createsNamespace);

  const planOne = async (desired: Desired): Promise<ApplyStep> => {
    if (desired.apply === "skip") return { desired, ...skipped };
    const definition = containersOf(desired.ref).find(({ ref }) => isCrd(ref));
    const crd = definition && steps.get(definition);

    if (crd && (!desired.served || ["created", "recreated"].includes(crd.action))) {
      return awaitingCrd(planning, desired, crd);
    }
    if (isNew(desired.ref.namespace)) {
      const standIn = isNew(planning.namespace) ? defaultNamespace : planning.namespace;
      return awaitingNamespace(planning, desired, standIn);
    }
    // What a changed CRD drops or defaults shows in no version or generation.
    const redefined = crd !== undefined && writes(crd);
    const known = await planning.checkUnchanged?.(desired);
    const step =
      typeof known === "object" && !redefined
        ? known
        : await dryRun(planning, desired, known === "absent");
    return redefined && step.live ? { ...step, needsReplan: true } : step;
  };

  const newNamespaces = new Set<string | undefined>();
  for (const containers of [true, false]) {
    const part = all.filter(({ ref }) => (stageOf(ref) === 0) === containers);
    for (const step of await run.map(part, planOne)) {
      steps.set(step.desired, step);
      const { ref } = step.desired;
      if (isNamespace(ref) && step.action === "created") newNamespaces.add(ref.name);
    }
  }

  const changing = [...steps.values()].filter(writes).map(({ desired }) => desired);
  const refused = [...steps.values()].filter((step) => step.refusal && step.action !== "failed");
  await run.map(refused, async (step) => {
    const { refusal, desired, action } = step;
    const deferral = refusal && (await deferralFor({ refusal, desired, run }, changing));
    const needsReplan = action !== "created";
    steps.set(desired, deferral ? { ...step, deferral, needsReplan } : failedStep(step));
  });
  return holdingDependents(all.map((desired) => steps.get(desired) as ApplyStep));
}

/** The server cannot validate an object until its CRD serves its version. */
async function awaitingCrd(
  planning: Planning,
  desired: Desired,
  crd: ApplyStep,
): Promise<ApplyStep> {
  const deferral = { awaits: subjectOf(crd.desired.ref), by: [crd.desired.id] };
  const isFresh = ["created", "recreated"].includes(crd.action);
  const live = isFresh
    ? undefined
    : await getLive(planning.run, desired.ref, true).catch(asRefusal);
  if (live instanceof KeelsonError)
    return failedStep({ desired, action: "failed", refusal: toRefusal(live) });
  if (!live) return { desired, action: "created", deferral };
  const action = planning.ownership(desired, live) === "adopted" ? "adopted" : "configured";
  const step: ApplyStep = { desired, live, action, deferral, needsReplan: true };
  return stepFromMetadata(planning, desired, live) ?? step;
}

/**
 * Dry-runs the object in a namespace that exists, to find a misspelt field before a first install.
 * Only validation counts, since rights, quotas and policies differ between namespaces.
 */
async function awaitingNamespace(
  { run }: Planning,
  desired: Desired,
  standIn: string,
): Promise<ApplyStep> {
  const moved = withMetadata(desired.object, { namespace: standIn });
  const refusal = await create(run, moved, true).then(() => undefined, asRefusal);
  const malformed = refusal instanceof ApiError && refusal.status === 500 && !refusal.retryable;
  if (refusal && (malformed || failsValidation(refusal))) {
    const message = refusal.message.replaceAll(`(${standIn}/`, `(${desired.ref.namespace}/`);
    return { desired, action: "created", refusal: toRefusal(refusal), message };
  }
  const deferral = { awaits: `Namespace/${desired.ref.namespace}`, by: [] };
  return { desired, action: "created", deferral };
}
