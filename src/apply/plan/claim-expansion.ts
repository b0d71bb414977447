// Plans to expand a StatefulSet's claims when its template asks for more. The template is immutable,
// so the StatefulSet is then deleted without its Pods, and created again to adopt them.
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import { refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isPvc, isStatefulSet, pvcKind } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { exceeds } from "../../objects/quantity.js";
import { claimPrefixesOf, ordinalOf } from "../delete/references.js";
import { grows, requestPath, sizesOf, type VolumeSize } from "../managed-fields/volume-sizes.js";
import { asRefusal, toRefusal } from "../refusals.js";
import type { Run } from "../run.js";
import type { ApplyStep } from "./apply-step.js";
import { objectionToReplacing } from "./replacement-checks.js";

export function grownTemplates(object: KubeObject, live: KubeObject): VolumeSize[] {
  return isStatefulSet(live) ? sizesOf(object, live).filter(grows) : [];
}

/** `step` was planned with the sizes as they are. Every request of the expansion is dry-run. */
export async function planExpansion(
  run: Run,
  step: ApplyStep,
  grown: readonly VolumeSize[],
): Promise<ApplyStep> {
  const { desired, live, preview } = step;
  const { client, signal } = run;
  const refused = (what: string, error: unknown): ApplyStep => {
    const refusal = toRefusal(error);
    const message = `${what}: ${refusal.message}; to go on without growing, declare the old size`;
    return { ...step, refusal, reason: undefined, message };
  };
  const claims = await client
    .list(pvcKind, { namespace: desired.ref.namespace, signal })
    .catch(asRefusal);
  if (claims instanceof KeelsonError) return refused("its claims cannot be expanded", claims);
  const expands = grown.flatMap(({ prefix = "", wanted }) =>
    claims.items
      .filter(
        ({ metadata }) =>
          ordinalOf(metadata.name, [prefix]) !== undefined && !metadata.deletionTimestamp,
      )
      .filter((claim) => exceeds(wanted, fieldAt(claim, ...requestPath)))
      .map((claim) => ({ ref: refOf(claim), size: wanted })),
  );
  const refusals = await run.map(step.isEstimate ? [] : expands, ({ ref, size }) =>
    expandClaim(run, ref, size, true).then(
      () => undefined,
      (error) => refused(`${subjectOf(ref)} cannot be expanded to ${size}`, error),
    ),
  );
  const first = refusals.find(Boolean);
  if (first || !step.update || !live || !preview) return first ?? { ...step, expands };

  const objection = !step.isEstimate && (await objectionToReplacing(run, live, preview));
  if (objection)
    return refused("a larger claim template needs the StatefulSet to be replaced", objection);
  const message = "it is replaced for its larger claim template, and its Pods keep running";
  return { ...step, expands, reason: "Expanded", message };
}

/** A StatefulSet that returns to the claims which the set kept may ask for more than they have. */
export function withKeptClaimsExpanded(
  run: Run,
  step: ApplyStep,
  members: Iterable<{ ref: ObjectRef }>,
): Promise<ApplyStep> | ApplyStep {
  if (step.action !== "created" || !isStatefulSet(step.desired.ref) || step.refusal) return step;
  const { object, ref } = step.desired;
  const prefixes = claimPrefixesOf(object);
  const isItsClaim = (it: ObjectRef): boolean =>
    isPvc(it) && it.namespace === ref.namespace && ordinalOf(it.name, prefixes) !== undefined;
  const returns = [...members].some((member) => isItsClaim(member.ref));
  return returns ? planExpansion(run, step, sizesOf(object, object)) : step;
}

/** Under its own field manager, since a claim may be a member that declares a smaller size. */
export function expandClaim(
  run: Run,
  ref: ObjectRef,
  size: string,
  dryRun = false,
): Promise<KubeObject> {
  return run.client.patch(pvcKind, {
    ...ref,
    patch: withField({}, requestPath, size),
    fieldManager: `${run.owner.field}-expansion`,
    dryRun,
    signal: dryRun ? run.signal : run.writeSignal,
  });
}
