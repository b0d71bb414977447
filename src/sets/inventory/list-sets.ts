// Lists the sets on a cluster, and how the last run of each ended, without reading a member.
import type { RunContext } from "../../apply/run.js";
import { invalidInput } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, isDnsLabel, subjectOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { MiB } from "../../objects/size.js";
import { currentOf, type RevisionOutcome } from "../history/history.js";
import { inventoryRefOf } from "../set-identity.js";
import {
  bytesAt,
  deletedAnnotation,
  holderOf,
  inventoryLabel,
  membersAnnotation,
  updatedAnnotation,
} from "./inventory-secret.js";
import { formatVersion, unpack, type Inventory, type Member } from "./inventory.js";
import { isLocked } from "./lock.js";
import { managingRefOf } from "./managed-by.js";
import { unreadyManagers } from "./manager-states.js";

/**
 * How a set's last run ended, or that it has not: it is `Running`, or was `Interrupted`. The last
 * three say why the inventory is of no use here.
 */
export type SetOutcome =
  RevisionOutcome | "Running" | "Interrupted" | "Damaged" | "NewerFormat" | "OtherOwner";

/** A set, as its inventory shows it. */
export interface SetSummary {
  /** The set's name. */
  name: string;
  /** The set's namespace. */
  namespace: string;
  /** How many objects its inventory lists. */
  members: number;
  /** The number of its current revision. Absent if it has no history. */
  revision?: number;
  /** That revision's chart and version, or where its objects were read. */
  source?: string;
  /** Not the members' health now, which `status` reads. Absent if nothing records it. */
  outcome?: SetOutcome;
  /** What is wrong, where the inventory tells. */
  cause?: string;
  /**
   * Its owner group, if that is not the caller's. Only the command line lists such a set in full.
   * @internal
   */
  ownerGroup?: string;
  /** The project that applied it. */
  project?: string;
  /** That project's environment. */
  environment?: string;
  /** When a run last wrote to it, as an ISO time. */
  updatedAt: string;
  /** Who holds its lock, or held it last and did not finish. */
  lockedBy?: string;
  /** The set was deleted, and its inventory lists only what was kept, such as data. */
  deleted?: true;
}

type Verdict = Pick<SetSummary, "outcome" | "cause">;

/** `manager` is the resource on this cluster that manages the set. */
type Listed = SetSummary & { manager?: ObjectRef };

/** One page of inventories is in memory at a time. */
const pageSize = 50;
/** More than a Secret's data and metadata take as JSON. */
const largestSecret = 4 * MiB;

export async function listSets(
  { client, owner, anyOwner }: RunContext,
  { namespace, signal }: { namespace?: string; signal?: AbortSignal },
): Promise<SetSummary[]> {
  if (namespace !== undefined && !isDnsLabel(namespace))
    throw invalidInput(`${JSON.stringify(namespace)} cannot be a namespace`);
  const path = `/api/v1${namespace === undefined ? "" : `/namespaces/${namespace}`}/secrets`;
  const sets: Listed[] = [];
  let next: string | undefined;
  do {
    const query = { labelSelector: inventoryLabel, limit: pageSize, continue: next };
    const largest = pageSize * largestSecret;
    const page: unknown = (await client.request(path, { query, largest, signal })).json();
    for (const secret of fieldAt<KubeObject[]>(page, "items") ?? [])
      if (!isCopy(secret)) sets.push(summaryOf(secret, owner.group, anyOwner));
    next = fieldAt<string>(page, "metadata", "continue");
  } while (next);
  const managers = sets.flatMap(({ manager }) => manager ?? []);
  const unready = await unreadyManagers(client, managers, signal);
  return sets.map(({ manager, ...set }) => ({
    ...set,
    ...(manager && unready.get(idOf(manager))),
  }));
}

