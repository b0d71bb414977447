import { asksToBeKept, asksToBeSkipped } from "../apply/annotations.js";
import { skipped } from "../apply/decide.js";
import { needed } from "../apply/in-use.js";
import { isCustom, isNamespace } from "../apply/kinds.js";
import { observeAll } from "../apply/observe.js";
import { bears, type Labels, type Owner } from "../apply/owner.js";
import type { Fate, Guard } from "../apply/removal.js";
import type { Run } from "../apply/run.js";
import { KeelsonError } from "../objects/errors.js";
import { idOf, subjectOf, type ObjectRef } from "../objects/identity.js";
import type { KubeObject } from "../objects/kube-object.js";
import type { Member } from "./inventory.js";
import { otherSetOf } from "./ownership.js";
import type { SetIdentity } from "./set-identity.js";

interface Staying {
  /** What must keep its Namespace and its CRD. */
  refs: readonly ObjectRef[];
  /** The UIDs of the members that stay. */
  uids: ReadonlySet<string | undefined>;
}

/** The reasons not to delete a member, in the order they are asked. The data guards come after. */
export function pruneGuards(set: SetIdentity, owner: Owner, staying: Staying): Guard<Member>[] {
  return [
    stillDeclared(staying),
    releasedBefore(set, owner),
    ...notOurs(set, owner),
    markedToKeep,
    foundInPlace,
    needed(staying.refs),
    ownsWhatStays(set, staying),
  ];
}

/** Releases every member that is ours to release. */
export function orphanGuards(set: SetIdentity, owner: Owner): Guard<Member>[] {
  return [...notOurs(set, owner), () => ({ action: "released", unlabel: true })];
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
    const inNoSet = !bears(live, set.labels) && !otherSetOf(live, set, owner);
    return inNoSet && member.uid === live.metadata.uid && isToBeKept(live, member)
      ? keepFate
      : undefined;
  };

const notOurs = (set: SetIdentity, owner: Owner): Guard<Member>[] => [
  // Another set adopted it, or someone took it out by hand.
  (live) => {
    if (bears(live, set.labels)) return undefined;
    const other = otherSetOf(live, set, owner);
    const message = other ? `it now belongs to ${other}` : "it no longer bears the set's labels";
    return { action: "released", reason: "NotOwned", message };
  },
  // A label alone never justifies a delete: labels get copied and inherited.
  (live, { uid }) =>
    uid === undefined || uid === live.metadata.uid
      ? undefined
      : { action: "released", reason: "Replaced", message: "someone else has made it anew" },
  (live) => (asksToBeSkipped(live) ? skipped : undefined),
  (_, { skip }) => skip && { ...skipped, message: "its last manifest had keelson.dev/apply: skip" },
];

/** The inventory is asked too, since an object that is applied once never gets a new annotation. */
const isToBeKept = (live: KubeObject, { keep }: Member): boolean => keep ?? asksToBeKept(live);

const keepFate: Fate = {
  action: "released",
  reason: "Keep",
  message: "it is annotated to be kept",
};

const markedToKeep: Guard<Member> = (live, member) =>
  isToBeKept(live, member) ? { ...keepFate, unlabel: true } : undefined;

const foundInPlace: Guard<Member> = (live, { created }) =>
  isNamespace(live) && !created
    ? {
        action: "released",
        unlabel: true,
        reason: "NotCreated",
        message: "the set did not create it",
      }
    : undefined;

/**
 * An operator makes its custom resource the owner of what it manages. When the input takes that
 * object over and drops the resource, the garbage collector would delete both.
 */
function ownsWhatStays(set: SetIdentity, { refs }: Staying): Guard<Member> {
  let dependents: Promise<Map<string, ObjectRef>> | undefined;
  return async (live, _, { run }) => {
    if (!isCustom(live) || live.metadata.deletionTimestamp) return undefined;
    dependents ??= byOwner(run, refs, set.labels);
    const dependent = (await dependents).get(live.metadata.uid ?? "");
    if (!dependent) return undefined;
    const message = `${subjectOf(dependent)} would go with it; remove that object's ownerReference`;
    return { action: "kept", reason: "InUse", message };
  };
}

/** For the UID of each owner of some of `refs`, one of those. */
async function byOwner(
  run: Run,
  refs: readonly ObjectRef[],
  labels: Labels,
): Promise<Map<string, ObjectRef>> {
  const seen = await observeAll(run, refs, labels);
  return new Map(
    refs.flatMap((ref) => {
      const live = seen.get(idOf(ref));
      if (live instanceof KeelsonError && live.retryable) throw live;
      if (live instanceof KeelsonError) return [];
      return (live?.metadata.ownerReferences ?? []).map(({ uid }) => [uid, ref] as const);
    }),
  );
}

/** A limit on deletions: a number of objects, or a share of the set. */
export type MaxDeletes = number | `${number}%`;

/** The most that a prune may delete from a set of `size` members. */
export function deletionLimit(maxDeletes: MaxDeletes | undefined, size: number): number {
  if (maxDeletes === undefined) return Math.max(10, Math.floor(size / 2));
  const [, amount, percent] = /^(\d+)(%?)$/.exec(String(maxDeletes)) ?? [];
  if (amount === undefined) {
    throw new KeelsonError(
      "InvalidInput",
      "maxDeletes must be a whole number, or a percentage such as 50%",
    );
  }
  return percent ? Math.floor((size * Number(amount)) / 100) : Number(amount);
}
