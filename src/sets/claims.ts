import { isDeepStrictEqual } from "node:util";
import { someOf } from "../apply/problems.js";
import type { Run } from "../apply/run.js";
import { conditionOf } from "../health/conditions.js";
import { hasCode, KeelsonError } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import { idOf, type ObjectRef } from "../objects/identity.js";
import type { KubeObject } from "../objects/kube-object.js";
import { readInventory } from "./inventory-secret.js";
import type { ClaimantDetails, Inventory } from "./inventory.js";
import { knownMembers } from "./inventory/known-members.js";
import { awaitUnlocked, Lock } from "./lock.js";
import type { Claim, Keeping } from "./options.js";
import type { SetIdentity } from "./set-identity.js";

/** What an inventory says of the resource that keeps its set. */
export type Claimed = Pick<Inventory, "claimant" | "claimantDetails">;

export type ClaimRecord = Pick<Claim, "name" | "details">;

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
  { keeping, adopt }: { keeping?: Keeping; adopt?: boolean },
  purpose: "plan" | "write",
): Promise<Claimed> {
  const { claimant, claimantDetails } = inventory ?? {};
  const keptBy = `the set ${set.namespace}/${set.name} is kept by ${claimant}`;
  const claim = keeping?.claim;
  if (claim) {
    if (claimant === undefined || claimant === claim.name || (await claim.hasLapsed(claimant)))
      return { claimant: claim.name, claimantDetails: claim.details };
    throw new KeelsonError("Conflict", keptBy, { object: set.inventory });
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

/**
 * A resource that meets a set for the first time may only share its name, and one on a new hub may
 * come from an old backup. Either carries on with the set, but does not begin by pruning it.
 */
export function refusePruneByNewcomer(
  set: SetIdentity,
  inventory: Inventory | undefined,
  { keeping, adopt }: { keeping?: Keeping; adopt?: boolean },
  pruned: readonly ObjectRef[],
): void {
  if (!inventory || inventory.deleted || !keeping?.claim || adopt) return;
  const lacking = pruned.filter((ref) => !inventory.members.get(idOf(ref))?.left);
  const [before, now] = [inventory.claimantDetails?.hubUid, keeping.claim.details.hubUid];
  const isMoved = !!before && !!now && before !== now;
  if (lacking.length === 0 || (inventory.claimant !== undefined && !isMoved)) return;
  const [by, doubt] = isMoved
    ? ["from another hub", "Is the source from an old backup?"]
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

/** Stores a claimant's details, and writes no member. A set that it does not keep is left alone. */
export async function recordClaim(run: Run, set: SetIdentity, claim: ClaimRecord): Promise<void> {
  const claimed = { claimant: claim.name, claimantDetails: claim.details };
  const isOutdated = (inventory: Inventory): boolean =>
    inventory.claimant === claim.name && !isSameClaim(inventory, claimed);
  for (;;) {
    const found = await readInventory(run, set);
    if (!found || !isOutdated(found.inventory)) return;
    const stored = await awaitUnlocked(run, set, found);
    if (!stored || !isOutdated(stored.inventory)) return;
    // Once it is written, an inventory no longer shows that it was restored.
    const members = await knownMembers(run, set, { stored, seen: new Map() }, []);
    const inventory = { ...stored.inventory, ...claimed, members };
    const lock = await Lock.acquire(run, set, stored, inventory);
    if (lock) return lock.release(inventory);
  }
}

/** A claimant on this cluster is read, so that its state counts even while no controller runs. */
async function readClaimant(
  run: Run,
  claimant: string,
  details: ClaimantDetails | undefined,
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
  details: ClaimantDetails | undefined,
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
