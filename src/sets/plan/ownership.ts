// Decides whether a live object belongs to a set.
import { dependsOnAnnotation } from "../../apply/input/depends-on.js";
import type { Desired } from "../../apply/input/desired.js";
import { managedFieldsOf } from "../../apply/managed-fields/field-owners.js";
import { startsWith } from "../../apply/managed-fields/field-sets.js";
import { exemptionFromFlux, trackingFieldsOf } from "../../apply/managed-fields/gitops-tracking.js";
import { hasLabels, ownerNameOf, partOfLabel, type Owner } from "../../apply/owner.js";
import type { Ownership, StepContext } from "../../apply/plan/apply-step.js";
import { relationsAmong } from "../../apply/plan/relations.js";
import type { Run } from "../../apply/run.js";
import type { Advice } from "../../objects/advice.js";
import { isNamespace, lastAppliedAnnotation } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isHookOf } from "../hooks/hook-object.js";
import type { Member, Members } from "../inventory/inventory.js";
import type { ApplyOptions } from "../options.js";
import type { SetIdentity } from "../set-identity.js";

const releasedByAnnotation = "keelson.dev/released-by";

export const takesItOver: Advice = { option: "adopt", effect: "takes it over" };

export function stepContextOf(
  run: Run,
  set: SetIdentity,
  all: readonly Desired[],
  members: Members,
  options: ApplyOptions,
): StepContext {
  const { labels } = set;
  const refs = [...members.values()].flatMap(({ ref, dependents = [] }) => [ref, ...dependents]);
  return {
    run,
    policy: options,
    labels,
    relations: relationsAmong(run, all, { members: refs, labels }),
    ownership: (it, live) => ownershipOf(it, live, members.get(it.id), set, run, options),
    wasApplied: ({ id, digest }) => members.get(id)?.digest === digest,
    appliedFields: ({ id }) => members.get(id)?.fields,
  };
}

function ownershipOf(
  desired: Desired,
  live: KubeObject,
  member: Member | undefined,
  set: SetIdentity,
  { owner, optionSyntax }: Run,
  { adopt, reconcile, takesOver }: ApplyOptions,
): Ownership {
  const isLabelled = hasLabels(live, set.labels);
  const other = isLabelled ? undefined : otherSetOf(live, set, owner);
  // A member whose labels were removed is still ours, unless its UID has changed.
  const ours =
    live.metadata.labels?.[partOfLabel] === set.applySetId ||
    member?.uid === live.metadata.uid ||
    isHookOf(live, set);
  if (ours && !other) {
    // `adopt` also removes Flux's or Argo CD's tracking from a member. A Manifest's `adopt` stays
    // set, so the controller does that only along with a change.
    const isDue = !reconcile || (member?.digest ?? desired.digest) !== desired.digest;
    if (adopt) return isDue && isTracked(live) && !isTracked(desired.object) ? "adopted" : "ours";
    return isNamespace(live) && !member?.created && !member?.adopted ? "shared" : "ours";
  }

  const giver = takesOver?.[desired.id];
  if (giver && giver === live.metadata.labels?.[partOfLabel]) return "adopted";
  if (isNamespace(live)) {
    if (other) return ownershipInOtherSet(desired, live, set, other);
    return adopt ? "adopted" : "shared";
  }
  if (desired.isFromCrds && other)
    return { action: "skipped", reason: "OtherSet", message: `it belongs to ${other}` };
  // A chart's CRD outlives its set, which finds it again. One that others installed may be newer.
  const wasOurs = desired.isFromCrds
    ? hasOurManager(live, owner)
    : !other && live.metadata.annotations?.[releasedByAnnotation] === set.applySetId;
  const exemption = adopt && !other && !desired.apply && exemptionFromFlux(live);
  if (exemption) {
    const message = `it has ${exemption}, so its live values may be the only right ones; declare keelson.dev/apply: once or skip, or take that mark off the live object`;
    return { action: "failed", reason: "NotOwned", message };
  }
  if (adopt || wasOurs) return "adopted";
  const message = `it exists and belongs to ${other ?? installerOf(live)}`;
  const failed = { action: "failed", reason: "NotOwned", message, advice: takesItOver } as const;
  if (desired.isFromCrds) return { ...failed, action: "skipped" };
  const named = other && optionSyntax === "flag" ? ownerNameOf(owner, live) : undefined;
  if (named?.name !== set.name) return failed;
  const advice = { ...takesItOver, condition: "If not" };
  return { ...failed, message: `${message}; did you mean -n ${named.namespace}?`, advice };
}

