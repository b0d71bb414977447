// Counts what a controller would delete along with a pruned Manifest or Fleet.
import type { Cascade } from "../../apply/delete/delete-step.js";
import type { Guard } from "../../apply/delete/plan-deletes.js";
import { deletesItsSets, mayOwnSets } from "../../apply/delete/set-owners.js";
import { getLive } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf } from "../../objects/identity.js";
import { fleetLabel, isData, isFleet, isManifest, secretKind } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { count } from "../../objects/phrases.js";
import { inventoryIn } from "../inventory/inventory-secret.js";
import { refsOf, type Member } from "../inventory/inventory.js";
import { inventoryRefOf } from "../set-identity.js";

const nothing: Cascade = { count: 0, refs: [] };

/** The last guard. It keeps nothing. */
export const reportsCascade: Guard<Member> = async (live, { ref }, { run }) => {
  const whole = mayOwnSets(live) && !live.metadata.deletionTimestamp && (await getLive(run, ref));
  const cascade = whole ? await contentsOf(run, whole, new Set()) : nothing;
  if (cascade.count === 0) return undefined;
  const objects = cascade.count ? `up to ${count(cascade.count, "object")}` : "its objects";
  return { action: "deleted", message: `with ${objects}`, cascade };
};

async function contentsOf(run: Run, owner: KubeObject, visited: Set<string>): Promise<Cascade> {
  const id = idOf(refOf(owner));
  if (visited.has(id) || !deletesItsSets(owner)) return nothing;
  visited.add(id);
  const members = isFleet(owner) ? [] : await membersOf(run, owner);
  const children = members && (await childrenOf(run, owner, members));
  if (!children) return reportedBy(owner);

  const nested = await run.map(children, (child) => contentsOf(run, child, visited));
  const all = [{ count: members.length, refs: refsOf(members) }, ...nested];
  const isKnown = all.every((it) => it.count !== undefined);
  return {
    count: isKnown ? all.reduce((sum, it) => sum + (it.count ?? 0), 0) : undefined,
    refs: all.flatMap(({ refs }) => refs),
  };
}

/** The members that would go. Undefined if the set is on another cluster, or cannot be read. */
async function membersOf(run: Run, owner: KubeObject): Promise<Member[] | undefined> {
  const spec = <T>(field: string): T | undefined =>
    isManifest(owner) ? fieldAt<T>(owner, "spec", field) : undefined;
  const { name, namespace } = owner.metadata;
  const status = (field: string): string | undefined => fieldAt(owner, "status", field);
  const target = spec<string>("targetNamespace") ?? status("setNamespace") ?? namespace;
  if (spec("cluster") || !target) return undefined;
  const ref = inventoryRefOf(spec<string>("setName") ?? status("setName") ?? name, target);
  const secret = await getLive(run, ref).catch(unlessOutage);
  const inventory = secret && inventoryIn(secret);
  if (!inventory) return undefined;
  if (inventory.claimant !== `${owner.kind} ${namespace ? `${namespace}/` : ""}${name}`) return [];
  const members = [...inventory.members.values()];
  const keys = members.flatMap(({ ref: { namespace }, volumes }) =>
    (volumes?.secrets ?? []).map((name) => idOf({ ...secretKind, namespace, name })),
  );
  const holdsData = ({ id, ref, keyTo }: Member): boolean =>
    isData(ref) || !!keyTo || keys.includes(id);
  return members.filter(
    (member) => !member.keep && !member.skip && (spec("deleteData") || !holdsData(member)),
  );
}

/** The Manifests of a Fleet, or the Manifests and Fleets among a set's members. */
async function childrenOf(
  run: Run,
  owner: KubeObject,
  members: Member[],
): Promise<KubeObject[] | undefined> {
  if (isFleet(owner)) {
    const { apiVersion, namespace, name } = refOf(owner);
    const query = { namespace, labelSelector: `${fleetLabel}=${name}`, signal: run.signal };
    return (await run.client.list({ apiVersion, kind: "Manifest" }, query).catch(unlessOutage))
      ?.items;
  }
  const refs = refsOf(members).filter((ref) => isManifest(ref) || isFleet(ref));
  const found = await run.map(refs, (ref) => getLive(run, ref).catch(unlessOutage));
  return found.filter((it) => it !== undefined);
}

/** A resource of another kind is known to have a set only if its status is a Reconciler's. */
function reportedBy(owner: KubeObject): Cascade {
  const status = (field: string): unknown => fieldAt(owner, "status", field);
  const isOurs = isManifest(owner) || isFleet(owner) || status("appliedDigest") !== undefined;
  if (!isOurs || !status("revision")) return nothing;
  const objects = status("objects");
  return { count: typeof objects === "number" ? objects : undefined, refs: [] };
}
