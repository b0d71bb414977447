// Builds the inventory to store, from the steps of a plan and their results.
import { isDeepStrictEqual } from "node:util";
import { replicasPath } from "../../apply/managed-fields/left-to-others.js";
import { appliedFieldsOf } from "../../apply/managed-fields/overwritten-fields.js";
import { hasLabels } from "../../apply/owner.js";
import { sends, type ApplyStep } from "../../apply/plan/apply-step.js";
import { willExpire } from "../../apply/wait/expiring-jobs.js";
import { isHeld, type ChangeEntry } from "../../objects/change-set.js";
import { idOf, refOf } from "../../objects/identity.js";
import { isNamespace } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { hasOnlyOurManager, hasOurManager } from "../plan/ownership.js";
import type { SetPlan } from "../plan/set-plan.js";
import { onlyStatusChanged } from "../plan/unchanged.js";
import { volumesOf } from "../prune/volume-claims.js";
import {
  byId,
  type Inventory,
  type Member,
  type Members,
  type MemberStep,
  type PlainInventory,
} from "./inventory.js";

type Basis = Pick<SetPlan, "set" | "owner" | "previous" | "steps" | "mustWork" | "policy">;

export class InventoryBuilder {
  readonly #plan: Basis;
  readonly #start: PlainInventory;
  readonly #members: Map<string, Member>;
  readonly #previous: Members;
  readonly #mustWork: ReadonlySet<string>;
  /** The UIDs of the Namespaces that earlier runs created. */
  readonly #createdByUs: ReadonlySet<string | undefined>;

  constructor(plan: Basis, start: PlainInventory) {
    this.#plan = plan;
    this.#start = start;
    this.#members = byId(start.members);
    this.#previous = byId(plan.previous);
    this.#mustWork = new Set(plan.mustWork);
    const ours = plan.steps.filter((step) => this.#isOurNamespace(step));
    this.#createdByUs = new Set(ours.map(({ live }) => live?.metadata.uid));
  }

  build(): Inventory {
    return { ...this.#start, members: new Map(this.#members) };
  }

  recordIntent(step: ApplyStep): void {
    // Its ID is not known yet. It is recorded before its write.
    if (!step.desired.isScopeAssumed) this.#record(this.#intended(step));
  }

  /**
   * Records a step again if its entry would mislead a prune, as after a conflict. If this returns
   * true, the inventory must be stored before the write.
   */
  amendIntent(step: ApplyStep): boolean {
    const [old, intended] = [this.#members.get(step.desired.id), this.#intended(step)];
    const isSame = old?.uid === undefined || old.uid === intended?.uid;
    if (old && isSame && old.created === intended?.created) return false;
    this.#record(intended);
    return true;
  }

  recordApplied(step: ApplyStep): void {
    this.#record(this.#applied(step));
  }

  /** Being Established gives a CRD a new resourceVersion, which would cost later runs a dry run. */
  recordVersion(live: KubeObject): void {
    const id = idOf(refOf(live));
    const member = this.#members.get(id);
    const step = this.#plan.steps.find(({ desired }) => desired.id === id);
    if (step && member && onlyStatusChanged(step.desired, member, live))
      this.#record({ ...member, resourceVersion: live.metadata.resourceVersion });
  }

  /**
   * Records Job outcomes and `mustWork`, which the cluster will not show later. Returns whether any
   * is new.
   */
  recordHealth(entries: readonly ChangeEntry[]): boolean {
    const tracked = [...this.#members.values()].filter(({ job, mustWork }) => job ?? mustWork);
    const health = new Map(tracked.length > 0 ? entries.map((entry) => [idOf(entry), entry]) : []);
    let isNew = false;
    for (const member of tracked) {
      const { status, existsOnly } = health.get(member.id) ?? {};
      const works = status === "Current" && !existsOnly && !member.unawaited;
      const job = member.job && (works ? "Complete" : status === "Failed" ? "Failed" : member.job);
      const mustWork = works ? undefined : member.mustWork;
      if (job === member.job && mustWork === member.mustWork) continue;
      this.#members.set(member.id, { ...member, job, mustWork });
      isNew = true;
    }
    return isNew;
  }

  recordPrune(steps: readonly MemberStep[]): void {
    for (const { item, hasLeft, neededBy, dependents } of steps) {
      if (hasLeft) this.#members.delete(item.id);
      const member = this.#members.get(item.id);
      if (!member) continue;
      this.#members.set(item.id, {
        ...member,
        // Until a rollout has caught up, the plan knows better what the workload will need.
        neededBy: member.neededBy ?? neededBy,
        dependents: dependents ?? member.dependents,
      });
    }
  }

  #record(member: Member | undefined): void {
    if (!member) return;
    const mustWork = this.#mustWork.has(member.id) && !member.unawaited;
    this.#members.set(member.id, mustWork ? { ...member, mustWork } : member);
  }

  /** Omits all that the step may change, so that after a kill the next run checks the object. */
  #intended(step: ApplyStep): Member | undefined {
    const member = this.#applied(step);
    if (!member || !(sends(step) || step.needsReplan)) return member;
    member.digest = member.resourceVersion = member.generation = undefined;
    member.fields = this.#previous.get(member.id)?.fields;
    const keepsUid = (step.action === "configured" && !step.expands) || step.action === "unchanged";
    if (!keepsUid) member.uid = undefined;
    const replicas = step.carried?.find(({ path }) => isDeepStrictEqual(path, replicasPath));
    member.replicas = replicas?.value as number | undefined;
    return member;
  }

