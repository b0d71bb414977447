import { isDeepStrictEqual } from "node:util";
import { leaves } from "../../apply/delete/delete-steps.js";
import type { Desired } from "../../apply/input/desired.js";
import { trackingOf } from "../../apply/managed-fields/tracking.js";
import { sends, type ApplyStep } from "../../apply/plan/apply-step.js";
import { planSteps, type Planning } from "../../apply/plan/plan-steps.js";
import { relationsAmong } from "../../apply/plan/relations.js";
import { entryOf } from "../../apply/problems.js";
import type { Run } from "../../apply/run.js";
import { successorsAmong } from "../../apply/wait/successors.js";
import { Rollout } from "../../apply/write/rollout.js";
import { checksToStore } from "../../health/stored-checks.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import { idOf, refOf } from "../../objects/identity.js";
import { holdsSecretValues } from "../../objects/kinds.js";
import { covers, InventoryBuilder } from "../inventory/inventory-builder.js";
import { requireFit, type Stored } from "../inventory/inventory-secret.js";
import type { Inventory, Member } from "../inventory/inventory.js";
import { knownMembers } from "../inventory/known-members.js";
import { isSameClaim, refusePruneByNewcomer, settleClaim } from "../inventory/managed-by.js";
import type { ApplyOptions } from "../options.js";
import { withBlockers } from "../prune/blockers.js";
import { deletionLimit } from "../prune/deletion-limit.js";
import { planPrune, type PrunePlan } from "../prune/prune-plan.js";
import { trackVolumeClaims } from "../prune/volume-claims.js";
import type { SetIdentity } from "../set-identity.js";
import type { DesiredSet } from "./input.js";
import type { Observation } from "./observation.js";
import { helmReleaseOf, ownershipOf } from "./ownership.js";
import { lacksNamespace, planInNamespace } from "./set-namespace.js";
import { checkUnchanged, onlyStatusChanged } from "./unchanged.js";

/** All that a run would do to a set. `plan` shows it, and `apply` carries it out. */
export interface SetPlan {
  /** The inventory that it was decided on. */
  stored: Stored | undefined;
  /** The inventory to store before the first write. The rollout keeps it up to date. */
  inventory: Inventory;
  steps: ApplyStep[];
  rollout: Rollout;
  /**
   * Notes a write that `inventory` does not cover, as when a member was deleted after it was
   * planned. If so, the inventory must be stored before that write.
   */
  amendIntent(step: ApplyStep): boolean;
  prune: PrunePlan;
  /** An entry for each hook that is left out, unless the prune reports it as a former member. */
  hooks: ChangeEntry[];
  createsNamespace: boolean;
  /** False when there is nothing to write, not even to the inventory. */
  writes: boolean;
  /** Rejects unless the proposal is valid and passes the guards. */
  check(): Promise<void>;
}

