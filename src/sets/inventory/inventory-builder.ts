import { isDeepStrictEqual } from "node:util";
import { asksNotToBeAwaited } from "../../apply/input/annotations.js";
import { appliedFieldsOf } from "../../apply/managed-fields/applied-fields.js";
import { hasLabels } from "../../apply/owner.js";
import { sends, type ApplyStep } from "../../apply/plan/apply-step.js";
import { expires } from "../../apply/wait/expiring-jobs.js";
import { isHeld, type ChangeEntry } from "../../objects/change-set.js";
import { idOf } from "../../objects/identity.js";
import { isNamespace } from "../../objects/kinds.js";
import { volumesOf } from "../prune/volume-claims.js";
import type { SetIdentity } from "../set-identity.js";
import { notesOf, type Member } from "./inventory.js";
import { hasOnlyOurManager, hasOurManager } from "./recovery.js";

/** Turns steps into the inventory's entries. `before` is what the inventory held when the run began. */
export class InventoryBuilder {
  readonly #before: ReadonlyMap<string, Member>;
  readonly #set: SetIdentity;
  readonly #manager: string;
  /** The UIDs of the Namespaces that earlier runs made. */
  readonly #madeByUs: ReadonlySet<string | undefined>;

  readonly #volumes = new Map<string, Member["volumes"]>();

  constructor(
    before: ReadonlyMap<string, Member>,
    set: SetIdentity,
    manager: string,
    steps: readonly ApplyStep[],
  ) {
    this.#before = before;
    this.#set = set;
    this.#manager = manager;
    for (const { desired } of steps) this.#volumes.set(desired.id, volumesOf(desired.object));
    const ours = steps.filter((step) => this.#isOurNamespace(step));
    this.#madeByUs = new Set(ours.map(({ live }) => live?.metadata.uid));
  }

  /**
   * The entry to store before the step is taken. It vouches for nothing that the step may change,
   * so that the next run looks for itself if this one is killed.
   */
  intended(step: ApplyStep): Member | undefined {
    const member = this.settled(step);
    if (!member || !(sends(step) || step.needsReplan)) return member;
    member.digest = member.resourceVersion = member.generation = undefined;
    member.fields = this.#before.get(member.id)?.fields;
    if (step.action !== "configured" && step.action !== "unchanged") member.uid = undefined;
    return member;
  }

  /** The entry for a step that is done. */
  settled({ desired, action, live, conflicts, reason, outcome }: ApplyStep): Member | undefined {
    const old = this.#before.get(desired.id);
    if (action === "skipped") {
      const skip = desired.apply === "skip" || undefined;
      const held = isHeld({ reason }) || undefined;
      return old && { ...old, keep: desired.keep || old.keep, skip, held, left: undefined };
    }

    const isNew = action === "created" || action === "recreated";
    const state = live?.metadata ?? old;
    const earlier = !isNew && old?.uid === state?.uid ? old?.job : undefined;
    const job = outcome?.status === "Current" ? "Complete" : earlier;
    const isWritten = action !== "unchanged";
    const isTakenOver = action === "adopted" || !!conflicts?.length || old?.adopted;
    return {
      id: desired.id,
      ref: desired.ref,
      dependsOn: desired.dependsOn,
      defines: desired.defines,
      uid: state?.uid,
      digest: desired.digest,
      resourceVersion: state?.resourceVersion,
      generation: state?.generation,
      keep: desired.keep || undefined,
      unawaited: asksNotToBeAwaited(desired.object) || undefined,
      created: (isNew ? isNamespace(desired.ref) : this.#madeByUs.has(state?.uid)) || undefined,
      adopted: (isNamespace(desired.ref) && !isNew && isTakenOver) || undefined,
      volumes: this.#volumes.get(desired.id),
      keyTo: old?.keyTo,
      fields: isWritten && live ? appliedFieldsOf(live, this.#manager) : old?.fields,
      job: expires(desired.object) ? (job ?? "Unfinished") : undefined,
    };
  }

  /** Whether the inventory would mislead a later run. An old version or digest only slows one down. */
  outdates(now: Member): boolean {
    const old = this.#before.get(now.id);
    if (!old || old.uid !== now.uid || !old.digest !== !now.digest) return true;
    if (old.left && !now.left) return true;
    const [was, is] = [notesOf(old), notesOf(now)];
    const keys = Object.keys(is) as (keyof typeof is)[];
    return keys.some((key) => was[key] !== is[key] && !isDeepStrictEqual(was[key], is[key]));
  }

  /** A Namespace that the set found in place is applied to, but never deleted. */
  #isOurNamespace({ desired: { id, ref }, live }: ApplyStep): boolean {
    if (!isNamespace(ref) || !live) return false;
    const old = this.#before.get(id);
    // Made just before the inventory, or left behind when the set was deleted.
    if (!old) return hasLabels(live, this.#set.labels) && hasOnlyOurManager(live, this.#manager);
    if (!old.created) return false;
    if (old.uid === live.metadata.uid) return true;
    return hasLabels(live, this.#set.labels) && (!old.uid || hasOurManager(live, this.#manager));
  }
}

/** Whether a prune that found `stored` would treat the object of `intended` rightly. */
export function covers(stored: Member | undefined, intended: Member | undefined): boolean {
  if (!stored || stored.created !== intended?.created) return false;
  return stored.uid === undefined || stored.uid === intended?.uid;
}

/** Notes what a wait saw that the cluster will not show for good. Returns whether any of it is new. */
export function noteOutcomes(
  members: Map<string, Member>,
  entries: readonly ChangeEntry[],
): boolean {
  const noted = [...members.values()].filter(({ job, mustWork }) => job ?? mustWork);
  const byId = new Map(noted.length > 0 ? entries.map((entry) => [idOf(entry), entry]) : []);
  let isNew = false;
  for (const member of noted) {
    const { status, existsOnly } = byId.get(member.id) ?? {};
    const works = status === "Current" && !existsOnly && !member.unawaited;
    const job = member.job && (works ? "Complete" : status === "Failed" ? "Failed" : member.job);
    const mustWork = works ? undefined : member.mustWork;
    if (job === member.job && mustWork === member.mustWork) continue;
    members.set(member.id, { ...member, job, mustWork });
    isNew = true;
  }
  return isNew;
}
