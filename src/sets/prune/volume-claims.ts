import { isDeepStrictEqual } from "node:util";
import { asksToBeKept, asksToBeSkipped } from "../../apply/annotations.js";
import {
  claimPrefixesOf,
  ordinalOf,
  referencesOf,
  requirementsOf,
} from "../../apply/delete/references.js";
import { isClaim, isCustom, isPod, isSecret, isWorkload } from "../../apply/kinds.js";
import { lookAt } from "../../apply/observe.js";
import { bears } from "../../apply/owner.js";
import { someOf, unlessOutage } from "../../apply/problems.js";
import type { Guard } from "../../apply/removal.js";
import type { Run } from "../../apply/run.js";
import type { Step } from "../../apply/step.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Member, Volumes } from "../inventory.js";
import type { SetIdentity } from "../set-identity.js";

const claimKind = { apiVersion: "v1", kind: "PersistentVolumeClaim" };

/** A workload's claims, and the Secrets that may be the keys to them. Undefined if it has no claims. */
export function volumesOf(object: KubeObject): Volumes | undefined {
  if (!isWorkload(object) && !isPod(object) && !isCustom(object)) return undefined;
  const refs = referencesOf(object).map(({ ref }) => ref);
  const namesOf = (test: typeof isClaim): string[] => [
    ...new Set(refs.filter(test).map(({ name }) => name)),
  ];
  const [claims, prefixes] = [namesOf(isClaim), claimPrefixesOf(object)];
  if (claims.length + prefixes.length === 0) return undefined;
  return { claims, prefixes, secrets: namesOf(isSecret) };
}

/**
 * Notes in `members` the data of the workloads that are about to go, while they still say what it
 * is. Claims made from a StatefulSet's templates become members, and each Secret is tied to the
 * claims of the workloads that used it. Claims that the input uses again are forgotten.
 * Returns whether anything changed.
 */
export async function trackVolumeClaims(
  run: Run,
  set: SetIdentity,
  members: Map<string, Member>,
  { departing, steps }: { departing: readonly Member[]; steps: readonly Step[] },
): Promise<boolean> {
  const before = new Map(members);
  const going = [
    ...(await run.map(
      departing,
      async (it) => [it.ref, await lastVolumesOf(run, set, it)] as const,
    )),
    ...steps
      .filter(({ action }) => action === "recreated")
      .map(({ declared, live }) => [declared.ref, live && volumesOf(live)] as const),
  ];
  const claimsIn = new Map<string | undefined, KubeObject[] | undefined>();
  for (const [{ namespace }, volumes] of going) {
    if (!volumes) continue;
    if (!claimsIn.has(namespace)) claimsIn.set(namespace, await listClaims(run, namespace));
    const made = (claimsIn.get(namespace) ?? []).filter(
      ({ metadata }) => ordinalOf(metadata.name, volumes.prefixes) !== undefined,
    );
    for (const { metadata } of made) {
      const ref = { ...claimKind, namespace, name: metadata.name };
      const [id, left] = [idOf(ref), { of: 0, allowed: true } as const];
      if (members.has(id) || steps.some(({ declared }) => declared.id === id)) continue;
      members.set(id, { id, ref, dependsOn: [], uid: metadata.uid, fromTemplate: true, left });
    }
    const claims = [...volumes.claims, ...made.map(({ metadata }) => metadata.name)];
    for (const name of volumes.secrets) {
      const secret = members.get(idOf({ apiVersion: "v1", kind: "Secret", namespace, name }));
      const keyTo = [...new Set([...(secret?.keyTo ?? []), ...claims])];
      if (secret) members.set(secret.id, { ...secret, keyTo });
    }
  }
  forgetClaimsInUse(members, steps);
  const summary = (it: Member | undefined): unknown => it && (it.keyTo ?? []);
  const ids = new Set([...before.keys(), ...members.keys()]);
  return [...ids].some(
    (id) =>
      before.get(id) !== members.get(id) &&
      !isDeepStrictEqual(summary(before.get(id)), summary(members.get(id))),
  );
}

/** The live workload knows best. The inventory speaks for one that is gone already. */
async function lastVolumesOf(
  run: Run,
  set: SetIdentity,
  member: Member,
): Promise<Volumes | undefined> {
  const { ref, keep, skip, volumes } = member;
  if (keep || skip) return undefined;
  const live = (isWorkload(ref) || isPod(ref)) && (await lookAt(run, ref).catch(unlessOutage));
  if (!live) return volumes;
  const staysAnyway = !bears(live, set.labels) || asksToBeKept(live) || asksToBeSkipped(live);
  return staysAnyway ? undefined : volumesOf(live);
}

async function listClaims(
  { client, signal }: Run,
  namespace: string | undefined,
): Promise<KubeObject[] | undefined> {
  const query = { namespace, metadataOnly: true, signal };
  const list = await client.list(claimKind, query).catch(unlessOutage);
  return list?.items.filter(({ metadata }) => !metadata.deletionTimestamp);
}

function forgetClaimsInUse(members: Map<string, Member>, steps: readonly Step[]): void {
  const tracked = [...members.values()].filter(({ fromTemplate, keyTo }) => fromTemplate ?? keyTo);
  if (tracked.length === 0) return;
  const users = steps.map(({ declared }) => declared.object).filter(volumesOf);
  const requirements = users.map(requirementsOf);
  for (const member of tracked) {
    const { id, ref } = member;
    const isMadeBy = (user: KubeObject): boolean =>
      user.metadata.namespace === ref.namespace &&
      ordinalOf(ref.name, claimPrefixesOf(user)) !== undefined;
    if (member.fromTemplate && users.some(isMadeBy)) members.delete(id);
    const keyTo = member.keyTo?.filter(
      (name) => !requirements.some((requires) => requires({ ...ref, ...claimKind, name })),
    );
    if (keyTo) members.set(id, { ...member, keyTo: keyTo.length > 0 ? keyTo : undefined });
  }
}

/** A database's files are of little use without its password, so the two go together. */
export const keyToData =
  (deleteData: boolean | undefined): Guard<Member> =>
  async (live, { ref: { namespace }, keyTo }, { run, graph }) => {
    if (!keyTo || live.metadata.deletionTimestamp) return undefined;
    const claims = await graph.remember(`claims of ${namespace}`, () => listClaims(run, namespace));
    const lasts = (name: string): boolean => {
      const claim = claims?.find(({ metadata }) => metadata.name === name);
      if (deleteData) return !!claim && (asksToBeKept(claim) || asksToBeSkipped(claim));
      return !claims || !!claim;
    };
    const refs = keyTo.filter(lasts).map((name): ObjectRef => ({ ...claimKind, namespace, name }));
    if (refs.length === 0) return undefined;
    const advice = deleteData ? "" : "; --delete-data deletes it";
    const message = `its workload's data is still in ${someOf(refs)}${advice}`;
    return { action: "kept", reason: "Data", message };
  };
