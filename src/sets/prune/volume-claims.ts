// Tracks the PersistentVolumeClaims of departing workloads, and keeps their Secrets too.
import { isDeepStrictEqual } from "node:util";
import { Claims } from "../../apply/delete/claims.js";
import { deleteDataAdvice, type Guard } from "../../apply/delete/plan-deletes.js";
import {
  claimPrefixesOf,
  ordinalOf,
  referencesOf,
  requirementsOf,
} from "../../apply/delete/references.js";
import { isMarkedKeep, isMarkedSkip } from "../../apply/input/annotations.js";
import { getLive } from "../../apply/live/live-state.js";
import { hasLabels, type Labels } from "../../apply/owner.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { stringifyJson } from "../../objects/json.js";
import {
  isCustom,
  isPod,
  isPvc,
  isSecret,
  isWorkload,
  kindIn,
  pvcKind,
  secretKind,
} from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import type { Member, Members, Volumes } from "../inventory/inventory.js";
import type { SetIdentity } from "../set-identity.js";

/** Holds a kept Secret's `keyTo`, so that it survives a lost inventory. */
export const keyToAnnotation = "keelson.dev/kept-for-claims";

const isBatch = kindIn("Job.batch", "CronJob.batch");

export function volumesOf(object: KubeObject): Volumes | undefined {
  if (!isWorkload(object) && !isPod(object) && !isCustom(object)) return undefined;
  const prefixes = claimPrefixesOf(object);
  // Every run asks this of every workload, and most have no claim.
  if (prefixes.length === 0 && !stringifyJson(object).includes('"claimName"')) return undefined;
  const refs = referencesOf(object).map(({ ref }) => ref);
  const namesOf = (test: typeof isPvc): string[] => [
    ...new Set(refs.filter(test).map(({ name }) => name)),
  ];
  const claims = namesOf(isPvc);
  if (claims.length + prefixes.length === 0) return undefined;
  const labels = prefixes[0]
    ? fieldAt<Labels>(object, "spec", "selector", "matchLabels")
    : undefined;
  return { claims, prefixes, labels, secrets: namesOf(isSecret) };
}

/**
 * Records the data of departing workloads, while their specs can be read. Claims from a
 * StatefulSet's templates become members, and each Secret gets its workloads' claims as `keyTo`.
 * Claims that the input uses again are dropped.
 */
export async function withVolumeClaims(
  run: Run,
  set: SetIdentity,
  before: Members,
  {
    departing,
    steps,
    deleteData,
  }: { departing: readonly Member[]; steps: readonly ApplyStep[]; deleteData?: boolean },
): Promise<Map<string, Member>> {
  const members = new Map(before);
  const going = [
    ...(await run.map(
      departing,
      async (it) => [it.ref, await lastVolumesOf(run, set, it)] as const,
    )),
    ...steps
      .filter(({ action, desired }) => action === "recreated" && !isBatch(desired.ref))
      .map(({ desired, live }) => [desired.ref, live && volumesOf(live)] as const),
  ];
  const claimsIn = new Map<string | undefined, KubeObject[] | undefined>();
  for (const [workload, volumes] of going) {
    if (!volumes) continue;
    const { namespace } = workload;
    if (!claimsIn.has(namespace))
      claimsIn.set(namespace, await new Claims(run).in(namespace).catch(unlessOutage));
    const missesClaims = volumes.prefixes.length > 0 && !claimsIn.get(namespace);
    if (deleteData && missesClaims && departing.some(({ ref }) => ref === workload)) {
      const message = `the data of ${subjectOf(workload)} cannot be deleted without the right to list PersistentVolumeClaims; nothing was changed`;
      throw new KeelsonError("Forbidden", message, { object: workload });
    }
    const made = (claimsIn.get(namespace) ?? []).filter(
      ({ metadata }) => ordinalOf(metadata.name, volumes.prefixes) !== undefined,
    );
    // A claim without the StatefulSet's labels was created by someone else, whatever its name.
    for (const { metadata } of made.filter((it) => hasLabels(it, volumes.labels ?? {}))) {
      const ref = { ...pvcKind, namespace, name: metadata.name };
      const [id, left] = [idOf(ref), { of: 0, allowed: true } as const];
      if (members.has(id) || steps.some(({ desired }) => desired.id === id)) continue;
      members.set(id, { id, ref, dependsOn: [], uid: metadata.uid, fromTemplate: true, left });
    }
    const member = members.get(idOf(workload));
    // Only the run in which a workload leaves knows which others arrived with that change.
    if (member?.volumes?.tied) continue;
    if (member && departing.includes(member))
      members.set(member.id, { ...member, volumes: { ...volumes, tied: true } });
    // A backup or migration Job only borrows the claim of a workload that stays.
    const isBorrowed = (name: string): boolean =>
      isBatch(workload) &&
      steps.some(({ desired }) => requirementsOf(desired.object)({ ...pvcKind, namespace, name }));
    const claims = [...volumes.claims, ...made.map(({ metadata }) => metadata.name)].filter(
      (name) => !isBorrowed(name),
    );
    for (const name of volumes.secrets) {
      const secret = members.get(idOf({ ...secretKind, namespace, name }));
      const keyTo = [...new Set([...(secret?.keyTo ?? []), ...claims])];
      if (secret) members.set(secret.id, { ...secret, keyTo });
    }
  }
  forgetClaimsInUse(members, steps);
  return members;
}

