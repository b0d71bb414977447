import type { DeleteAction } from "../../apply/delete/delete-step.js";
import {
  ownsWhatIsRequired,
  ownsWhatStays,
  type Dependents,
} from "../../apply/delete/dependents.js";
import { needed } from "../../apply/delete/namespaces-and-crds.js";
import type { DeleteContext, Guard } from "../../apply/delete/plan-deletes.js";
import { requiredBySurvivor, type Survivors } from "../../apply/delete/referrers.js";
import { stillRunning } from "../../apply/delete/running-jobs.js";
import { asksToBeKept, asksToBeSkipped } from "../../apply/input/annotations.js";
import { hasLabels, type Owner } from "../../apply/owner.js";
import { skipped } from "../../apply/plan/skip-annotation.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { isNamespace } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Member } from "../inventory/inventory.js";
import { hasOurManager } from "../inventory/recovery.js";
import type { ApplyOptions } from "../options.js";
import type { Hook } from "../plan/hooks.js";
import { otherSetOf } from "../plan/ownership.js";
import type { SetIdentity } from "../set-identity.js";
import { rightsOfKeptAccount } from "./account-rights.js";
import { takesSetAlong } from "./child-sets.js";
import { keyToData } from "./volume-claims.js";

/** What a prune leaves in place. For the deletion of a whole set, that is nothing. */
export interface Staying {
  /** What must keep its Namespace and its CRD. */
  refs: readonly ObjectRef[];
  /** The UIDs of the members that stay. */
  uids: ReadonlySet<string | undefined>;
  /** What the members that stay cannot work without. */
  required?: () => ObjectRef[];
  /** The hooks of the input that are never applied. */
  hooks?: readonly Hook[];
  /** Given while planning, and only then. */
  planned?: Survivors["planned"];
}

/** How members are deleted, with the reasons not to, in the order they are asked. */
export function guardedDeletion(
  run: Run,
  set: SetIdentity,
  members: readonly Member[],
  { adopt, deleteData, wait = true }: Pick<ApplyOptions, "adopt" | "deleteData" | "wait">,
  staying: Staying,
): DeleteContext<Member> {
  const { owner } = run;
  const refs = members.map(({ ref }) => ref);
  const guards = [
    stillDeclared(staying),
    releasedBefore(set, owner),
    notOurs(set, owner),
    replaced(owner, adopt),
    askedToSkip,
    markedToKeep(set, members),
    isHook(set, staying),
    foundInPlace(set),
    needed(staying.refs),
  ];
  const isRequired = requiredBySurvivor({
    members: refs,
    planned: staying.planned,
    awaitsRollouts: wait,
  });
  const desired = new Set(staying.refs.map(idOf));
  const lastGuards = [
    keyToData(deleteData),
    isRequired,
    rightsOfKeptAccount(
      members.filter(({ id }) => !desired.has(id)),
      isRequired,
    ),
    ownsWhatStays({
      refs: [...refs, ...members.flatMap(({ dependents }) => dependents ?? [])],
      labels: set.labels,
      stays: staysWithOwners(members, desired, staying),
    }),
    ...(staying.required ? [ownsWhatIsRequired(staying.required)] : []),
    // These two may settle on a deletion, so nothing that could spare the member comes after them.
    ...(desired.size > 0 ? [stillRunning] : []),
    takesSetAlong,
  ];
  return { run, labels: set.labels, guards, lastGuards, deleteData };
}

/** Releases every member that is ours to release. */
export function orphanDeletion(run: Run, set: SetIdentity): DeleteContext<Member> {
  const release: Guard<Member> = (live) => ({ action: "released", patch: unlabelled(live, set) });
  return { run, labels: set.labels, guards: [notOurs(set, run.owner), askedToSkip, release] };
}

/** Some objects are served under two groups, so one that left under one name may stay under another. */
const stillDeclared =
  ({ uids }: Staying): Guard<Member> =>
  (live) =>
    uids.has(live.metadata.uid) ? {} : undefined;

/** A release whose answer was lost, or whose run was killed, still spares its Namespace and CRD. */
const releasedBefore =
  (set: SetIdentity, owner: Owner): Guard<Member> =>
  (live, member) => {
    const inNoSet = !hasLabels(live, set.labels) && !otherSetOf(live, set, owner);
    const isSame = member.uid === live.metadata.uid && !member.fromTemplate;
    return inNoSet && isSame && isToBeKept(live, member) ? keepFate : undefined;
  };

