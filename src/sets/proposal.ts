import type { Declared } from "../apply/declare.js";
import { plan, type Planning } from "../apply/plan.js";
import { count } from "../apply/problems.js";
import {
  leaves,
  planRemoval,
  refuseFailures,
  type Departure,
  type Removal,
} from "../apply/removal.js";
import { Rollout } from "../apply/rollout.js";
import type { Run } from "../apply/run.js";
import { writes, type Step } from "../apply/step.js";
import { KeelsonError } from "../objects/errors.js";
import { idOf, refOf } from "../objects/identity.js";
import { Bookkeeper, covers } from "./bookkeeping.js";
import { isSameClaim, settleClaim } from "./claims.js";
import { foresee, onlyStatusChanged } from "./foresight.js";
import { lacksNamespace, planInNamespace } from "./home-namespace.js";
import { requireFit, type Stored } from "./inventory-secret.js";
import type { Inventory, Member } from "./inventory.js";
import type { Observation } from "./observation.js";
import { withObstacles } from "./obstacles.js";
import type { ApplyOptions } from "./options.js";
import { helmReleaseOf, standingOf } from "./ownership.js";
import { deletionLimit, pruneGuards } from "./prune-guards.js";
import { refuseIncompleteInput } from "./prune/incomplete-input.js";
import type { SetIdentity } from "./set-identity.js";

/** All that a run would do to a set. `plan` shows it, and `apply` carries it out. */
export interface Proposal {
  /** The inventory that it was decided on. */
  stored: Stored | undefined;
  /** The inventory to store before the first write. The rollout keeps it up to date. */
  inventory: Inventory;
  steps: Step[];
  rollout: Rollout;
  /**
   * Notes a write that `inventory` does not cover, as when a member was deleted after it was
   * planned. If so, the inventory must be stored before that write.
   */
  amendIntent(step: Step): boolean;
  departures: Departure<Member>[];
  /** The departures that end as they were planned. The prune judges the others afresh. */
  settled: Departure<Member>[];
  /** How to prune, given the members that stay. */
  removal(): Removal<Member>;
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
  all: readonly Declared[],
  { stored, seen }: Observation,
  options: ApplyOptions,
  purpose: "plan" | "write",
): Promise<Proposal> {
  const { owner } = run;
  const before = stored?.inventory.members ?? new Map<string, Member>();
  const limit = deletionLimit(options.maxDeletes, before.size);
  const claimed = await settleClaim(run, set, stored?.inventory, options, purpose);

  const planning: Planning = {
    run,
    policy: options,
    labels: set.labels,
    namespace: set.namespace,
    createsNamespace: !stored && options.createNamespace && (await lacksNamespace(run, set, all)),
    standing: ({ id }, live) =>
      standingOf(live, before.get(id), { set, owner, adopt: options.adopt }),
    wasApplied: ({ id, digest }) => before.get(id)?.digest === digest,
    foresee: (it) => foresee(planning, it, before.get(it.id), seen.get(it.id), options.verify),
  };
  const hasNamespace = stored !== undefined || options.createNamespace;
  const steps = await (hasNamespace ? plan(planning, all) : planInNamespace(planning, set, all));
  warnOfHelm(run, steps);

  const books = new Bookkeeper(before, set, owner.field, steps);
  const members = new Map(before);
  const note = (member: Member | undefined): void =>
    void (member && members.set(member.id, member));
  for (const step of steps) if (step.action !== "failed") note(books.intended(step));
  const inventory = { group: owner.group, ...claimed, members };
  options.keeping?.onInventory?.(inventory);
  options.keeping?.onPlanned?.(
    stored?.inventory,
    new Set(all.filter(({ id, digest }) => before.get(id)?.digest !== digest).map(({ id }) => id)),
  );

  const declared = new Map(all.map((it) => [it.id, it]));
  const departed = [...before.values()].filter(({ id }) => !declared.has(id));
  const removal = (): Removal<Member> => {
    const uids = new Set(all.map(({ id }) => members.get(id)?.uid));
    const refs = [...all.map(({ ref }) => ref), set.inventory, ...(options.protect ?? [])];
    const guards = pruneGuards(set, owner, { refs, uids });
    return { run, labels: set.labels, guards, deleteData: options.deleteData };
  };
  const departures: Departure<Member>[] =
    options.prune === false
      ? departed.map((item) => ({ item, ...notPruned }))
      : departed.length > 0
        ? await planRemoval(removal(), departed)
        : [];

  const rollout = new Rollout(planning, steps, {
    onDone: (step) => note(books.settled(step)),
    explain: (failed) =>
      withObstacles(
        run,
        failed,
        departed.map(({ ref }) => ref),
      ),
    // Being established gives a CRD a new version, which would cost every later run a dry run.
    onLive(live) {
      const id = idOf(refOf(live));
      const [it, member] = [declared.get(id), members.get(id)];
      if (it && member && onlyStatusChanged(it, member, live)) {
        note({ ...member, resourceVersion: live.metadata.resourceVersion });
      }
    },
  });
  const amendIntent = (step: Step): boolean => {
    const intended = books.intended(step);
    if (covers(members.get(step.declared.id), intended)) return false;
    note(intended);
    return true;
  };
  const hasWrites =
    !isSameClaim(stored?.inventory, claimed) ||
    departures.some(leaves) ||
    steps.some(writes) ||
    [...members.values()].some((member) => books.outdates(member));

  const check = async (): Promise<void> => {
    await rollout.validate();
    // An outage may pass, or be mended by this run, so it fails only the prune.
    refuseFailures(
      run,
      departures.filter(({ retryable }) => !retryable),
    );
    const pruned = departures.filter((it) => it.action && leaves(it)).map(({ item }) => item.ref);
    await refuseIncompleteInput(all, pruned, { namespace: set.namespace, signal: run.signal });
    refuseMassDeletion(departures, limit, before.size);
    if (hasWrites) requireFit(set, inventory);
  };
  const createsNamespace = planning.createsNamespace ?? false;
  return {
    stored,
    inventory,
    steps,
    rollout,
    amendIntent,
    departures,
    settled: uncounted(departures, limit),
    removal,
    createsNamespace,
    writes: hasWrites,
    check,
  };
}

