import { isDeepStrictEqual } from "node:util";
import { asksNotToBeAwaited } from "../../apply/input/annotations.js";
import { appliedFieldsOf } from "../../apply/managed-fields/applied-fields.js";
import { bears } from "../../apply/owner.js";
import { sends, type Step } from "../../apply/plan/apply-step.js";
import { expires } from "../../apply/wait/expiring-jobs.js";
import { isHeld, type ChangeEntry } from "../../objects/change-set.js";
import { idOf } from "../../objects/identity.js";
import { isNamespace } from "../../objects/kinds.js";
import { volumesOf } from "../prune/volume-claims.js";
import type { SetIdentity } from "../set-identity.js";
import { notesOf, type Member } from "./inventory.js";
import { hasOnlyOurManager, hasOurManager } from "./recovery.js";

/** Turns steps into the inventory's entries. `before` is what the inventory held when the run began. */
export class Bookkeeper {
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
    steps: readonly Step[],
  ) {
    this.#before = before;
    this.#set = set;
    this.#manager = manager;
    for (const { declared } of steps) this.#volumes.set(declared.id, volumesOf(declared.object));
    const ours = steps.filter((step) => this.#isOurNamespace(step));
    this.#madeByUs = new Set(ours.map(({ live }) => live?.metadata.uid));
  }

  /**
   * The entry to store before the step is taken. It vouches for nothing that the step may change,
   * so that the next run looks for itself if this one is killed.
   */
  intended(step: Step): Member | undefined {
    const member = this.settled(step);
    if (!member || !(sends(step) || step.provisional)) return member;
    member.digest = member.resourceVersion = member.generation = undefined;
    member.fields = this.#before.get(member.id)?.fields;
    if (step.action !== "configured" && step.action !== "unchanged") member.uid = undefined;
    return member;
  }

  /** The entry for a step that is done. */
  settled({ declared, action, live, taken, reason, outcome }: Step): Member | undefined {
    const old = this.#before.get(declared.id);
    if (action === "skipped") {
      const skip = declared.apply === "skip" || undefined;
      const held = isHeld({ reason }) || undefined;
      return old && { ...old, keep: declared.keep || old.keep, skip, held, left: undefined };
    }

    const isNew = action === "created" || action === "recreated";
    const state = live?.metadata ?? old;
    const earlier = !isNew && old?.uid === state?.uid ? old?.job : undefined;
    const job = outcome?.status === "Current" ? "Complete" : earlier;
    const isWritten = action !== "unchanged";
    const isTakenOver = action === "adopted" || !!taken?.length || old?.adopted;
    return {
      id: declared.id,
      ref: declared.ref,
      dependsOn: declared.dependsOn,
      defines: declared.defines,
      uid: state?.uid,
      digest: declared.digest,
      resourceVersion: state?.resourceVersion,
      generation: state?.generation,
      keep: declared.keep || undefined,
      unawaited: asksNotToBeAwaited(declared.object) || undefined,
      created: (isNew ? isNamespace(declared.ref) : this.#madeByUs.has(state?.uid)) || undefined,
      adopted: (isNamespace(declared.ref) && !isNew && isTakenOver) || undefined,
      volumes: this.#volumes.get(declared.id),
      keyTo: old?.keyTo,
      fields: isWritten && live ? appliedFieldsOf(live, this.#manager) : old?.fields,
      job: expires(declared.object) ? (job ?? "Unfinished") : undefined,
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
  #isOurNamespace({ declared: { id, ref }, live }: Step): boolean {
    if (!isNamespace(ref) || !live) return false;
    const old = this.#before.get(id);
    // Made just before the inventory, or left behind when the set was deleted.
    if (!old) return bears(live, this.#set.labels) && hasOnlyOurManager(live, this.#manager);
    if (!old.created) return false;
    if (old.uid === live.metadata.uid) return true;
    return bears(live, this.#set.labels) && (!old.uid || hasOurManager(live, this.#manager));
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
