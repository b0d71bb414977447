import { isDeepStrictEqual } from "node:util";
import { gunzipSync, gzipSync } from "node:zlib";
import type { DeleteAction } from "../../apply/delete/delete-step.js";
import type { Ordered } from "../../apply/input/order.js";
import type { StoredCheck } from "../../health/stored-checks.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf } from "../../objects/identity.js";

/** What a later run needs to know of a member, without the source. */
export interface Member extends Ordered {
  /** Absent while it is unknown whether a creation or an adoption went through. */
  uid?: string;
  /** Of what was last applied. Absent while a write may be under way. */
  digest?: string;
  resourceVersion?: string;
  generation?: number;
  /** A checksum of the path of each field that was last applied. */
  fields?: string;
  /** It is to be released when it leaves. */
  keep?: true;
  /** Its manifest asked that it be left alone, and so the live object was never told. */
  skip?: true;
  /** The last run had a change for it, which `skip` on a live object held back. */
  held?: true;
  /** Its health does not count. */
  unawaited?: true;
  /** A Namespace that the set made, and so may delete. */
  created?: true;
  /** A Job with a TTL, and how it was seen to end. */
  job?: "Unfinished" | "Complete" | "Failed";
  /** It takes the place of something that had Pods, an address or a status, and has not been seen with any. */
  mustWork?: true;
  /** A Namespace that the set did not make, but was told to adopt. */
  adopted?: true;
  /** For a workload with claims, what to keep of it even if it is deleted by hand. */
  volumes?: Volumes;
  /** A claim that a departed StatefulSet made. It bears no labels of the set. */
  fromTemplate?: true;
  /** For a Secret, the claims of the departed workloads that used it. */
  keyTo?: string[];
  /**
   * Present once it has left the input: how many members were declared until then, whether all of
   * them left, and whether its deletion has passed the limit or need not.
   */
  left?: { of: number; all?: true; allowed?: true };
  /** Spares later runs the search for why a departed member is still needed. */
  neededBy?: DeleteAction["neededBy"];
  /** What a departed member was kept for owning. That may have moved to another set since. */
  dependents?: DeleteAction["dependents"];
}

/** By name, in the workload's namespace. */
export interface Volumes {
  claims: string[];
  /** Of the claims that a StatefulSet makes, up to the ordinal. */
  prefixes: string[];
  /** What a StatefulSet labels those claims with. */
  labels?: Record<string, string>;
  secrets: string[];
  /** The workload has left, and its Secrets have been given their `keyTo`. */
  tied?: true;
}

/** Lets a run find out whether the resource that keeps a set still does. */
export interface ManagerDetails {
  apiVersion: string;
  /** The claimant lives on another cluster, so `state` is all that a run can know of it. */
  remote?: true;
  /** The identity of this cluster when the claimant wrote. A restore brings the old one along. */
  clusterUid?: string;
  /** Tells the resource that last applied the set from a namesake, such as one from a backup. */
  resource?: { uid: string; createdAt: string; fleetUid?: string };
  /** The Fleet that the claimant belongs to, which must be suspended first. */
  fleet?: string;
  /** Absent while the claimant keeps the set. */
  state?: "Suspended" | "Gone";
}

export interface Inventory {
  /** The prefix of the members' labels. */
  group: string;
  /** The resource, such as a Manifest, that keeps the set. */
  claimant?: string;
  claimantDetails?: ManagerDetails;
  /** Of the Secret that it was written to. In a Secret with another UID, it has been restored. */
  secretUid?: string;
  /** The set was deleted, and these are the members that were kept. */
  deleted?: true;
  /** The checks that the last apply had for the members' kinds, so that `status` agrees with it. */
  healthChecks?: StoredCheck[];
  members: Map<string, Member>;
}

/** An inventory as a plan holds it. JSON has no Map. */
export type PlainInventory = Omit<Inventory, "members"> & { members: Member[] };

export function toPlain(inventory: Inventory): PlainInventory {
  return { ...inventory, members: [...inventory.members.values()] };
}

export function fromPlain(inventory: PlainInventory): Inventory {
  return { ...inventory, members: byId(inventory.members) };
}

export function byId(members: readonly Member[]): Map<string, Member> {
  return new Map(members.map((member) => [member.id, member]));
}

export const formatVersion = 2;
const largestUnpacked = 64 * 2 ** 20;
const mostValues = 1_000_000;
const pastLimit = "over the limit of 64 MiB or 1 million values";

type Notes = Partial<
  Omit<Member, "id" | "ref" | "uid" | "digest" | "resourceVersion" | "generation">
>;

/** A list per property, since like values side by side compress best. */
interface Packed extends Omit<Inventory, "members"> {
  apiVersion: string[];
  kind: string[];
  namespace: (string | null)[];
  name: string[];
  uid: (string | null)[];
  digest: (string | null)[];
  resourceVersion: (string | null)[];
  generation: (number | null)[];
  notes: Notes[];
}

