// The inventory, which lists a set's members, and its stored form. The property names are stored.
import { isDeepStrictEqual } from "node:util";
import { gunzipSync, gzipSync } from "node:zlib";
import type { DeleteAction, DeleteStep } from "../../apply/delete/delete-step.js";
import type { Ordered } from "../../apply/input/order.js";
import type { StoredCheck } from "../../health/stored-checks.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import { isWithinLimits } from "../../objects/json.js";
import { formatSize, MiB } from "../../objects/size.js";
import type { History } from "../history/history.js";

export interface Member extends Ordered {
  /** Absent while it is unknown whether a creation or an adoption went through. */
  uid?: string;
  /** Of the manifest last applied. Absent while a write may be under way. */
  digest?: string;
  /** Of the text that gave `digest`, if a later run may leave that text unparsed. */
  textDigest?: string;
  resourceVersion?: string;
  generation?: number;
  /** A checksum of the path of each field that was last applied. */
  fields?: string;
  /** The replicas to start with, while the workload is being created in place of another. */
  replicas?: number;
  /** Release the member when it leaves the input. */
  keep?: true;
  /** The manifest had `apply: skip`, so the live object never got that annotation. */
  skip?: true;
  /** A hold on a live object blocked the member's last change. */
  held?: true;
  /** The member's health does not count. */
  unawaited?: true;
  /** A Namespace that the set created, and so may delete. */
  created?: true;
  /** The outcome of a Job with a TTL. */
  job?: "Unfinished" | "Complete" | "Failed";
  /** The member replaces one with Pods, an address or a status, and is unhealthy until it has its own. */
  mustWork?: true;
  adopted?: true;
  /** The managing resource that the member was given an owner reference to. */
  ownerUid?: string;
  /** Another set of the project handed it over, so no earlier revision of this one says that it may go. */
  takenOver?: true;
  /** A workload's claims and Secrets, in case it is deleted by hand. */
  volumes?: Volumes;
  /** A claim from a departed StatefulSet's template. It lacks the set's labels. */
  fromTemplate?: true;
  /** For a Secret, the claims whose data it may unlock: those of the departed workloads that used it. */
  keyTo?: string[];
  /**
   * The member has left the input. `of` is the set's size until then, `all` says that the whole set
   * left, and `allowed` that the deletion limit has been passed or does not apply.
   */
  left?: { of: number; all?: true; allowed?: true };
  /** The workload that still needs a departed member. It saves later runs the search. */
  neededBy?: DeleteAction["neededBy"];
  /** The objects that a departed member is kept for owning. They may be in another set by now. */
  dependents?: DeleteAction["dependents"];
}

export type Members = ReadonlyMap<string, Member>;
/** The step that deletes, releases or keeps a member. */
export type MemberStep = DeleteStep<Member>;

/** By name, in the workload's namespace. */
export interface Volumes {
  claims: string[];
  /** The names of a StatefulSet's claims, without the ordinal. */
  prefixes: string[];
  /** The labels of those claims. */
  labels?: Record<string, string>;
  secrets: string[];
  /** The workload has left, and its Secrets have been given their `keyTo`. */
  tied?: true;
}

/** Lets a run find out whether the managing resource still manages the set. */
export interface ManagedByDetails {
  apiVersion: string;
  /** The resource is on another cluster, so a run knows only its `state`. */
  remote?: true;
  /** This cluster's identity at the time of writing. A restored inventory has the old one. */
  clusterUid?: string;
  /** Tells the resource from another of the same name, such as one from a backup. */
  resource?: { uid: string; createdAt: string; fleetUid?: string };
  /** The Manifest's Fleet, which must be suspended first. */
  fleet?: string;
  /** Absent while the resource manages the set. */
  state?: "Suspended" | "Gone";
}

/** The project that a set belongs to, and what it needs to know once the set has left its file. */
export interface ProjectRecord {
  name: string;
  environment: string;
  dependsOn: string[];
  deletion?: "Delete" | "Orphan";
  serviceAccountName?: string;
}

