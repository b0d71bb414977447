// The guards that keep or release a member instead of deleting it, in order.
import type { DeleteAction } from "../../apply/delete/delete-step.js";
import {
  ownsWhatIsRequired,
  ownsWhatStays,
  type Dependents,
} from "../../apply/delete/dependents.js";
import { neededNamespaceOrCrd } from "../../apply/delete/namespaces-and-crds.js";
import { backsOwnToken } from "../../apply/delete/own-credentials.js";
import { grantsOwnRights, roleOfKeptBinding } from "../../apply/delete/own-rights.js";
import type { DeleteContext, Guard } from "../../apply/delete/plan-deletes.js";
import { requiredBySurvivor, type Survivors } from "../../apply/delete/referrers.js";
import { stillRunning } from "../../apply/delete/running-jobs.js";
import { isMarkedKeep, isMarkedSkip } from "../../apply/input/annotations.js";
import { hasLabels } from "../../apply/owner.js";
import { skipped } from "../../apply/plan/skip-annotation.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { isCrd, isNamespace } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { refsOf, type Member, type Members } from "../inventory/inventory.js";
import type { Policy } from "../options.js";
import type { DeclaredHook } from "../plan/input.js";
import { disowning } from "../plan/owner-references.js";
import { hasOurManager, markOfRelease, otherSetOf } from "../plan/ownership.js";
import type { SetIdentity } from "../set-identity.js";
import { rightsOfKeptAccount } from "./account-rights.js";
import { reportsCascade } from "./child-sets.js";
import { keyToData } from "./volume-claims.js";

/** What a prune leaves in place. For the deletion of a whole set, that is nothing. */
export interface Staying {
  /** The objects whose Namespace and CRD must stay. */
  refs: readonly ObjectRef[];
  uids: ReadonlySet<string | undefined>;
  /** What the members that stay cannot work without. */
  required?: () => ObjectRef[];
  hooks?: readonly DeclaredHook[];
  /** Given only while planning. */
  planned?: Survivors["planned"];
}

export function guardedDeletion(
  run: Run,
  set: SetIdentity,
  byId: Members,
  { adopt, deleteData, wait = true, handsOver, protect = [] }: Policy,
  staying: Staying,
): DeleteContext<Member> {
  const members = [...byId.values()];
  const refs = refsOf(members);
  const guards = [
    stillDeclared(staying),
    releasedBefore(set),
    notOurs(set),
    handedOver(handsOver),
    replaced(adopt),
    askedToSkip,
    markedToKeep(set, members),
    isHook(set, staying),
    notCreated(set),
    neededNamespaceOrCrd([...staying.refs, ...protect]),
  ];
  const { planned, required } = staying;
  const neededBy = new Map(members.flatMap((it) => (it.neededBy ? [[it.id, it.neededBy.id]] : [])));
  const isRequired = requiredBySurvivor({ members: refs, planned, awaitsRollouts: wait, neededBy });
  const desired = new Set(staying.refs.map(idOf));
  const departed = members.filter(({ id }) => !desired.has(id));
  const lastGuards = [
    keyToData(deleteData),
    isRequired,
    rightsOfKeptAccount(departed, isRequired),
    roleOfKeptBinding,
    ownsWhatStays({
      refs: [...refs, ...members.flatMap(({ dependents }) => dependents ?? [])],
      labels: set.labels,
      stays: staysWithOwners(departed, staying),
    }),
    ...(required ? [ownsWhatIsRequired(required)] : []),
    backsOwnToken,
    grantsOwnRights({
      going: [...refsOf(departed), ...(desired.size > 0 ? [] : [set.inventory])],
      written: [...refs.filter((it) => desired.has(idOf(it))), set.inventory],
      planned,
    }),
    // These two may return a deletion, so no guard that could keep the member comes after them.
    ...(desired.size > 0 ? [stillRunning] : []),
    reportsCascade,
  ];
  return { run, labels: set.labels, guards, lastGuards, amend: disowning, deleteData };
}

export function orphanDeletion(run: Run, set: SetIdentity): DeleteContext<Member> {
  const release: Guard<Member> = (live) => ({ action: "released", patch: unlabelled(live, set) });
  const guards = [notOurs(set), askedToSkip, release];
  return { run, labels: set.labels, guards, amend: disowning };
}

/** Some objects are served under two groups, so one that left under one name may stay under another. */
const stillDeclared =
  ({ uids }: Staying): Guard<Member> =>
  (live) =>
    uids.has(live.metadata.uid) ? {} : undefined;

/** An object whose release lost its response, or was killed, still protects its Namespace and CRD. */
const releasedBefore =
  (set: SetIdentity): Guard<Member> =>
  (live, member, { run }) => {
    const inNoSet = !hasLabels(live, set.labels) && !otherSetOf(live, set, run.owner);
    const isSame = member.uid === live.metadata.uid && !member.fromTemplate;
    return inNoSet && isSame && isToBeKept(live, member) ? releaseToKeep : undefined;
  };