/** A copy under another name keeps the label, but no run reads it. */
function isCopy({ metadata: { name, namespace = "", labels = {} } }: KubeObject): boolean {
  return name !== inventoryRefOf(labels[inventoryLabel] ?? "", namespace).name;
}

function summaryOf(secret: KubeObject, group: string, anyOwner = false): Listed {
  const { labels = {}, annotations = {}, namespace = "" } = secret.metadata;
  const lock = holderOf(secret);
  return {
    name: labels[inventoryLabel] ?? "",
    namespace,
    members: Number(annotations[membersAnnotation]) || 0,
    ...contentOf(secret, group, anyOwner),
    updatedAt: annotations[updatedAnnotation] ?? "",
    ...(annotations[deletedAnnotation] === "true" && { deleted: true }),
    ...(lock && { lockedBy: lock.holder }),
  };
}

/** Never throws, so that one inventory cannot hide the others. */
function contentOf(secret: KubeObject, group: string, anyOwner: boolean): Partial<Listed> {
  const damaged = (why: string): Verdict => ({
    outcome: "Damaged",
    cause: `its inventory ${why}; restore it, or delete the Secret ${secret.metadata.name} and apply the set again`,
  });
  const version = Number(bytesAt(secret, "version").toString());
  if (!(version >= 1)) return damaged("names no format");
  if (version > formatVersion) {
    const cause = `its inventory has format ${version}, from a newer Keelson than this one; upgrade Keelson`;
    return { outcome: "NewerFormat", cause };
  }
  try {
    const inventory = unpack(bytesAt(secret, "inventory"), secret.metadata.name);
    const isOthers = inventory.group !== group;
    if (isOthers && !anyOwner) {
      const cause = `it belongs to the owner group ${inventory.group}, not ${group}`;
      return { outcome: "OtherOwner", cause };
    }
    const [current, { project }] = [currentOf(inventory.history), inventory];
    const verdict = verdictOn(inventory, secret, version);
    const [manager, details] = [managingRefOf(inventory), inventory.claimantDetails];
    // A person takes the outcome for the set's state, so theirs includes its managing resource.
    const isAsked = anyOwner && !verdict.cause && manager.apiVersion && !details?.remote;
    return {
      ...(isAsked && { manager }),
      ...(project && { project: project.name, environment: project.environment }),
      ...(isOthers && { ownerGroup: String(inventory.group) }),
      members: inventory.members.size,
      ...(current && { revision: Number(current.revision), source: String(current.source) }),
      ...verdict,
    };
  } catch {
    return damaged("cannot be unpacked");
  }
}

function verdictOn(inventory: Inventory, secret: KubeObject, version: number): Verdict {
  const lock = holderOf(secret);
  if (isLocked({ inventory, secret, lock, version, restored: false }))
    return { outcome: "Running" };
  if (lock) {
    const cause = `a run on ${lock.holder} stopped without releasing the lock; run it again`;
    return { outcome: "Interrupted", cause };
  }
  const { history, claimant, claimantDetails, members } = inventory;
  if (history?.deleteHooks) return { outcome: "Failed", cause: "its deletion did not finish" };
  const current = currentOf(history);
  if (current && !current.outcome) {
    // A controller holds no lock while it waits for health.
    if (claimant && !claimantDetails?.state) return { outcome: "Running" };
    return { outcome: "Interrupted", cause: "no run has finished its revision; apply it again" };
  }
  // A revision that ended well keeps its outcome, so a later run's failure shows only in the members.
  for (const member of members.values()) {
    const failure = failureOf(member);
    if (failure) return { outcome: "Failed", cause: `${subjectOf(member.ref)} ${failure}` };
  }
  return current ? { outcome: current.outcome } : {};
}

function failureOf({ left, skip, held, digest, job, unawaited }: Member): string | undefined {
  if (left ?? skip) return undefined;
  if (held) return "is held, and was not changed";
  if (!digest) return "was left unwritten by the last run";
  return job === "Failed" && !unawaited ? "failed" : undefined;
}
