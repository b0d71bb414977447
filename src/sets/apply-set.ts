import { refuseFailures, remove, type DeleteStep } from "../apply/delete/delete-steps.js";
import { removalEntries } from "../apply/delete/removal-entries.js";
import { deletedEntriesOf, planEntryOf } from "../apply/plan/apply-step.js";
import { refuseHeld } from "../apply/plan/skip-annotation.js";
import { entryOf } from "../apply/problems.js";
import type { Run } from "../apply/run.js";
import { hasCode } from "../objects/errors.js";
import { isNamespace } from "../objects/kinds.js";
import { withHeldBack } from "./held-back.js";
import { noteOutcomes } from "./inventory/inventory-builder.js";
import type { Member } from "./inventory/inventory.js";
import { holding, Lock } from "./inventory/lock.js";
import type { ApplyOptions } from "./options.js";
import { readDesiredSet, type DesiredSet, type SetInput } from "./plan/input.js";
import { observeSet, onceUnlocked, type Observation } from "./plan/observation.js";
import { propose, type SetPlan } from "./plan/plan-set.js";
import type { SetIdentity } from "./set-identity.js";

/** The path of {@link applySet}, stopped before the first write. */
export async function planSet(
  run: Run,
  set: SetIdentity,
  input: SetInput,
  options: ApplyOptions,
): Promise<void> {
  const [desired, observation] = await readAndObserve(run, set, input, options);
  const proposal = await propose(run, set, desired, observation, options, "plan");
  const { steps } = proposal;
  const { departures } = proposal.prune;
  run.expect(departures.map(({ item }) => item.id));
  const applied = [
    ...steps.map((step) => planEntryOf(step, run.owner.field)),
    ...steps.flatMap(deletedEntriesOf),
  ];
  for (const entry of [...applied, ...proposal.hooks, ...(await removalEntries(run, departures))]) {
    if (entry.action !== "failed") run.record(entry);
  }
  await proposal.check();
  refuseFailures(run, departures);
}

/** Read, observe, plan, apply, wait, prune. */
export async function applySet(
  run: Run,
  set: SetIdentity,
  input: SetInput,
  options: ApplyOptions,
): Promise<void> {
  const [desired, first] = await readAndObserve(run, set, input, options);
  for (let observation = first; ; observation = await observeSet(run, set)) {
    const unlocked = await onceUnlocked(run, set, observation);
    const proposal = await propose(run, set, desired, unlocked, options, "write");
    const explain = (error: unknown): never => {
      throw options.reconcile ? withHeldBack(error, run, proposal) : error;
    };
    await proposal.check().catch(explain);
    // A lock that is still there has expired, and would hold up every run until one clears it.
    if (!proposal.writes && !proposal.stored?.lock) return confirm(run, set, proposal, options);

    await options.reconcile?.managedBy?.confirm();
    await options.reconcile?.beforeWriting?.();
    await makeRoomForInventory(run, set, proposal);
    const lock = await Lock.acquire(run, set, proposal.stored, proposal.inventory);
    if (lock)
      return holding(lock, proposal.inventory, () =>
        converge(run, lock, proposal, options).catch(explain),
      );
  }
}

async function readAndObserve(
  run: Run,
  set: SetIdentity,
  input: SetInput,
  { reconcile, variables }: ApplyOptions,
): Promise<[DesiredSet, Observation]> {
  const declaring = readDesiredSet(run, set, input, variables);
  // A controller would rather spare the server the lists of a set that may have no inventory yet.
  const observing = observeSet(run, set, reconcile ? undefined : declaring);
  // What is wrong with the input is said first.
  observing.catch(() => undefined);
  return [await declaring, await observing];
}

async function converge(
  run: Run,
  lock: Lock,
  proposal: SetPlan,
  { wait = true, prune = true }: ApplyOptions,
): Promise<void> {
  const { rollout, inventory } = proposal;
  const { departures, settled } = proposal.prune;
  try {
    await rollout.write(async (step) => {
      if (proposal.amendIntent(step)) await lock.save(inventory);
    });
    reportUnapplied(run, proposal);
    if (wait) {
      // A wait may be long, and the likeliest time to be killed.
      if (!run.nonBlocking) await lock.save(inventory);
      await rollout.awaitHealth();
    }
  } finally {
    noteOutcomes(inventory.members, run.changes().entries);
  }
  if (!prune || departures.length === 0) return report(run, departures);

  run.emit({ type: "phase", phase: "delete", total: departures.length });
  const departed = departures.map(({ item }) => item);
  run.expect(departed.map(({ id }) => id));
  report(run, settled);
  const onLeft = ({ item }: DeleteStep<Member>): void => void inventory.members.delete(item.id);
  const progress = { awaitLast: wait, onLeft };
  const ended = await remove(proposal.prune.removal(), departed, progress, [...settled]);
  for (const { item, neededBy, dependents } of ended) {
    const member = inventory.members.get(item.id);
    // Until a rollout has caught up, the plan knows better what it will go on needing.
    const reasons = {
      neededBy: member?.neededBy ?? neededBy,
      dependents: dependents ?? member?.dependents,
    };
    if (member) inventory.members.set(item.id, { ...member, ...reasons });
  }
}

/** The run that finds nothing to change. It takes no lock. */
async function confirm(
  run: Run,
  set: SetIdentity,
  proposal: SetPlan,
  { wait = true }: ApplyOptions,
): Promise<void> {
  const { rollout, inventory, stored } = proposal;
  await rollout.write();
  reportUnapplied(run, proposal);
  try {
    if (wait) await rollout.awaitHealth();
  } finally {
    // Unless a Job's outcome is stored, its TTL will erase it.
    if (noteOutcomes(inventory.members, run.changes().entries) && !run.signal.aborted) {
      await (await Lock.acquire(run, set, stored, inventory))?.release(inventory);
    }
  }
  report(run, proposal.prune.departures);
}

/** Reports the hooks that were left out, and rejects if a change was held back. */
function reportUnapplied(run: Run, { hooks }: SetPlan): void {
  for (const entry of hooks) run.record(entry);
  refuseHeld(run.changes().entries);
}

/** Reports departed members that stay, and rejects if some could not be judged. */
function report(run: Run, departures: readonly DeleteStep<Member>[]): void {
  for (const { item, action = "kept", ...why } of departures) {
    if (action !== "failed") run.record(entryOf(item.ref, action, why));
  }
  refuseFailures(run, departures);
}

/** The set's own Namespace is the one thing that is created before the inventory. */
async function makeRoomForInventory(run: Run, set: SetIdentity, proposal: SetPlan): Promise<void> {
  const own = proposal.steps.filter(
    ({ action, desired: { ref } }) =>
      action === "created" && isNamespace(ref) && ref.name === set.namespace,
  );
  await proposal.rollout.writeOnly(own);
  if (!proposal.createsNamespace) return;

  // Made without the set's labels or its field manager, it is never taken for a member.
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: set.namespace } };
  const fieldManager = `${run.owner.field}-namespace`;
  await run.client.create(namespace, { fieldManager, signal: run.writeSignal }).catch((error) => {
    if (!hasCode(error, "Conflict")) throw error;
  });
}