/** Another set adopted the object, or its labels were removed. A StatefulSet's claim never had them. */
const notOurs =
  (set: SetIdentity): Guard<Member> =>
  (live, { fromTemplate, uid = live.metadata.uid }, { run }) => {
    const other = otherSetOf(live, set, run.owner);
    if (hasLabels(live, set.labels) || (fromTemplate && !other && uid === live.metadata.uid))
      return undefined;
    const message = other ? `it now belongs to ${other}` : "it no longer bears the set's labels";
    return { action: "released", reason: "NotOwned", message };
  };

/** It stays a member until the other set has it, so that it is never without one. */
const handedOver =
  (handsOver: Policy["handsOver"] = {}): Guard<Member> =>
  (_, { id }) =>
    handsOver[id]
      ? { action: "kept", reason: "Moving", message: `it moves to the set ${handsOver[id]}` }
      : undefined;

/**
 * Labels get copied, so they never justify a delete. Nor may the member be dropped, since a restore
 * gives every object a new UID. Our field manager proves that it is ours.
 */
const replaced =
  (adopt: boolean | undefined): Guard<Member> =>
  (live, { uid = live.metadata.uid }, { run }) => {
    if (uid === live.metadata.uid || adopt || hasOurManager(live, run.owner)) return undefined;
    const message =
      "it bears the set's labels, but Keelson did not write it: was it restored from a backup, or copied? If it is not the set's, take those labels off it";
    const advice = { option: "adopt", condition: "if it is" } as const;
    return { action: "failed", reason: "Replaced", message, advice };
  };

const askedToSkip: Guard<Member> = (live, { skip }) => {
  if (isMarkedSkip(live)) return skipped;
  return skip && { ...skipped, message: "its last manifest had keelson.dev/apply: skip" };
};

/** The inventory counts too, since an object that is applied once never gets a new annotation. */
const isToBeKept = (live: KubeObject, member?: Member): boolean =>
  member?.keep ?? isMarkedKeep(live);

const releaseToKeep: DeleteAction = {
  action: "released",
  reason: "Keep",
  message: "it is annotated to be kept",
};

/**
 * The inventory drops a released object. To survive later runs, the object gets the `keep`
 * annotation and loses each owner that the set may delete.
 */
function markedToKeep(set: SetIdentity, members: readonly Member[]): Guard<Member> {
  return async (live, member, { graph }) => {
    if (!isToBeKept(live, member)) return undefined;
    const owners = live.metadata.ownerReferences ?? [];
    const ownerReferences = [];
    for (const reference of owners) {
      const through = { ...live, metadata: { ...live.metadata, ownerReferences: [reference] } };
      const ancestors = await graph.ancestorsOf(through, unlessOutage);
      if (!members.some(({ uid = "" }) => ancestors.has(uid))) ownerReferences.push(reference);
    }
    const annotations = isMarkedKeep(live)
      ? markOfRelease(live, set)
      : { "keelson.dev/prune": "keep" };
    const patch = {
      ...unlabelled(live, set),
      ...(annotations && { annotations }),
      ...(ownerReferences.length < owners.length && { ownerReferences }),
    };
    const why = isCrd(live) &&
      !isMarkedKeep(live) && { message: "a chart's CRDs are never deleted" };
    return { ...releaseToKeep, ...why, patch: Object.keys(patch).length > 0 ? patch : undefined };
  };
}

/** A hook is still in the input, so nobody meant it to be deleted. */
const isHook =
  (set: SetIdentity, { hooks }: Staying): Guard<Member> =>
  (live, { id }) => {
    const message = hooks?.find((hook) => hook.id === id)?.message;
    if (!message) return undefined;
    return { action: "released", patch: unlabelled(live, set), reason: "Hook", message };
  };

const notCreated =
  (set: SetIdentity): Guard<Member> =>
  (live, { created }) => {
    if (!isNamespace(live) || created) return undefined;
    const message = "the set did not create it";
    return { action: "released", patch: unlabelled(live, set), reason: "NotCreated", message };
  };

/** A plan may assume that a departing `keep` member first loses its owner references. */
function staysWithOwners(departed: readonly Member[], { planned }: Staying): Dependents["stays"] {
  return (live, { isGoing }) => {
    const id = idOf(refOf(live));
    const member = departed.find((it) => it.id === id);
    if (member && isToBeKept(live, member) && !isMarkedSkip(live)) return !planned;
    return !isGoing(live) || isMarkedSkip(live);
  };
}

function unlabelled(live: KubeObject, { labels }: SetIdentity): object | undefined {
  const nulls = Object.keys(labels).map((key) => [key, null] as const);
  return hasLabels(live, labels) ? { labels: Object.fromEntries(nulls) } : undefined;
}
