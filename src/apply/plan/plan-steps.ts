// Plans every object of the input, without writing. A refusal fails its step, unless it is deferred.
import { ApiError } from "../../client/api-error.js";
import { writes } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { defaultNamespace, subjectOf } from "../../objects/identity.js";
import { isCrd, isNamespace } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import { containersAmong, stageOf } from "../input/order.js";
import { getLive } from "../live/live-state.js";
import { asRefusal, failsValidation, toRefusal } from "../refusals.js";
import { create, withMetadata } from "../requests.js";
import { failedStep, type ApplyStep, type Deferral, type StepContext } from "./apply-step.js";
import { withKeptClaimsExpanded } from "./claim-expansion.js";
import { deferralForKind, deferringRefusals } from "./defer-refusals.js";
import { dryRun, stepFromMetadata } from "./dry-run.js";
import { withSelectorsLast } from "./selector-changes.js";
import { holdingDependents, skipped } from "./skip-annotation.js";
import { withStartingReplicas, type FormerMember } from "./starting-replicas.js";

/** What the sets that this one depends on will have written before it is applied. */
export interface Earlier {
  steps: readonly ApplyStep[];
  /** The namespaces that they create, as members or not. */
  namespaces: readonly string[];
}

export interface Planning extends StepContext {
  namespace: string;
  /** Whether `namespace`, the default for objects, will be created before anything is applied. */
  createsNamespace?: boolean;
  /** Whether the run waits for health. */
  waits: boolean;
  /** By id. */
  members?: ReadonlyMap<string, FormerMember>;
  earlier?: Earlier;
  /** What is known without a dry run: the step itself, or that the object is likely absent. */
  checkUnchanged?(desired: Desired): Promise<ApplyStep | "absent" | undefined>;
}

export async function planSteps(planning: Planning, all: readonly Desired[]): Promise<ApplyStep[]> {
  const { run, members = new Map<string, FormerMember>() } = planning;
  const { steps: earlier = [], namespaces = [] } = planning.earlier ?? {};
  run.mask.addSource(() => ({ objects: all.map(secretsOrNameOf) }));
  const containersOf = containersAmong([...earlier.map(({ desired }) => desired), ...all]);
  const steps = new Map(earlier.map((step) => [step.desired.id, step]));
  const isNew = (namespace: string | undefined): boolean =>
    newNamespaces.has(namespace) ||
    (namespace === planning.namespace && !!planning.createsNamespace);

  // A dependency that has no step yet waits for a CRD too, so it will be written.
  const dependenciesOf = ({ dependsOn }: Desired): ApplyStep[] =>
    all
      .filter(({ id }) => dependsOn.includes(id))
      .map((desired) => steps.get(desired.id) ?? { desired, action: "created" });

  const planOne = async (desired: Desired): Promise<ApplyStep> => {
    if (desired.apply === "skip") return { desired, ...skipped };
    const definition = containersOf(desired.ref).find(({ ref }) => isCrd(ref));
    const crd = definition && steps.get(definition.id);

    if (crd && (!desired.served || ["created", "recreated"].includes(crd.action))) {
      const deferral = { awaits: subjectOf(crd.desired.ref), by: [crd.desired.id] };
      const isFresh = ["created", "recreated"].includes(crd.action);
      return isFresh
        ? { desired, action: "created", deferral }
        : awaitingCrd(planning, desired, deferral);
    }
    if (!desired.served)
      return awaitingOperator(planning, desired, [...dependenciesOf(desired), ...earlier]);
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
    if (redefined && step.live) return { ...step, needsReplan: true };
    return withKeptClaimsExpanded(run, step, members.values());
  };

  const newNamespaces = new Set<string | undefined>(namespaces);
  // Namespaces and CRDs come first, and last the objects that wait for a dependency's CRD.
  const turnOf = ({ ref, served }: Desired): number => (stageOf(ref) === 0 ? 0 : served ? 1 : 2);
  for (const turn of [0, 1, 2]) {
    const part = all.filter((it) => turnOf(it) === turn);
    for (const step of await run.map(part, planOne)) {
      const { id, ref } = step.desired;
      steps.set(id, step);
      if (isNamespace(ref) && step.action === "created") newNamespaces.add(ref.name);
    }
  }

  // The server also quotes stored objects, which may hold a copy of a value that is being replaced.
  run.mask.addSource(() => ({
    objects: [...steps.values()].flatMap((it) => (it.desired.secretPaths[0] && it.live) ?? []),
  }));

  const planned = await deferringRefusals(
    run,
    all.map(({ id }) => steps.get(id) as ApplyStep),
    earlier,
  );
  const held = holdingDependents(planned);
  const ordered = planning.waits
    ? holdingDependents(await withSelectorsLast(planning, held, members))
    : held;
  return withStartingReplicas(run, ordered, members);
}

/** Reading any other object may parse it. */
function secretsOrNameOf(desired: Desired): KubeObject {
  const { apiVersion, kind, namespace, name } = desired.ref;
  return desired.secretPaths.length > 0
    ? desired.object
    : { apiVersion, kind, metadata: { namespace, name } };
}

/** The server cannot validate an object until its CRD serves its version. */
async function awaitingCrd(
  planning: Planning,
  desired: Desired,
  deferral: Deferral,
): Promise<ApplyStep> {
  const live = await getLive(planning.run, desired.ref).catch(asRefusal);
  if (live instanceof KeelsonError)
    return failedStep({ desired, action: "failed", refusal: toRefusal(live) });
  if (!live) return { desired, action: "created", deferral };
  const action = planning.ownership(desired, live) === "adopted" ? "adopted" : "configured";
  const step: ApplyStep = { desired, live, action, deferral, needsReplan: true };
  return stepFromMetadata(planning, desired, live) ?? step;
}

async function awaitingOperator(
  planning: Planning,
  desired: Desired,
  dependencies: readonly ApplyStep[],
): Promise<ApplyStep> {
  const { kind, apiVersion } = desired.ref;
  const message = `the cluster has no ${kind} in ${apiVersion}, and no dependency has created its CRD; check the spelling`;
  const refusal = toRefusal(new KeelsonError("UnknownKind", message));
  const deferral = await deferralForKind(planning.run, desired, dependencies);
  if (!deferral) return failedStep({ desired, action: "failed", refusal });
  const step = await awaitingCrd(planning, desired, deferral);
  return step.deferral === deferral ? { ...step, refusal, needsReplan: true } : step;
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