/** Helm takes back what it kept when a release is installed again, and charts count on that. */
export function markOfRelease(live: KubeObject, set: SetIdentity): object | undefined {
  const isHelms = !!live.metadata.annotations?.["helm.sh/resource-policy"];
  return isHelms && hasLabels(live, set.labels)
    ? { [releasedByAnnotation]: set.applySetId }
    : undefined;
}

function isTracked(object: KubeObject): boolean {
  return trackingFieldsOf(object).length > 0;
}

/** Another set's Namespace is never written, so it must be as declared already. */
function ownershipInOtherSet(
  { object, ignore }: Desired,
  live: KubeObject,
  set: SetIdentity,
  other: string,
): Ownership {
  // These keys instruct this set's runs, and need not be on the live object.
  const isDirective = (key: string): boolean =>
    key.startsWith("keelson.dev/") || key === dependsOnAnnotation;
  const lacking = (["labels", "annotations"] as const).flatMap((place) =>
    Object.entries(object.metadata[place] ?? {})
      .filter(([key]) => !(key in set.labels) && !isDirective(key))
      .filter(([key]) => !ignore.some((it) => startsWith(["metadata", place, key], it)))
      .filter(([key, value]) => live.metadata[place]?.[key] !== value)
      .map(([key, value]) =>
        place === "labels" ? `the label ${key}=${value}` : `the declared annotation ${key}`,
      ),
  );
  if (lacking.length === 0)
    return { action: "skipped", reason: "OtherSet", message: `it belongs to ${other}` };
  const message = `it belongs to ${other}, and lacks ${lacking.join(", ")}; declare that there, or take it out of this input`;
  return { action: "failed", reason: "NotOwned", message };
}

export function otherSetOf(live: KubeObject, set: SetIdentity, owner: Owner): string | undefined {
  const partOf = live.metadata.labels?.[partOfLabel];
  if (partOf === set.applySetId) return undefined;
  const named = ownerNameOf(owner, live);
  if (named && (named.name !== set.name || named.namespace !== set.namespace)) {
    return `the set ${named.namespace}/${named.name}`;
  }
  return partOf && `the ApplySet ${partOf}`;
}

export function helmReleaseOf({ metadata: { annotations = {} } }: KubeObject): string | undefined {
  const name = annotations["meta.helm.sh/release-name"];
  return name && `${annotations["meta.helm.sh/release-namespace"]}/${name}`;
}

function installerOf(live: KubeObject): string {
  const [tracking] = trackingFieldsOf(live);
  if (tracking) return tracking.tool;
  const release = helmReleaseOf(live);
  if (release) return `the Helm release ${release}`;
  const controller = live.metadata.ownerReferences?.find((reference) => reference.controller);
  if (controller) return `${controller.kind} ${controller.name}`;
  if (live.metadata.annotations?.[lastAppliedAnnotation]) return "kubectl (client-side apply)";
  const managers = new Set(
    managedFieldsOf(live).flatMap((it) => (it.subresource ? [] : `"${it.manager}"`)),
  );
  return managers.size > 0 ? `no set (its managers: ${[...managers].join(", ")})` : "no set";
}

/** A restore from a backup keeps the field managers, but a copy of the labels does not. */
export function hasOurManager(live: KubeObject, { field }: Owner): boolean {
  return managedFieldsOf(live).some((it) => it.manager === field && !it.subresource);
}

/** For a Namespace, this shows that the set created it. */
export function hasOnlyOurManager(live: KubeObject, { field }: Owner): boolean {
  return managedFieldsOf(live).every((it) => it.manager === field || it.subresource);
}