export interface Inventory {
  /** The prefix of the members' labels. */
  group: string;
  /** The managing resource, such as a Manifest: `Kind namespace/name`, or `Kind name`. */
  claimant?: string;
  /** More about the managing resource. Stored only along with `claimant`. */
  claimantDetails?: ManagedByDetails;
  project?: ProjectRecord;
  /** The UID of the Secret that was written. Another UID shows a restore. */
  secretUid?: string;
  /** The `id` of the saved plan that wrote this, so that the plan can be resumed. */
  planId?: string;
  /** The set was deleted, and these are the members that were kept. */
  deleted?: true;
  /** The last apply's checks for the members' kinds, so that `status` agrees with it. */
  healthChecks?: StoredCheck[];
  history?: History;
  members: Map<string, Member>;
}

/** For a plan, since JSON has no Map. */
export type PlainInventory = Omit<Inventory, "members"> & { members: Member[] };

export function fromPlain(inventory: PlainInventory): Inventory {
  return { ...inventory, members: byId(inventory.members) };
}

export function refsOf(items: Iterable<{ ref: ObjectRef }>): ObjectRef[] {
  return [...items].map(({ ref }) => ref);
}

export function byId(members: readonly Member[]): Map<string, Member> {
  return new Map(members.map((member) => [member.id, member]));
}

export const formatVersion = 2;
const largestUnpacked = 64 * MiB;
const mostValues = 1_000_000;
const pastLimit = `over the limit of ${formatSize(largestUnpacked)} or ${mostValues / 1e6} million values`;

type Notes = Partial<
  Omit<Member, "id" | "ref" | "uid" | "digest" | "resourceVersion" | "generation">
>;

/** One list per property, since similar values compress best side by side. `notes` has the rest. */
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

/** An inventory over `room` bytes is packed without what only saves work, rather than refused. */
export function pack(inventory: Inventory, room = Infinity): Buffer {
  const all = [...inventory.members.values()];
  const whole = packWith(inventory, all);
  if (whole.length <= room) return whole;
  const least = all.map((member) => ({ ...member, fields: undefined, textDigest: undefined }));
  return packWith(inventory, least);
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
    notes: all.map((member) => {
      const { volumes, left, neededBy, dependents, fields, replicas, textDigest } = member;
      const rest = { volumes, left, neededBy, dependents, fields, replicas, textDigest };
      return Object.assign(notesOf(member), rest);
    }),
  };
  const json = JSON.stringify(packed);
  // What could not be read back must never be stored.
  if (isTooLarge(json)) {
    throw new KeelsonError("Refused", `the set's inventory would be ${pastLimit}; split the set`);
  }
  return gzipSync(json);
}

function isTooLarge(json: string): boolean {
  if (json.length <= mostValues) return false;
  return !isWithinLimits(json, mostValues) || Buffer.byteLength(json) > largestUnpacked;
}

/** Whether the `old` entry would mislead a later run. An old version or digest only slows one down. */
export function isOutdatedBy(old: Member | undefined, now: Member): boolean {
  if (!old || old.uid !== now.uid || !old.digest !== !now.digest) return true;
  if (old.left && !now.left) return true;
  const [was, is] = [notesOf(old), notesOf(now)];
  const keys = Object.keys(is) as (keyof Notes)[];
  return keys.some((key) => was[key] !== is[key] && !isDeepStrictEqual(was[key], is[key]));
}

/** The notes whose change alone is worth a write. */
function notesOf(member: Member): Notes {
  const { dependsOn, defines, keep, skip, unawaited, created, job } = member;
  const { adopted, fromTemplate, keyTo, held, mustWork, takenOver, ownerUid } = member;
  return {
    dependsOn: dependsOn.length > 0 ? dependsOn : undefined,
    held,
    mustWork,
    takenOver,
    ownerUid,
    defines,
    keep,
    skip,
    unawaited,
    created,
    job,
    adopted,
    fromTemplate,
    keyTo,
  };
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
    const { group, claimant, claimantDetails, secretUid, planId, deleted, healthChecks } = packed;
    const header = { group, claimant, claimantDetails, secretUid, planId, deleted, healthChecks };
    return { ...header, history: packed.history, project: packed.project, members: byId(members) };
  } catch (cause) {
    const why = cause instanceof RangeError ? `unpacks to ${pastLimit}` : "is damaged";
    const message = `the inventory in ${source} ${why}; restore it, or delete it and apply the set again`;
    throw new KeelsonError("Refused", message, { cause });
  }
}
