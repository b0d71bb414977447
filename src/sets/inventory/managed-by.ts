// Records which resource, such as a Manifest, manages a set, and refuses writes from any other.
import { isDeepStrictEqual } from "node:util";
import type { ObjectProblem } from "../../apply/failures.js";
import { getLive } from "../../apply/live/live-state.js";
import type { Run } from "../../apply/run.js";
import { isSuspended } from "../../apply/wait/source-health.js";
import { conditionOf } from "../../health/conditions.js";
import { describeAdvice } from "../../objects/advice.js";
import { hasCode, KeelsonError, type ErrorCode } from "../../objects/errors.js";
import { groupOf, idOf, type ObjectRef } from "../../objects/identity.js";
import { isManifest, keelsonApiVersion, isCustom } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import { shellWord } from "../../objects/shell-word.js";
import type { ApplyOptions } from "../options.js";
import type { ManagedBy } from "../reconcile-hooks.js";
import type { SetIdentity } from "../set-identity.js";
import { readInventory, type Stored } from "./inventory-secret.js";
import type { Inventory, ManagedByDetails } from "./inventory.js";
import { awaitUnlocked, Lock } from "./lock.js";
import { knownMembers } from "./recovery.js";

type Recorded = Pick<Inventory, "claimant" | "claimantDetails">;
type Options = Pick<ApplyOptions, "reconcile" | "adopt">;
export type ManagedByRecord = Pick<ManagedBy, "name" | "details">;

/** `Unknown` means that the resource cannot be read from here, and has not recorded that it stopped. */
type ResourceState = "Active" | "Suspended" | "Gone" | "Unknown";

/**
 * The managing resource to record. A second one is refused. So is a write from outside the
 * controller, which would undo it, unless the recorded resource is suspended or gone.
 */
export async function managedByToRecord(
  run: Run,
  set: SetIdentity,
  inventory: Inventory | undefined,
  { reconcile, adopt }: Options,
  isPreview = false,
): Promise<Recorded> {
  const { claimant: recorded, claimantDetails: details } = inventory ?? {};
  const subject = `the set ${set.namespace}/${set.name}`;
  const refuse = (code: ErrorCode, why: string): never => {
    throw new KeelsonError(code, `${subject} ${why}`, { object: set.inventory });
  };
  const ours = reconcile?.managedBy;
  if (ours) {
    if (
      inventory?.claimant &&
      !isManagedBy(inventory, ours) &&
      !(await ours.hasLapsed(inventory))
    ) {
      const why = `is managed by ${recorded}; to take its place and keep the objects, suspend that one before you delete it, and set adopt here`;
      refuse("Conflict", why);
    }
    if (isSuperseded(ours, inventory) && !adopt) {
      const why = `is now managed by a newer ${recorded}, as on a restored hub, so nothing was changed; to take it back, set adopt`;
      refuse("Conflict", why);
    }
    return { claimant: ours.name, claimantDetails: ours.details };
  }
  if (recorded === undefined) return {};

  const unchanged = { claimant: recorded, claimantDetails: details };
  const undoes = `is managed by ${recorded}, which will undo what differs from its source`;
  if (isPreview) {
    if (!details?.state) run.emit({ type: "warning", message: `${subject} ${undoes}` });
    return unchanged;
  }
  const ref = await locateManager(run, managingRefOf(unchanged));
  const { state, live } = await readState(run, ref, details);
  if (state === "Suspended") return unchanged;
  if (state === "Gone" || (state === "Unknown" && adopt)) return {};
  const ifGone = { option: "adopt", condition: "If it is gone for good" } as const;
  const orElse = state === "Unknown" ? `\n${describeAdvice(ifGone, run.optionSyntax)}` : "";
  const advice = isManifest(ref)
    ? `Change its source, or ${howToSuspend(ref, details, live)}`
    : howToFree(ref, details, live);
  return refuse("Refused", `${undoes}, so nothing was changed. ${advice}${orElse}`);
}

/** Kinds of two API groups may have one name. */
export function isManagedBy(recorded: Recorded | undefined, ours: ManagedByRecord): boolean {
  const { apiVersion } = recorded?.claimantDetails ?? ours.details;
  return (
    recorded?.claimant === ours.name && groupOf(apiVersion) === groupOf(ours.details.apiVersion)
  );
}

export function wasAppliedByOtherUid(ours: ManagedByRecord, recorded?: Recorded): boolean {
  const uid = recorded?.claimantDetails?.resource?.uid;
  return isManagedBy(recorded, ours) && !!uid && uid !== ours.details.resource?.uid;
}

/** A restored resource is newer than its original, which must not act again if its hub comes back. */
function isSuperseded(ours: ManagedByRecord, recorded?: Recorded): boolean {
  const createdAt = (details?: ManagedByDetails): string => details?.resource?.createdAt ?? "";
  const isOlder = createdAt(ours.details) < createdAt(recorded?.claimantDetails);
  return isOlder && wasAppliedByOtherUid(ours, recorded);
}

/** A resource that is new to a set may only share its name, or be from an old backup, so it may not prune. */
export async function refusalOfFirstPrune(
  set: SetIdentity,
  stored: Stored | undefined,
  { reconcile, adopt }: Options,
  pruned: readonly ObjectRef[],
): Promise<ObjectProblem | undefined> {
  const ours = reconcile?.managedBy;
  if (!stored || stored.inventory.deleted || !ours || adopt) return;
  const { inventory, restored } = stored;
  const isRecreated = wasAppliedByOtherUid(ours, inventory);
  if (inventory.claimant !== undefined && !isRecreated) return;
  const lacking = pruned.filter((ref) => {
    const member = inventory.members.get(idOf(ref));
    // An inventory that was restored with the resource is no newer than the resource's source.
    return !member?.left && !(member && restored && isRecreated);
  });
  const fleetUid = inventory.claimantDetails?.resource?.fleetUid;
  if (lacking.length === 0 || (fleetUid && (await ours.isMadeBy(fleetUid)))) return;
  const [by, doubt] = isRecreated
    ? [`by an earlier ${ours.name}`, "Is the source from an old backup?"]
    : ["by hand or by a pipeline", "Is it another set of the same name?"];
  const message = `the set ${set.namespace}/${set.name} was last applied ${by}, and this would prune ${someOf(lacking)}. ${doubt} Nothing was changed; add what is missing to the source`;
  return { ref: set.inventory, message, advice: { option: "adopt" } };
}

