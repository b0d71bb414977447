import { isDeepStrictEqual } from "node:util";
import type { Run } from "../../apply/run.js";
import { conditionOf } from "../../health/conditions.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import type { ManagedBy, ReconcileHooks } from "../options.js";
import type { SetIdentity } from "../set-identity.js";
import { readInventory, type Stored } from "./inventory-secret.js";
import type { Inventory, ManagerDetails } from "./inventory.js";
import { knownMembers } from "./known-members.js";
import { awaitUnlocked, Lock } from "./lock.js";

/** What an inventory says of the resource that keeps its set. */
export type Claimed = Pick<Inventory, "claimant" | "claimantDetails">;

export type ManagedByRecord = Pick<ManagedBy, "name" | "details">;

/** `Unknown` is a claimant that cannot be read from here, and has not said that it stopped. */
type ClaimantState = "Active" | "Suspended" | "Gone" | "Unknown";

const manifestApiVersion = "keelson.dev/v1alpha1";

/**
 * The claimant to record. A second claimant is refused. So is a run without one that would write,
 * since the controller would undo it, unless the claimant is suspended or gone.
 */
export async function settleClaim(
  run: Run,
  set: SetIdentity,
  inventory: Inventory | undefined,
  { reconcile, adopt }: { reconcile?: ReconcileHooks; adopt?: boolean },
  purpose: "plan" | "write",
): Promise<Claimed> {
  const { claimant, claimantDetails } = inventory ?? {};
  const keptBy = `the set ${set.namespace}/${set.name} is kept by ${claimant}`;
  const claim = reconcile?.managedBy;
  if (claim) {
    const conflict = (message: string): KeelsonError =>
      new KeelsonError("Conflict", message, { object: set.inventory });
    if (claimant !== undefined && claimant !== claim.name && !(await claim.hasLapsed(claimant)))
      throw conflict(
        `${keptBy}; to take its place and keep the objects, suspend that one before you delete it, and set adopt here`,
      );
    if (isSuperseded(claim, inventory) && !adopt)
      throw conflict(
        `the set ${set.namespace}/${set.name} is now kept by a newer ${claimant}, as on a restored hub, so nothing was changed; to take it back, set adopt`,
      );
    return { claimant: claim.name, claimantDetails: claim.details };
  }
  if (claimant === undefined) return {};

  const undoes = `${keptBy}, which will undo what differs from its source`;
  if (purpose === "plan") {
    if (!claimantDetails?.state) run.emit({ type: "warning", message: undoes });
    return { claimant, claimantDetails };
  }
  const { state, live } = await readClaimant(run, claimant, claimantDetails);
  if (state === "Suspended") return { claimant, claimantDetails };
  if (state === "Gone" || (state === "Unknown" && adopt)) return {};
  const orElse = state === "Unknown" ? "\nIf it is gone for good, pass --adopt" : "";
  const advice = `Change its source, or ${howToSuspend(claimant, claimantDetails, live)}${orElse}`;
  throw new KeelsonError("Refused", `${undoes}, so nothing was changed. ${advice}`, {
    object: set.inventory,
  });
}

/** Whether the set was last applied by another resource with the claimant's name. */
export function isOfNamesake(claim: ManagedByRecord, recorded: Claimed | undefined): boolean {
  const uid = recorded?.claimantDetails?.resource?.uid;
  return recorded?.claimant === claim.name && !!uid && uid !== claim.details.resource?.uid;
}

/** A restored resource is newer than its original, which must not act again should its hub come back. */
function isSuperseded(claim: ManagedByRecord, recorded: Claimed | undefined): boolean {
  const [ours = "", theirs = ""] = [claim.details, recorded?.claimantDetails].map(
    (details) => details?.resource?.createdAt,
  );
  return isOfNamesake(claim, recorded) && ours < theirs;
}

/**
 * A resource that meets a set for the first time may only share its name, or may come from an old
 * backup. It carries on with the set, but does not begin by pruning it.
 */
export async function refusePruneByNewcomer(
  set: SetIdentity,
  stored: Stored | undefined,
  { reconcile, adopt }: { reconcile?: ReconcileHooks; adopt?: boolean },
  pruned: readonly ObjectRef[],
): Promise<void> {
  const claim = reconcile?.managedBy;
  if (!stored || stored.inventory.deleted || !claim || adopt) return;
  const { inventory, restored } = stored;
  const isRemade = isOfNamesake(claim, inventory);
  if (inventory.claimant !== undefined && !isRemade) return;
  const lacking = pruned.filter((ref) => {
    const member = inventory.members.get(idOf(ref));
    // An inventory that was restored with the resource is no newer than the resource's source.
    return !member?.left && !(member && restored && isRemade);
  });
  const fleetUid = inventory.claimantDetails?.resource?.fleetUid;
  if (lacking.length === 0 || (fleetUid && (await claim.isMadeBy(fleetUid)))) return;
  const [by, doubt] = isRemade
    ? [`by an earlier ${claim.name}`, "Is the source from an old backup?"]
    : ["by hand or by a pipeline", "Is it another set of the same name?"];
  const message = `the set ${set.namespace}/${set.name} was last applied ${by}, and this would prune ${someOf(lacking)}. ${doubt} Nothing was changed; add what is missing to the source, or set adopt`;
  throw new KeelsonError("Refused", message, { object: set.inventory });
}