  #applied({ desired, action, live, conflicts, reason, outcome }: ApplyStep): Member | undefined {
    const old = this.#previous.get(desired.id);
    if (action === "skipped") {
      const skip = desired.apply === "skip" || undefined;
      const held = isHeld({ reason }) || undefined;
      return old && { ...old, keep: desired.keep || old.keep, skip, held, left: undefined };
    }
    const isNew = action === "created" || action === "recreated";
    const state = live?.metadata ?? old;
    const earlier = !isNew && old?.uid === state?.uid ? old?.job : undefined;
    const job = outcome?.status === "Current" ? "Complete" : earlier;
    const isAdopted = action === "adopted" || !!conflicts?.length || old?.adopted;
    const isSameText = !!old?.textDigest && old.textDigest === desired.textDigest && !old.left;
    const written = action !== "unchanged" && live;
    return {
      id: desired.id,
      ref: desired.ref,
      dependsOn: desired.dependsOn,
      defines: desired.defines,
      uid: state?.uid,
      digest: desired.digest,
      textDigest: desired.textDigest,
      resourceVersion: state?.resourceVersion,
      generation: state?.generation,
      keep: desired.keep || undefined,
      // A member that is no longer written keeps the reference that it had.
      ownerUid: desired.ownerUid ?? old?.ownerUid,
      unawaited: desired.unawaited || undefined,
      created: (isNew ? isNamespace(desired.ref) : this.#createdByUs.has(state?.uid)) || undefined,
      adopted: (isNamespace(desired.ref) && !isNew && isAdopted) || undefined,
      takenOver: this.#plan.policy.takesOver?.[desired.id] ? true : old?.takenOver,
      volumes: isSameText ? old.volumes : volumesOf(desired.object),
      keyTo: old?.keyTo,
      fields: written ? appliedFieldsOf(written, this.#plan.owner.field) : old?.fields,
      job: willExpire(desired) ? (job ?? "Unfinished") : undefined,
    };
  }

  /** A Namespace that existed before the set is applied to, but never deleted. */
  #isOurNamespace({ desired: { id, ref }, live }: ApplyStep): boolean {
    if (!isNamespace(ref) || !live) return false;
    const { set, owner } = this.#plan;
    const old = this.#previous.get(id);
    // It was created just before the inventory, or left behind when the set was deleted.
    if (!old) return hasLabels(live, set.labels) && hasOnlyOurManager(live, owner);
    if (!old.created) return false;
    if (old.uid === live.metadata.uid) return true;
    return hasLabels(live, set.labels) && (!old.uid || hasOurManager(live, owner));
  }
}
