import { ApiError } from "../../client/api-error.js";
import { KeelsonError } from "../../objects/errors.js";
import { subjectOf } from "../../objects/identity.js";
import { isCrd, isNamespace } from "../../objects/kinds.js";
import type { Declared } from "../input/desired.js";
import { containersAmong, stageOf } from "../input/order.js";
import { lookAt } from "../live/live-state.js";
import { asRefusal } from "../problems.js";
import { create, withMetadata } from "../requests.js";
import { failedStep, writes, type Step } from "./apply-step.js";
import { cureFor } from "./deferrals.js";
import { decide, decideByMetadata, type Context } from "./dry-run.js";
import { failsValidation } from "./recreation.js";
import { holdingDependents, skipped } from "./skip-annotation.js";

export interface Planning extends Context {
  /** The namespace that objects default to. */
  namespace: string;
  /** Whether that namespace is missing, and will be made before anything is applied. */
  createsNamespace?: boolean;
  /** What is known without a dry run: the step itself, or that the object is likely absent. */
  foresee?(declared: Declared): Promise<Step | "absent" | undefined>;
}

/** Decides every object without writing. Refusals that nothing in the run can cure become failures. */
export async function plan(planning: Planning, all: readonly Declared[]): Promise<Step[]> {
  const { run } = planning;
  const containersOf = containersAmong(all);
  const steps = new Map<Declared, Step>();
  const isNew = (namespace: string | undefined): boolean =>
    newNamespaces.has(namespace) ||
    (namespace === planning.namespace && !!planning.createsNamespace);

  const planOne = async (declared: Declared): Promise<Step> => {
    if (declared.apply === "skip") return { declared, ...skipped };
    const definition = containersOf(declared.ref).find(({ ref }) => isCrd(ref));
    const crd = definition && steps.get(definition);

    if (crd && (!declared.served || ["created", "recreated"].includes(crd.action))) {
      return beforeItsKind(planning, declared, crd);
    }
    if (isNew(declared.ref.namespace)) {
      const standIn = isNew(planning.namespace) ? "default" : planning.namespace;
      return beforeItsNamespace(planning, declared, standIn);
    }
    // What a changed CRD drops or defaults shows in no version or generation.
    const redefined = crd !== undefined && writes(crd);
    const foreseen = await planning.foresee?.(declared);
    const step =
      typeof foreseen === "object" && !redefined
        ? foreseen
        : await decide(planning, declared, foreseen === "absent");
    return redefined && step.live ? { ...step, provisional: true } : step;
  };

  const newNamespaces = new Set<string | undefined>();
  for (const containers of [true, false]) {
    const part = all.filter(({ ref }) => (stageOf(ref) === 0) === containers);
    for (const step of await run.map(part, planOne)) {
      steps.set(step.declared, step);
      const { ref } = step.declared;
      if (isNamespace(ref) && step.action === "created") newNamespaces.add(ref.name);
    }
  }

  const changing = [...steps.values()].filter(writes).map(({ declared }) => declared);
  const refused = [...steps.values()].filter((step) => step.refusal && step.action !== "failed");
  await run.map(refused, async (step) => {
    const { refusal, declared, action } = step;
    const cure = refusal && (await cureFor({ refusal, declared, run }, changing));
    steps.set(
      declared,
      cure ? { ...step, cure, provisional: action !== "created" } : failedStep(step),
    );
  });
  return holdingDependents(all.map((declared) => steps.get(declared) as Step));
}

/** The server can say nothing of an object until its CRD serves its version. */
async function beforeItsKind(planning: Planning, declared: Declared, crd: Step): Promise<Step> {
  const cure = { awaits: subjectOf(crd.declared.ref), by: [crd.declared] };
  const isFresh = ["created", "recreated"].includes(crd.action);
  const live = isFresh
    ? undefined
    : await lookAt(planning.run, declared.ref, true).catch(asRefusal);
  if (live instanceof KeelsonError)
    return failedStep({ declared, action: "failed", refusal: live });
  if (!live) return { declared, action: "created", cure };
  const action = planning.standing(declared, live) === "adopted" ? "adopted" : "configured";
  const step: Step = { declared, live, action, cure, provisional: true };
  return decideByMetadata(planning, declared, live) ?? step;
}

/**
 * Rehearses the object in a namespace that exists, so that a misspelt field on a first install is
 * found before anything is written. Only what is wrong with the object itself counts: rights,
 * quotas and policies differ between namespaces.
 */
async function beforeItsNamespace(
  { run }: Planning,
  declared: Declared,
  standIn: string,
): Promise<Step> {
  const moved = withMetadata(declared.object, { namespace: standIn });
  const refusal = await create(run, moved, true).then(() => undefined, asRefusal);
  const malformed = refusal instanceof ApiError && refusal.status === 500 && !refusal.retryable;
  if (refusal && (malformed || failsValidation(refusal))) {
    const message = refusal.message.replaceAll(`(${standIn}/`, `(${declared.ref.namespace}/`);
    return { declared, action: "created", refusal, message };
  }
  return {
    declared,
    action: "created",
    cure: { awaits: `Namespace/${declared.ref.namespace}`, by: [] },
  };
}