/** Whether storing `after` would change nothing. */
export function isSameClaim(before: Claimed | undefined, after: Claimed | undefined): boolean {
  const stored = ({ claimant, claimantDetails }: Claimed = {}): unknown =>
    JSON.parse(JSON.stringify({ claimant, claimantDetails }));
  return isDeepStrictEqual(stored(before), stored(after));
}

/**
 * Stores a claimant's details, and writes no member. A set that it does not keep is left alone. It
 * takes the place of a namesake only once it has `planned` the set, and so has passed the checks.
 */
export async function recordManagedBy(
  run: Run,
  set: SetIdentity,
  claim: ManagedByRecord,
  planned = false,
): Promise<void> {
  const claimedIn = ({ claimantDetails: before }: Inventory): Claimed => ({
    claimant: claim.name,
    claimantDetails: planned ? claim.details : { ...claim.details, resource: before?.resource },
  });
  const isOutdated = (inventory: Inventory): boolean =>
    inventory.claimant === claim.name &&
    (planned || !isSuperseded(claim, inventory)) &&
    !isSameClaim(inventory, claimedIn(inventory));
  for (;;) {
    const found = await readInventory(run, set);
    if (!found || !isOutdated(found.inventory)) return;
    const stored = await awaitUnlocked(run, set, found);
    if (!stored || !isOutdated(stored.inventory)) return;
    // Once it is written, an inventory no longer shows that it was restored.
    const members = await knownMembers(run, set, { stored, seen: new Map() }, []);
    const inventory = { ...stored.inventory, ...claimedIn(stored.inventory), members };
    const lock = await Lock.acquire(run, set, stored, inventory);
    if (lock) return lock.release(inventory);
  }
}

/** A claimant on this cluster is read, so that its state counts even while no controller runs. */
async function readClaimant(
  run: Run,
  claimant: string,
  details: ManagerDetails | undefined,
): Promise<{ state: ClaimantState; live?: KubeObject }> {
  const { kind, namespace, name } = parseClaimant(claimant);
  const apiVersion = details?.apiVersion ?? (kind === "Manifest" ? manifestApiVersion : undefined);
  const recorded = { state: details?.state ?? "Unknown" } as const;
  if (!apiVersion || details?.remote) return recorded;
  try {
    const query = { name, namespace, signal: run.signal };
    const live = await run.client.find({ apiVersion, kind }, query);
    if (live) return { state: isSuspended(live) ? "Suspended" : "Active", live };
  } catch (error) {
    if (hasCode(error, "Forbidden")) return recorded;
    if (!hasCode(error, "UnknownKind")) throw error;
  }
  // An inventory without details does not say on which cluster its claimant lives.
  return details ? { state: "Gone" } : recorded;
}

/** What suspends another kind is known only to its operator, which says so in the status. */
function isSuspended(live: KubeObject): boolean {
  if (live.apiVersion === manifestApiVersion) return fieldAt(live, "spec", "suspend") === true;
  const ready = conditionOf(live, "Ready");
  return ready?.reason === "Suspended" && ready.observedGeneration === live.metadata.generation;
}

function howToSuspend(
  claimant: string,
  details: ManagerDetails | undefined,
  live: KubeObject | undefined,
): string {
  const { kind, namespace, name } = parseClaimant(claimant);
  const where = details?.remote ? " on its hub" : "";
  if (kind !== "Manifest") return `suspend that ${kind}${where} first`;
  const command = (resource: string, named: string): string =>
    `\n  kubectl patch ${resource} ${named} -n ${namespace} --type merge -p '{"spec":{"suspend":true}}'`;
  const fleet =
    live?.metadata.ownerReferences?.find((it) => it.kind === "Fleet")?.name ?? details?.fleet;
  return fleet
    ? `suspend its Fleet and then the Manifest${where}:${command("fleet", fleet)}${command("manifest", name)}`
    : `suspend it${where} first:${command("manifest", name)}`;
}

/** A claimant is `Kind namespace/name`, or `Kind name`. */
function parseClaimant(claimant: string): { kind: string; namespace?: string; name: string } {
  const [kind = "", key = ""] = claimant.split(" ");
  const [name = "", namespace] = key.split("/").reverse();
  return { kind, namespace, name };
}
