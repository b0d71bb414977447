// Plans the deletion of a whole set: a step for each member, its hooks, and the Secrets that go too.
import { entryOf, type Changes } from "../../apply/changes.js";
import {
  cascadeEntriesOf,
  deleteEntriesOf,
  deleteFailures,
} from "../../apply/delete/delete-step.js";
import { planDeletes, type DeleteContext, type Guard } from "../../apply/delete/plan-deletes.js";
import { settleRefusals } from "../../apply/delete/refused-deletes.js";
import type { Ordered } from "../../apply/input/order.js";
import type { Run } from "../../apply/run.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import { isCrd, isNamespace } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { listRevisionSecrets } from "../history/revision-secrets.js";
import { hookOwnerOf } from "../hooks/hook-object.js";
import { hookEntryOf, hookFailures, planHooks, type HookStep } from "../hooks/plan-hooks.js";
import { readInventory, type Stored } from "../inventory/inventory-secret.js";
import { byId, type Inventory, type Member, type MemberStep } from "../inventory/inventory.js";
import { awaitUnlocked } from "../inventory/lock.js";
import { managedByToRecord } from "../inventory/managed-by.js";
import { findMembers, knownMembers } from "../inventory/recovery.js";
import type { DeleteOptions, Policy } from "../options.js";
import { isSetNamespace } from "../plan/set-namespace.js";
import { guardedDeletion, orphanDeletion, type Staying } from "../prune/prune-guards.js";
import { withVolumeClaims } from "../prune/volume-claims.js";
import type { Approval } from "../saved-plan/approval.js";
import { withinApproval } from "../saved-plan/approved-deletions.js";
import type { SetIdentity } from "../set-identity.js";
import { deleteHooksOf, type DeleteHooks } from "./delete-hooks.js";
import { outsideInstances } from "./outside-instances.js";
import { listReleaseSecrets } from "./release-secrets.js";

/** What a project adds to the deletion of one of its sets. */
export interface Deleting extends DeleteOptions, Pick<Policy, "handsOver" | "protect"> {
  isNamespaceImplied?: boolean;
  /** What other sets delete first. */
  alsoGoing?: readonly KubeObject[];
  /** What a saved plan shows. Nothing else is deleted. */
  approval?: Approval;
}

export interface DeletePlan {
  stored: Stored | undefined;
  inventory: Inventory;
  steps: MemberStep[];
  /** From `outsideInstances`. They are deleted first. */
  instances: Ordered[];
  hooks: DeleteHooks;
  hookSteps: HookStep[];
  /** The Secrets of the history. */
  revisions: KubeObject[];
  /** Those of the Helm release that the set took over. An orphaned set may go back to Helm. */
  released: KubeObject[];
}

/** Undefined if there is no such set. A lost inventory is rebuilt from the members' labels. */
export async function planDeletion(
  run: Run,
  set: SetIdentity,
  options: Deleting,
): Promise<DeletePlan | undefined> {
  let stored = await readInventory(run, set);
  if (!options.dryRun) stored = await awaitUnlocked(run, set, stored);
  const managedBy = await managedByToRecord(run, set, stored?.inventory, options);
  const known = stored ? await knownMembers(run, set, stored) : byId(await findMembers(run, set));
  if (!stored && known.size === 0) return undefined;
  const departing = [...known.values()].filter(
    ({ id }) => !options.orphan && !options.handsOver?.[id],
  );
  const members = await withVolumeClaims(run, set, known, {
    departing,
    steps: [],
    deleteData: options.deleteData,
  });
  const inventory = {
    group: run.owner.group,
    ...(!stored && managedBy),
    ...stored?.inventory,
    planId: options.approval?.id,
    members,
  };

  run.emit({ type: "phase", phase: "plan", total: members.size });
  const [hooks, revisions, released] = await Promise.all([
    deleteHooksOf(run, set, stored, options),
    listRevisionSecrets(run, set, inventory.history?.records),
    inventory.history?.release && !options.orphan ? listReleaseSecrets(run, set) : [],
  ]);
  const hookSteps = await planHooks(
    run,
    hookOwnerOf(set, inventory, options),
    hooks.objects,
    hooks.progress,
  );
  const found = { stored, inventory, revisions, released };
  const context = deleteContextOf(run, set, found, options, new Map());
  const [namespace, others] = splitNamespace(set, inventory);
  const planned = await planDeletes(context, namespace, await planDeletes(context, others));
  const steps = await settleRefusals(run, planned);
  const isChecked = !options.orphan && !steps.some(({ action }) => action === "failed");
  const instances = isChecked ? await outsideInstances(run, steps, options) : [];
  return { ...found, steps, instances, hooks, hookSteps };
}

export function refusalOfDeletion(run: Run, { steps, hookSteps }: DeletePlan): Changes {
  const failed = deleteFailures(run, steps);
  return failed.error ? failed : hookFailures(run, hookSteps);
}

export function plannedEntriesOf(
  run: Run,
  { steps, instances, hookSteps }: DeletePlan,
): ChangeEntry[] {
  return instances
    .map(({ ref }) => entryOf(ref, "deleted", { message: "outside the set" }))
    .concat(deleteEntriesOf(run, steps), steps.flatMap(cascadeEntriesOf))
    .concat(hookSteps.map(({ ref, events }) => hookEntryOf(ref, events)));
}

export function splitNamespace(set: SetIdentity, { members }: Inventory): [Member[], Member[]] {
  const all = [...members.values()];
  const own = all.filter(({ ref }) => isSetNamespace(set, ref));
  return [own, all.filter((member) => !own.includes(member))];
}

export function deleteContextOf(
  run: Run,
  set: SetIdentity,
  {
    stored,
    inventory,
    revisions,
    released,
  }: Pick<DeletePlan, "stored" | "inventory" | "revisions" | "released">,
  options: Deleting,
  planned?: Staying["planned"],
): DeleteContext<Member> {
  if (options.orphan) return orphanDeletion(run, set);
  const staying = { refs: [], uids: new Set<string>(), planned };
  const context = guardedDeletion(run, set, inventory.members, options, staying);
  const holdsInventory: Guard<Member> = (_, { ref }, { decided }) =>
    isSetNamespace(set, ref) && decided.some(awaitsLaterDelete)
      ? { action: "kept", reason: "InUse", message: "it holds the inventory of what was kept" }
      : undefined;
  const alsoGoing = [
    ...(stored ? [stored.secret] : []),
    ...revisions,
    ...released,
    ...(options.alsoGoing ?? []),
  ];
  const { approval } = options;
  const lastGuards =
    approval && !planned ? [withinApproval(approval, context.lastGuards)] : context.lastGuards;
  return { ...context, guards: [...context.guards, holdsInventory], lastGuards, alsoGoing };
}

/**
 * A Namespace or CRD that is in use is kept for other objects, perhaps for ever, so no later `delete`
 * is due. Nor could this user's next one remove the user's own rights.
 */
export function awaitsLaterDelete({ item: { ref }, action, reason }: MemberStep): boolean {
  if (reason === "Lockout") return false;
  return action === "kept" && !(reason === "InUse" && (isNamespace(ref) || isCrd(ref)));
}
