// Gives a set's members a reference to the resource that manages the set. The garbage collector
// asks no guard, so what may hold data gets none, and what stays behind loses it.
import { stays, type DeleteAction } from "../../apply/delete/delete-step.js";
import { withObject, type Desired } from "../../apply/input/desired.js";
import type { Run } from "../../apply/run.js";
import type { OwnerReference } from "../../kubernetes/index.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import { idOf } from "../../objects/identity.js";
import { isCrd, isCustom, isData, isNamespace, secretKind } from "../../objects/kinds.js";
import { isFields, type KubeObject } from "../../objects/kube-object.js";
import type { Member } from "../inventory/inventory.js";
import type { ApplyOptions } from "../options.js";
import { volumesOf } from "../prune/volume-claims.js";

export function withOwnerReferences(
  run: Run,
  members: Desired[],
  { reconcile }: ApplyOptions,
): Desired[] {
  const { owner, ownerUid } = reconcile ?? {};
  if (!ownerUid) return members;
  const keys = new Set(owner && members.flatMap(keysToDataOf));
  return members.map((member) => {
    const { object, id } = member;
    const owners = ownersOf(object);
    if (owners.some(({ uid }) => uid === ownerUid)) return { ...member, ownerUid };
    if (!owner || !mayBeOwned(member, owner.namespace)) return member;
    const isControlled = owners.some(({ controller }) => controller);
    if (isControlled || keys.has(id) || mayTakeDataAlong(object)) return member;
    const owned = withField(object, ["metadata", "ownerReferences"], [...owners, owner.reference]);
    return { ...withObject(run, member, owned), ownerUid };
  });
}

/** Adds to the decision on a member that stays the removal of the reference that it was given. */
export function disowning(
  action: DeleteAction,
  live: KubeObject,
  { ownerUid }: Member,
): DeleteAction {
  const patch: { ownerReferences?: OwnerReference[] } = { ...action.patch };
  const owners = patch.ownerReferences ?? ownersOf(live);
  const ownerReferences = owners.filter(({ uid }) => uid !== ownerUid);
  const isDue =
    stays(action) && action.action !== "failed" && ownerReferences.length < owners.length;
  return isDue ? { ...action, patch: { ...patch, ownerReferences } } : action;
}

function ownersOf({ metadata }: KubeObject): OwnerReference[] {
  // Whatever else an input has there is left for the server to refuse.
  return Array.isArray(metadata.ownerReferences) ? metadata.ownerReferences.filter(isFields) : [];
}

/** The garbage collector takes an owner in another namespace for one that is gone. */
function mayBeOwned({ ref, keep, apply }: Desired, ownerNamespace: string | undefined): boolean {
  if (ownerNamespace !== undefined && ref.namespace !== ownerNamespace) return false;
  return !keep && !apply && !isNamespace(ref) && !isCrd(ref);
}

/** Any custom resource may come to own claims, as a database's does. */
function mayTakeDataAlong(object: KubeObject): boolean {
  const retention = fieldAt(object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted");
  return isData(object) || isCustom(object) || retention === "Delete";
}

/** The ids of the Secrets of a workload that has claims. */
function keysToDataOf({ object, ref: { namespace } }: Desired): string[] {
  return (volumesOf(object)?.secrets ?? []).map((name) => idOf({ ...secretKind, namespace, name }));
}