export function volumeClaimsDiffer(before: Members, members: Members): boolean {
  const summary = (it: Member | undefined): unknown => it && (it.keyTo ?? []);
  const differs = (it: Member): boolean =>
    before.get(it.id) !== it && !isDeepStrictEqual(summary(before.get(it.id)), summary(it));
  return before.size !== members.size || [...members.values()].some(differs);
}

async function lastVolumesOf(
  run: Run,
  set: SetIdentity,
  member: Member,
): Promise<Volumes | undefined> {
  const { ref, keep, skip, volumes } = member;
  if (keep || skip) return undefined;
  const live = (isWorkload(ref) || isPod(ref)) && (await getLive(run, ref).catch(unlessOutage));
  if (!live) return volumes;
  const staysAnyway = !hasLabels(live, set.labels) || isMarkedKeep(live) || isMarkedSkip(live);
  return staysAnyway ? undefined : volumesOf(live);
}

/**
 * Claims pass to a new workload that mounts them, as after a rename, or to one that uses their
 * Secret.
 */
function forgetClaimsInUse(members: Map<string, Member>, steps: readonly ApplyStep[]): void {
  const tracked = [...members.values()].filter(({ fromTemplate, keyTo }) => fromTemplate ?? keyTo);
  if (tracked.length === 0) return;
  const users = steps.map(({ desired }) => desired.object).filter(volumesOf);
  const isArriving = (user: KubeObject): boolean => {
    const known = members.get(idOf(refOf(user)));
    return !isBatch(user) && (!known || !!known.left);
  };
  for (const member of tracked) {
    const { id, ref } = member;
    const isMadeBy = (user: KubeObject): boolean =>
      user.metadata.namespace === ref.namespace &&
      ordinalOf(ref.name, claimPrefixesOf(user)) !== undefined;
    if (member.fromTemplate && users.some(isMadeBy)) members.delete(id);
    const newUsers = users
      .filter((user) => isArriving(user) || (!isBatch(user) && requirementsOf(user)(ref)))
      .map(requirementsOf);
    const keyTo = member.keyTo?.filter(
      (name) => !newUsers.some((requires) => requires({ ...ref, ...pvcKind, name })),
    );
    if (keyTo) members.set(id, { ...member, keyTo: keyTo.length > 0 ? keyTo : undefined });
  }
}

/** A database's files are of little use without its password, so the two go together. */
export const keyToData =
  (deleteData: boolean | undefined): Guard<Member> =>
  async (live, { ref: { namespace }, keyTo }, { graph }) => {
    if (!keyTo || live.metadata.deletionTimestamp) return undefined;
    const claims = await graph.remember(`claims of ${namespace}`, () =>
      graph.claims.in(namespace).catch(unlessOutage),
    );
    const lasts = (name: string): boolean => {
      const claim = claims?.find(({ metadata }) => metadata.name === name);
      if (deleteData) return !!claim && (isMarkedKeep(claim) || isMarkedSkip(claim));
      return !claims || !!claim;
    };
    const refs = keyTo.filter(lasts).map((name): ObjectRef => ({ ...pvcKind, namespace, name }));
    if (refs.length === 0) return undefined;

    const way = deleteData ? ", annotated to stay; delete that first" : "";
    const message = `its workload's data is still in ${someOf(refs)}${way}`;
    const isNoted = live.metadata.annotations?.[keyToAnnotation] === keyTo.join();
    const patch = isNoted ? undefined : { annotations: { [keyToAnnotation]: keyTo.join() } };
    const advice = deleteData ? undefined : deleteDataAdvice;
    return { action: "kept", reason: "Data", message, patch, advice };
  };
