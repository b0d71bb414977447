// Reads and builds the Secrets that store inventories.
import type { ObjectProblem } from "../../apply/failures.js";
import { applySetIdLabel } from "../../apply/owner.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupKindOf, refOf, subjectOf } from "../../objects/identity.js";
import { holdsSecretValues, secretKind } from "../../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import { hasOurManager } from "../plan/ownership.js";
import type { SetIdentity } from "../set-identity.js";
import { formatVersion, pack, refsOf, unpack, type Inventory } from "./inventory.js";
import { OtherOwnerError } from "./other-owner.js";

export interface Stored {
  inventory: Inventory;
  secret: KubeObject;
  lock: LockRecord | undefined;
  /** The format that it is stored in. `inventory` is always in the current one. */
  version: number;
  /** The Secret comes from a backup, so the members' UIDs and versions have been dropped. */
  restored: boolean;
}

export type InventoryVersion = Pick<ObjectHead["metadata"], "uid" | "resourceVersion">;

export const projectLabel = "keelson.dev/project";
export const environmentLabel = "keelson.dev/environment";
export const inventoryLabel = "keelson.dev/inventory";
export const membersAnnotation = "keelson.dev/members";
export const updatedAnnotation = "keelson.dev/updated";
export const deletedAnnotation = "keelson.dev/deleted";
const inventoryType = "keelson.dev/inventory";

/** A Secret holds 1 MiB of data and 256 KiB of annotations. */
const room = { data: 1_040_000, annotations: 250_000 };
/** The most bytes that a member's UID, digest and versions add once it is written. */
const bytesPerWrite = 48;

export async function readInventory(run: Run, set: SetIdentity): Promise<Stored | undefined> {
  const secret = await run.client.find(set.inventory, { ...set.inventory, signal: run.signal });
  if (!secret) return undefined;
  const source = subjectOf(set.inventory);
  const refuse = (why: string): KeelsonError =>
    new KeelsonError("Refused", `${source} ${why}`, { object: set.inventory });

  const version = Number(bytesAt(secret, "version").toString());
  const advice =
    secret.type === inventoryType
      ? "restore it, or delete it and apply the set again"
      : "give the set another name";
  if (!(version >= 1)) throw refuse(`exists but is no inventory; ${advice}`);
  if (version > formatVersion) {
    throw refuse(`has format ${version}, from a newer Keelson than this one; upgrade Keelson`);
  }
  const inventory = unpack(bytesAt(secret, "inventory"), source);
  if (inventory.group !== run.owner.group) throw new OtherOwnerError(secret, inventory, run.owner);
  // Format 1 has no UID, nor has the write that creates the Secret. A copy lacks our field manager.
  const restored = inventory.secretUid
    ? inventory.secretUid !== secret.metadata.uid
    : !hasOurManager(secret, run.owner);
  for (const member of inventory.members.values()) {
    if (restored) member.uid = member.resourceVersion = member.generation = undefined;
    // Format 1's digests cover the values of Secrets.
    if (version === 1 && holdsSecretValues(member.ref)) member.digest = undefined;
    // In format 1 a controller recorded only the Jobs that it saw fail.
    if (version === 1 && inventory.claimant && member.job === "Unfinished") member.job = "Complete";
  }
  return { inventory, secret, lock: holderOf(secret), version, restored };
}

/** The inventory of another set, whatever its owner. Undefined if the Secret is no inventory. */
export function inventoryIn(secret: KubeObject): Inventory | undefined {
  if (secret.type !== inventoryType) return undefined;
  return unpack(bytesAt(secret, "inventory"), subjectOf(refOf(secret)));
}

export function bytesAt(secret: KubeObject | undefined, key: string): Buffer {
  return Buffer.from(fieldAt<string>(secret, "data", key) ?? "", "base64");
}