/** A set too large for `room` bytes goes without the checksums of its fields, and is not refused for them. */
export function pack(inventory: Inventory, room = Infinity): Buffer {
  const all = [...inventory.members.values()];
  const whole = packWith(inventory, all);
  const withoutFields = (member: Member): Member => ({ ...member, fields: undefined });
  return whole.length <= room ? whole : packWith(inventory, all.map(withoutFields));
}

function packWith({ members, claimantDetails, ...rest }: Inventory, all: Member[]): Buffer {
  const packed: Packed = {
    ...rest,
    claimantDetails: rest.claimant === undefined ? undefined : claimantDetails,
    apiVersion: all.map(({ ref }) => ref.apiVersion),
    kind: all.map(({ ref }) => ref.kind),
    namespace: all.map(({ ref }) => ref.namespace ?? null),
    name: all.map(({ ref }) => ref.name),
    uid: all.map(({ uid }) => uid ?? null),
    digest: all.map(({ digest }) => digest ?? null),
    resourceVersion: all.map(({ resourceVersion }) => resourceVersion ?? null),
    generation: all.map(({ generation }) => generation ?? null),
    notes: all.map((member) => ({ ...notesOf(member), ...hintsOf(member) })),
  };
  const json = JSON.stringify(packed);
  // What could not be read back must never be stored.
  if (isTooLarge(json)) {
    throw new KeelsonError("Refused", `the set's inventory would be ${pastLimit}; split the set`);
  }
  return gzipSync(json);
}

/** Parsed, `[{},{},…]` takes twenty times its size, so its values are counted first. */
function isTooLarge(json: string): boolean {
  if (json.length <= mostValues) return false;
  const beforeValue = /[,[{]/g;
  let values = 0;
  while (values <= mostValues && beforeValue.test(json)) values++;
  return values > mostValues || Buffer.byteLength(json) > largestUnpacked;
}

/** Whether the `old` entry would mislead a later run. An old version or digest only slows one down. */
export function isOutdatedBy(old: Member | undefined, now: Member): boolean {
  if (!old || old.uid !== now.uid || !old.digest !== !now.digest) return true;
  if (old.left && !now.left) return true;
  const [was, is] = [notesOf(old), notesOf(now)];
  const keys = Object.keys(is) as (keyof Notes)[];
  return keys.some((key) => was[key] !== is[key] && !isDeepStrictEqual(was[key], is[key]));
}

/** The notes whose change is worth a write of the inventory by itself. */
function notesOf(member: Member): Notes {
  const { dependsOn, defines, keep, skip, unawaited, created, job } = member;
  const { adopted, fromTemplate, keyTo, held, mustWork } = member;
  const notes = { defines, keep, skip, unawaited, created, job, adopted, fromTemplate, keyTo };
  return { dependsOn: dependsOn.length > 0 ? dependsOn : undefined, held, mustWork, ...notes };
}

/** The notes that are stored when the inventory is written anyway. */
function hintsOf({ volumes, left, neededBy, dependents, fields }: Member): Notes {
  return { volumes, left, neededBy, dependents, fields };
}

/** Throws unless the bytes are a whole inventory: a member that is misread would be stranded. */
export function unpack(bytes: Buffer, source: string): Inventory {
  try {
    const json = gunzipSync(bytes, { maxOutputLength: largestUnpacked }).toString();
    if (isTooLarge(json)) throw new RangeError(pastLimit);
    const packed = JSON.parse(json) as Packed;
    const members = packed.name.map((name, index): Member => {
      const apiVersion = packed.apiVersion[index];
      const kind = packed.kind[index];
      const namespace = packed.namespace[index];
      const notes = packed.notes[index];
      if (!apiVersion || !kind || !name || namespace === undefined || !notes) {
        throw new Error(`entry ${index + 1} is incomplete`);
      }
      const ref = namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
      return {
        id: idOf(ref),
        ref,
        dependsOn: [],
        uid: packed.uid[index] ?? undefined,
        digest: packed.digest[index] ?? undefined,
        resourceVersion: packed.resourceVersion[index] ?? undefined,
        generation: packed.generation[index] ?? undefined,
        ...notes,
      };
    });
    const { group, claimant, claimantDetails, secretUid, deleted, healthChecks } = packed;
    return fromPlain({
      group,
      claimant,
      claimantDetails,
      secretUid,
      deleted,
      healthChecks,
      members,
    });
  } catch (cause) {
    const why = cause instanceof RangeError ? `unpacks to ${pastLimit}` : "is damaged";
    throw new KeelsonError(
      "Refused",
      `the inventory in ${source} ${why}; restore it, or delete it and apply the set again`,
      { cause },
    );
  }
}