/** Plans, by dry runs wherever the observation does not settle an object. */
export async function propose(
  run: Run,
  set: SetIdentity,
  { members: all, hooks }: DesiredSet,
  observation: Observation,
  options: ApplyOptions,
  purpose: "plan" | "write",
): Promise<SetPlan> {
  const { owner } = run;
  const { stored, seen } = observation;
  const before = stored?.inventory.members ?? new Map<string, Member>();
  // A malformed limit is an error even while nothing is pruned.
  deletionLimit(options.maxDeletes, before.size);
  const claimed = await settleClaim(run, set, stored?.inventory, options, purpose);

  const planning: Planning = {
    run,
    policy: options,
    labels: set.labels,
    namespace: set.namespace,
    relations: relationsAmong(run, all, {
      members: [...before.values()].flatMap(({ ref, dependents = [] }) => [ref, ...dependents]),
      labels: set.labels,
    }),
    createsNamespace: !stored && options.createNamespace && (await lacksNamespace(run, set, all)),
    ownership(it, live) {
      const { id, digest, object } = it;
      const member = before.get(id);
      // A Manifest's `adopt` stays set, so a controller waits until it has a change to write.
      const isDue = !options.reconcile || (member?.digest ?? digest) !== digest;
      const mayRetake = !!options.adopt && isDue && trackingOf(object).length === 0;
      return ownershipOf(it, live, member, { set, owner, adopt: options.adopt, mayRetake });
    },
    wasApplied: ({ id, digest }) => before.get(id)?.digest === digest,
    appliedFields: ({ id }) => before.get(id)?.fields,
    checkUnchanged: (it) =>
      checkUnchanged(planning, it, before.get(it.id), seen.get(it.id), options),
  };
  const hasNamespace = stored !== undefined || options.createNamespace;
  const steps = await (hasNamespace
    ? planSteps(planning, all)
    : planInNamespace(planning, set, all));
  warnOfHelm(run, steps);

  const desired = new Map(all.map((it) => [it.id, it]));
  const known = await knownMembers(run, set, observation, steps);
  const undeclared = [...known.values()].filter(({ id }) => !desired.has(id) && !hooks.has(id));
  const departing = options.prune === false ? [] : undeclared;
  const claimsChanged = await trackVolumeClaims(run, set, known, { departing, steps });

  const books = new InventoryBuilder(known, set, owner.field, steps);
  const members = new Map(known);
  const mustWork = await successorsAmong(
    run,
    steps,
    undeclared.map(({ ref }) => ref),
  );
  for (const member of known.values()) if (member.mustWork) mustWork.add(member.id);
  const note = (member: Member | undefined): void => {
    if (!member) return;
    const isDue = mustWork.has(member.id) && !member.unawaited;
    members.set(member.id, isDue ? { ...member, mustWork: true } : member);
  };
  for (const step of steps) if (step.action !== "failed") note(books.intended(step));
  const healthChecks = checksToStore(
    run.healthChecker,
    all.map(({ ref }) => ref),
  );
  const inventory = { group: owner.group, ...claimed, healthChecks, members };
  options.reconcile?.onInventory?.(inventory);
  options.reconcile?.onPlanned?.(
    stored?.inventory,
    new Set(all.filter(({ id, digest }) => before.get(id)?.digest !== digest).map(({ id }) => id)),
  );

  const prune = await planPrune(run, set, { before: known, members, steps, seen, hooks }, options);
  const reported = new Set(
    prune.departures.filter(({ action }) => action).map(({ item }) => item.id),
  );

  const rollout = new Rollout(planning, steps, {
    mustWork,
    pruned: new Set(
      prune.departures.filter(({ action }) => action === "deleted").map(({ item }) => item.id),
    ),
    onDone: (step) => note(books.settled(step)),
    explain: (failed) =>
      withBlockers(
        run,
        failed,
        prune.departures.map(({ item }) => item.ref),
      ),
    // Being established gives a CRD a new version, which would cost every later run a dry run.
    onLive(live) {
      const id = idOf(refOf(live));
      const [it, member] = [desired.get(id), members.get(id)];
      if (it && member && onlyStatusChanged(it, member, live)) {
        note({ ...member, resourceVersion: live.metadata.resourceVersion });
      }
    },
  });
  const amendIntent = (step: ApplyStep): boolean => {
    const intended = books.intended(step);
    if (covers(members.get(step.desired.id), intended)) return false;
    note(intended);
    return true;
  };
  const hasWrites =
    !isSameClaim(stored?.inventory, claimed) ||
    mustRewrite(stored, all) ||
    claimsChanged ||
    !isDeepStrictEqual(stored?.inventory.healthChecks, healthChecks) ||
    prune.departures.some((it) => leaves(it) || it.patch) ||
    steps.some(sends) ||
    [...members.values()].some((member) => books.outdates(member));

  const check = async (): Promise<void> => {
    await rollout.validate();
    await refusePruneByNewcomer(set, stored, options, prune.atRisk);
    await prune.check();
    if (hasWrites) requireFit(set, inventory);
  };
  const createsNamespace = planning.createsNamespace ?? false;
  return {
    stored,
    inventory,
    steps,
    rollout,
    amendIntent,
    prune,
    hooks: [...hooks]
      .filter(([id]) => !reported.has(id))
      .map(([, { ref, message }]) => entryOf(ref, "skipped", { reason: "Hook", message })),
    createsNamespace,
    writes: hasWrites,
    check,
  };
}

/** Whether the stored inventory must be written again, even if no member is. */
function mustRewrite(stored: Stored | undefined, all: readonly Desired[]): boolean {
  if (!stored) return false;
  if (stored.restored || stored.inventory.deleted) return true;
  // Format 1 holds digests of the values of Secrets.
  const holdsValues = (): boolean =>
    all.some(({ secretPaths }) => secretPaths.length > 0) ||
    [...stored.inventory.members.values()].some(({ ref }) => holdsSecretValues(ref));
  return stored.version === 1 && holdsValues();
}

function warnOfHelm(run: Run, steps: readonly ApplyStep[]): void {
  const adopted = steps.flatMap(
    ({ action, live }) => (action === "adopted" && live && helmReleaseOf(live)) || [],
  );
  for (const release of new Set(adopted)) {
    const [namespace, name] = release.split("/");
    const message = `the Helm release ${release} still lists the adopted objects, and \`helm uninstall\` would delete them; to forget it, run: kubectl delete secret -n ${namespace} -l owner=helm,name=${name}`;
    run.emit({ type: "warning", message });
  }
}
