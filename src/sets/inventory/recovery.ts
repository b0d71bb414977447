// Finds a set's members by label, when its inventory is lost or restored.
import { selectorOf, type LiveState } from "../../apply/live/live-state.js";
import { isStored, search } from "../../apply/live/search.js";
import { hasLabels, partOfLabel, type Owner } from "../../apply/owner.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, refOf } from "../../objects/identity.js";
import { isNamespace, kindIn } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { hasOnlyOurManager, hasOurManager } from "../plan/ownership.js";
import { keyToAnnotation } from "../prune/volume-claims.js";
import type { SetIdentity } from "../set-identity.js";
import type { Stored } from "./inventory-secret.js";
import type { Member } from "./inventory.js";
import { refuseOthersMembers } from "./other-owner.js";

/** The UID recorded for an object that has the set's labels, but may be a copy. */
const unprovenUid = "unproven";

/** Endpoints copy their Service's labels, and have no owner reference. */
const copiesLabels = kindIn("Endpoints");

/**
 * The members before this run: those of the inventory, and those found by label if it was restored
 * or is lost. The set's labels on a `seen` or planned object show that it is lost.
 */
export async function knownMembers(
  run: Run,
  set: SetIdentity,
  stored: Stored | undefined,
  steps: readonly ApplyStep[] = [],
  seen: Iterable<LiveState> = [],
): Promise<Map<string, Member>> {
  const members = new Map(stored?.inventory.members);
  const isLost = (): boolean =>
    [...seen, ...steps.map(({ live }) => live)].some(
      (live) => live && !(live instanceof KeelsonError) && hasLabels(live, set.labels),
    );
  if (stored ? !stored.restored : !isLost()) return members;

  const all = [...steps.map(({ desired }) => desired), ...members.values()];
  const namespaces = all.map(({ ref }) => ref.namespace);
  for (const found of membersAmong(await findLabelled(run, set, namespaces), set, run.owner)) {
    // A restored inventory may be older than the cluster, but it does tell a member from a copy.
    const isCopy = stored && found.uid === unprovenUid;
    if (!members.has(found.id) && !isCopy) members.set(found.id, found);
  }
  return members;
}

/** The members of a set that has no inventory. */
export async function findMembers(run: Run, set: SetIdentity): Promise<Member[]> {
  const labelled = await findLabelled(run, set, []);
  const members = membersAmong(labelled, set, run.owner);
  if (run.anyOwner && members.every(({ uid }) => uid === unprovenUid))
    refuseOthersMembers(set, labelled);
  return members;
}

/** Searches every kind: across the cluster where that is allowed, else in `namespaces`. */
async function findLabelled(
  run: Run,
  set: SetIdentity,
  namespaces: (string | undefined)[],
): Promise<KubeObject[]> {
  const { client, signal } = run;
  const { resources } = await client.discovery.all({ signal });
  const labelSelector = selectorOf({ [partOfLabel]: set.applySetId });
  const known = [...new Set([set.namespace, ...namespaces])].filter((it) => it !== undefined);
  const lists = await run.map(resources.filter(isStored), async (kind) => {
    const listIn = (namespace?: string): Promise<KubeObject[] | undefined> =>
      search(run, kind, { labelSelector, namespace }).catch(unlessOutage);
    const everywhere = await listIn();
    if (everywhere || !kind.namespaced) return everywhere ?? [];
    return (await Promise.all(known.map(listIn))).flatMap((items) => items ?? []);
  });

  // Some objects are served under two groups.
  return [...new Map(lists.flat().map((live) => [live.metadata.uid, live])).values()];
}

function membersAmong(labelled: KubeObject[], set: SetIdentity, owner: Owner): Member[] {
  return labelled.flatMap((live): Member[] => {
    if (!hasLabels(live, set.labels)) return [];
    const { uid, ownerReferences, deletionTimestamp } = live.metadata;
    const isProven = hasOurManager(live, owner);
    if (deletionTimestamp || (!isProven && (ownerReferences || copiesLabels(live)))) return [];
    const ref = refOf(live);
    const keyTo = live.metadata.annotations?.[keyToAnnotation]?.split(",");
    const created = (isNamespace(live) && isProven && hasOnlyOurManager(live, owner)) || undefined;
    return [
      { id: idOf(ref), ref, dependsOn: [], uid: isProven ? uid : unprovenUid, created, keyTo },
    ];
  });
}