/** The Secret is the parent of an ApplySet, so that other tools can find the set. */
export function secretFor(set: SetIdentity, inventory: Inventory): KubeObject {
  const refs = refsOf(inventory.members.values());
  const joined = (items: string[]): string => [...new Set(items)].sort().join(",");
  const namespaces = refs.flatMap((it) => it.namespace ?? []).filter((it) => it !== set.namespace);
  return {
    ...secretKind,
    metadata: {
      name: set.inventory.name,
      namespace: set.namespace,
      labels: {
        [inventoryLabel]: set.name,
        [applySetIdLabel]: set.applySetId,
        ...(inventory.project && {
          [projectLabel]: inventory.project.name,
          [environmentLabel]: inventory.project.environment,
        }),
      },
      annotations: {
        "applyset.kubernetes.io/tooling": `keelson/v${formatVersion}`,
        "applyset.kubernetes.io/contains-group-kinds": joined(refs.map(groupKindOf)),
        "applyset.kubernetes.io/additional-namespaces": joined(namespaces),
        [membersAnnotation]: String(refs.length),
        [updatedAnnotation]: new Date().toISOString(),
        [deletedAnnotation]: String(inventory.deleted ?? false),
      },
    },
    type: inventoryType,
    data: {
      version: Buffer.from(String(formatVersion)).toString("base64"),
      inventory: pack(inventory, roomFor(inventory)).toString("base64"),
    },
  };
}

/** Changes with each write of a run, and with nothing that others do to the Secret. */
export function lastWriteOf({ metadata }: KubeObject): string {
  return `${metadata.uid} ${metadata.annotations?.[updatedAnnotation]}`;
}

/** The inventory must still fit once every member has been written. */
export function refusalOfSize(set: SetIdentity, inventory: Inventory): ObjectProblem | undefined {
  if (isSmall(inventory)) return undefined;
  const secret = secretFor(set, inventory);
  const packed = bytesAt(secret, "inventory").length;
  const annotations = Object.values(secret.metadata.annotations ?? {}).join("").length;
  if (packed <= roomFor(inventory) && annotations <= room.annotations) return undefined;
  return {
    message: `an inventory of ${inventory.members.size} objects, old and new together, would not fit in a Secret; split the set. Nothing was changed`,
  };
}

function roomFor({ members }: Inventory): number {
  return room.data - [...members.values()].filter(({ digest }) => !digest).length * bytesPerWrite;
}

/** Whether the inventory fits uncompressed, at six bytes a character and 200 more a member. */
function isSmall({ members, healthChecks, history }: Inventory): boolean {
  let characters = JSON.stringify([healthChecks, history]).length;
  for (const { id, dependsOn, volumes, keyTo, neededBy, dependents } of members.values()) {
    characters += id.length + dependsOn.join().length;
    if (volumes ?? keyTo ?? neededBy ?? dependents)
      characters += JSON.stringify([volumes, keyTo, neededBy, dependents]).length;
  }
  return members.size <= 2000 && characters <= 100_000;
}

/** The lock, in the Secret's annotations. `id` is unique to a run, and `holder` is for people. */
interface LockRecord {
  id: string;
  holder: string;
  renewed: string;
}

const lockKeys = {
  id: "keelson.dev/lock-id",
  holder: "keelson.dev/lock-holder",
  renewed: "keelson.dev/lock-renewed",
};

export function holderOf({ metadata: { annotations = {} } }: ObjectHead): LockRecord | undefined {
  const id = annotations[lockKeys.id];
  if (!id) return undefined;
  return {
    id,
    holder: annotations[lockKeys.holder] ?? id,
    renewed: annotations[lockKeys.renewed] ?? "",
  };
}

/** For a merge patch; without a record, the annotations are removed. */
export function lockAnnotations(record?: LockRecord): Record<string, string | null> {
  return {
    [lockKeys.id]: record?.id ?? null,
    [lockKeys.holder]: record?.holder ?? null,
    [lockKeys.renewed]: record?.renewed ?? null,
  };
}