const notPruned = { action: "kept", reason: "NoPrune", message: "pruning is off" } as const;

function isDoomed({ action, live }: Departure<Member>): boolean {
  return action === "deleted" && !live?.metadata.deletionTimestamp;
}

/** What the plan spares or could not judge, if deleting it after all would break the limit. */
function uncounted(departures: Departure<Member>[], limit: number): Departure<Member>[] {
  const staying = departures.filter((it) => !leaves(it));
  return staying.length + departures.filter(isDoomed).length > limit ? staying : [];
}

function refuseMassDeletion(departures: Departure<Member>[], limit: number, size: number): void {
  const doomed = departures.filter(isDoomed);
  if (doomed.length <= limit) return;
  throw new KeelsonError(
    "Refused",
    `this would delete ${doomed.length} of the set's ${count(size, "object")}, over the limit of ${limit}, so nothing was changed; if that is meant, pass --max-deletes ${doomed.length}`,
  );
}

function warnOfHelm(run: Run, steps: readonly Step[]): void {
  const adopted = steps.flatMap(
    ({ action, live }) => (action === "adopted" && live && helmReleaseOf(live)) || [],
  );
  for (const release of new Set(adopted)) {
    const [namespace, name] = release.split("/");
    const message = `the Helm release ${release} still lists the adopted objects, and \`helm uninstall\` would delete them; to forget it, run: kubectl delete secret -n ${namespace} -l owner=helm,name=${name}`;
    run.emit({ type: "warning", message });
  }
}