/** Another set adopted it, or someone took it out by hand. A StatefulSet's claim never had our labels. */
const notOurs =
  (set: SetIdentity, owner: Owner): Guard<Member> =>
  (live, { fromTemplate, uid = live.metadata.uid }) => {
    const other = otherSetOf(live, set, owner);
    if (hasLabels(live, set.labels) || (fromTemplate && !other && uid === live.metadata.uid))
      return undefined;
    const message = other ? `it now belongs to ${other}` : "it no longer bears the set's labels";
    return { action: "released", reason: "NotOwned", message };
  };

/**
 * A label alone never justifies a delete, since labels get copied. Nor may the member be forgotten,
 * since a restore gives every object a new UID. Our field manager beside our labels settles it.
 */
const replaced =
  (owner: Owner, adopt: boolean | undefined): Guard<Member> =>
  (live, { uid = live.metadata.uid }) => {
    if (uid === live.metadata.uid || adopt || hasOurManager(live, owner.field)) return undefined;
    const message =
      "it bears the set's labels, but Keelson did not write it: was it restored from a backup, or copied? If it is not the set's, take those labels off it";
    const advice = { option: "adopt", condition: "if it is" } as const;
    return { action: "failed", reason: "Replaced", message, advice };
  };

const askedToSkip: Guard<Member> = (live, { skip }) => {
  if (asksToBeSkipped(live)) return skipped;
  return skip && { ...skipped, message: "its last manifest had keelson.dev/apply: skip" };
};

/** The inventory is asked too, since an object that is applied once never gets a new annotation. */
const isToBeKept = (live: KubeObject, member?: Member): boolean =>
  member?.keep ?? asksToBeKept(live);

const keepFate: DeleteAction = {
  action: "released",
  reason: "Keep",
  message: "it is annotated to be kept",
};

/**
 * The inventory forgets a released object, so the object itself must withstand later runs: it says
 * that it is to be kept, and has no owner that the set may delete.
 */
function markedToKeep(set: SetIdentity, members: readonly Member[]): Guard<Member> {
  return async (live, member, { graph }) => {
    if (!isToBeKept(live, member)) return undefined;
    const owners = live.metadata.ownerReferences ?? [];
    const ownerReferences = [];
    for (const reference of owners) {
      const ancestors = new Set<string>();
      const through = { ...live, metadata: { ...live.metadata, ownerReferences: [reference] } };
      await graph.ancestorsOf(through, ancestors).catch(unlessOutage);
      if (!members.some(({ uid = "" }) => ancestors.has(uid))) ownerReferences.push(reference);
    }
    const patch = {
      ...unlabelled(live, set),
      ...(!asksToBeKept(live) && { annotations: { "keelson.dev/prune": "keep" } }),
      ...(ownerReferences.length < owners.length && { ownerReferences }),
    };
    return { ...keepFate, patch: Object.keys(patch).length > 0 ? patch : undefined };
  };
}

/** The input still holds it, so nobody meant it to be deleted. */
const isHook =
  (set: SetIdentity, { hooks }: Staying): Guard<Member> =>
  (live, { id }) => {
    const message = hooks?.find((hook) => hook.id === id)?.message;
    if (!message) return undefined;
    return { action: "released", patch: unlabelled(live, set), reason: "Hook", message };
  };

const foundInPlace =
  (set: SetIdentity): Guard<Member> =>
  (live, { created }) => {
    if (!isNamespace(live) || created) return undefined;
    const message = "the set did not create it";
    return { action: "released", patch: unlabelled(live, set), reason: "NotCreated", message };
  };

/** A plan can count on a departing member that is to be kept being taken from its owners first. */
function staysWithOwners(
  members: readonly Member[],
  desired: ReadonlySet<string>,
  { planned }: Staying,
): Dependents["stays"] {
  return (live, { isGoing }) => {
    const id = idOf(refOf(live));
    const member = members.find((it) => it.id === id);
    if (member && !desired.has(id) && isToBeKept(live, member) && !asksToBeSkipped(live))
      return !planned;
    return !isGoing(live) || asksToBeSkipped(live);
  };
}

function unlabelled(live: KubeObject, { labels }: SetIdentity): object | undefined {
  const nulls = Object.keys(labels).map((key) => [key, null] as const);
  return hasLabels(live, labels) ? { labels: Object.fromEntries(nulls) } : undefined;
}