export function isSameManagedBy(before?: Recorded, after?: Recorded): boolean {
  const stored = ({ claimant, claimantDetails }: Recorded = {}): unknown =>
    JSON.parse(JSON.stringify({ claimant, claimantDetails }));
  return isDeepStrictEqual(stored(before), stored(after));
}

/**
 * Updates the details in the inventory of a set that the resource manages. The recorded UID is
 * replaced only once the resource has `planned` the set, and so has passed the checks.
 */
export async function recordManagedBy(
  run: Run,
  set: SetIdentity,
  ours: ManagedByRecord,
  planned = false,
): Promise<void> {
  const updated = ({ claimantDetails: before }: Inventory): Recorded => ({
    claimant: ours.name,
    claimantDetails: planned ? ours.details : { ...ours.details, resource: before?.resource },
  });
  const isOutdated = (inventory: Inventory): boolean =>
    isManagedBy(inventory, ours) &&
    (planned || !isSuperseded(ours, inventory)) &&
    !isSameManagedBy(inventory, updated(inventory));
  for (;;) {
    const found = await readInventory(run, set);
    if (!found || !isOutdated(found.inventory)) return;
    const stored = await awaitUnlocked(run, set, found);
    if (!stored || !isOutdated(stored.inventory)) return;
    // Once it is written, an inventory no longer shows that it was restored.
    const members = await knownMembers(run, set, stored);
    const inventory = { ...stored.inventory, ...updated(stored.inventory), members };
    const lock = new Lock(run, set, stored.secret.metadata, () => inventory);
    if (await lock.saveOnce()) return;
  }
}

/** `apiVersion` is empty if it is unknown. */
export function managingRefOf({ claimant = "", claimantDetails }: Recorded): ObjectRef {
  const [kind = "", key = ""] = claimant.split(" ");
  const [name = "", namespace] = key.split("/").reverse();
  const apiVersion = claimantDetails?.apiVersion ?? (kind === "Manifest" ? keelsonApiVersion : "");
  return { apiVersion, kind, namespace, name };
}

/** An inventory without details has only the kind's name, which is enough if one group serves it. */
export async function locateManager(run: Run, ref: ObjectRef): Promise<ObjectRef> {
  if (ref.apiVersion || !ref.kind) return ref;
  const { resources } = await run.client.discovery.all({ signal: run.signal });
  const [only, other] = resources.filter((it) => it.kind === ref.kind && isCustom(it));
  return only && !other ? { ...ref, apiVersion: only.apiVersion } : ref;
}

/** A resource on this cluster is read, so that its state counts even while no controller runs. */
async function readState(
  run: Run,
  ref: ObjectRef,
  details: ManagedByDetails | undefined,
): Promise<{ state: ResourceState; live?: KubeObject }> {
  const recorded = { state: details?.state ?? "Unknown" } as const;
  if (!ref.apiVersion || details?.remote) return recorded;
  try {
    const live = await getLive(run, ref);
    if (live) return { state: isKnownSuspended(live) ? "Suspended" : "Active", live };
  } catch (error) {
    if (hasCode(error, "Forbidden")) return recorded;
    throw error;
  }
  // An inventory without details does not say on which cluster the resource is.
  return details ? { state: "Gone" } : recorded;
}

/** For another kind than Manifest, only the status shows a suspension. */
export function isKnownSuspended(live: KubeObject): boolean {
  if (live.apiVersion === keelsonApiVersion) return isSuspended(live);
  const ready = conditionOf(live, "Ready");
  return ready?.reason === "Suspended" && ready.observedGeneration === live.metadata.generation;
}

/** An operator's kind need not have a way to suspend it. */
function howToFree(ref: ObjectRef, details?: ManagedByDetails, live?: KubeObject): string {
  const { apiVersion, kind, namespace, name } = ref;
  if (live?.metadata.deletionTimestamp)
    return `That ${kind} is being deleted; if its operator no longer runs, remove its finalizer`;
  const resource = [kind.toLowerCase(), groupOf(apiVersion)].filter(Boolean).join(".");
  const words = [resource, name, ...(namespace ? ["-n", namespace] : [])].map(shellWord);
  return `Change that ${kind}${details?.remote ? " on its hub" : ""}, or suspend it if its operator offers that. If you delete it, its operator deletes or orphans the set:\n  kubectl delete ${words.join(" ")}`;
}

function howToSuspend(
  { namespace, name }: ObjectRef,
  details?: ManagedByDetails,
  live?: KubeObject,
): string {
  const where = details?.remote ? " on its hub" : "";
  const command = (resource: string, named: string): string =>
    `\n  kubectl patch ${resource} ${named} -n ${namespace} --type merge -p '{"spec":{"suspend":true}}'`;
  const fleet =
    live?.metadata.ownerReferences?.find((it) => it.kind === "Fleet")?.name ?? details?.fleet;
  return fleet
    ? `suspend its Fleet and then the Manifest${where}:${command("fleet", fleet)}${command("manifest", name)}`
    : `suspend it${where} first:${command("manifest", name)}`;
}
