import { selectorOf, whereServed } from "../../apply/live/live-state.js";
import { entriesOf } from "../../apply/managed-fields/managers.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { idOf, refOf } from "../../objects/identity.js";
import { isNamespace, kindIn } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { keyToAnnotation } from "../prune/volume-claims.js";
import type { SetIdentity } from "../set-identity.js";
import type { Member } from "./inventory.js";

/** Stands for the UID of an object that bears the set's labels, with no proof that it is a member. */
export const unprovenUid = "unproven";

/** Endpoints copy their Service's labels, and have no owner to show for it. */
const copiesLabels = kindIn("Endpoints");

/** Whether an object was last written, or restored from having been written, by our field manager. */
export function hasOurManager(live: KubeObject, manager: string): boolean {
  return entriesOf(live).some((entry) => entry.manager === manager && !entry.subresource);
}

/** Whether nobody else has written a Namespace, which shows that the set made it. */
export function hasOnlyOurManager(live: KubeObject, manager: string): boolean {
  return entriesOf(live).every((entry) => entry.manager === manager || entry.subresource);
}

/**
 * Searches every kind for the set's labels, for when the inventory is lost or comes from a backup.
 * Where a kind cannot be listed across the cluster, it looks in `namespaces`.
 */
export async function findMembers(
  run: Run,
  set: SetIdentity,
  namespaces: Iterable<string | undefined>,
): Promise<Member[]> {
  const { client, owner, signal } = run;
  const { resources } = await client.discovery.all({ signal });
  const query = { labelSelector: selectorOf(set.labels), metadataOnly: true, signal };
  const known = [...new Set([set.namespace, ...namespaces])].filter((it) => it !== undefined);
  const stored = resources.filter(
    ({ verbs }) => verbs.includes("list") && verbs.includes("delete"),
  );
  const lists = await run.map(stored, async (kind) => {
    const listIn = async (namespace?: string): Promise<KubeObject[] | undefined> => {
      const listing = whereServed(run, kind, (it) => client.list(it, { ...query, namespace }));
      return (await listing.catch(unlessOutage))?.items;
    };
    const everywhere = await listIn();
    if (everywhere || !kind.namespaced) return everywhere ?? [];
    return (await Promise.all(known.map(listIn))).flatMap((items) => items ?? []);
  });

  // Some objects are served under two groups.
  const found = new Map(lists.flat().map((live) => [live.metadata.uid, live]));
  return [...found.values()].flatMap((live): Member[] => {
    const { uid, ownerReferences, deletionTimestamp } = live.metadata;
    const isProven = hasOurManager(live, owner.field);
    if (deletionTimestamp || (!isProven && (ownerReferences || copiesLabels(live)))) return [];
    const ref = refOf(live);
    const keyTo = live.metadata.annotations?.[keyToAnnotation]?.split(",");
    const created =
      (isNamespace(live) && isProven && hasOnlyOurManager(live, owner.field)) || undefined;
    return [
      { id: idOf(ref), ref, dependsOn: [], uid: isProven ? uid : unprovenUid, created, keyTo },
    ];
  });
}
