// Plans a run on a set: compares the input with the inventory and the live objects. It writes nothing.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { leaves } from "../../apply/delete/delete-step.js";
import type { ObjectProblem } from "../../apply/failures.js";
import type { Desired } from "../../apply/input/desired.js";
import { listLive, type LiveState } from "../../apply/live/live-state.js";
import { sends, type ApplyStep } from "../../apply/plan/apply-step.js";
import { planSteps, type Planning } from "../../apply/plan/plan-steps.js";
import { withWarnings, type Run } from "../../apply/run.js";
import { successorsAmong } from "../../apply/wait/successors.js";
import { checksToStore } from "../../health/stored-checks.js";
import type { ObjectRef } from "../../objects/identity.js";
import { holdsSecretValues } from "../../objects/kinds.js";
import { InventoryBuilder } from "../inventory/inventory-builder.js";
import { readInventory, refusalOfSize, type Stored } from "../inventory/inventory-secret.js";
import { byId, fromPlain, isOutdatedBy, refsOf, type Member } from "../inventory/inventory.js";
import { awaitUnlocked } from "../inventory/lock.js";
import {
  isSameManagedBy,
  managedByToRecord,
  refusalOfFirstPrune,
} from "../inventory/managed-by.js";
import { knownMembers } from "../inventory/recovery.js";
import { policyOf, type ApplyOptions, type ReconcileHooks } from "../options.js";
import { withBlockers } from "../prune/blockers.js";
import { deletionLimit } from "../prune/deletion-limit.js";
import { refusalOfIncompleteInput } from "../prune/incomplete-input.js";
import { planPrune } from "../prune/plan-prune.js";
import { volumeClaimsDiffer, withVolumeClaims } from "../prune/volume-claims.js";
import type { SetIdentity } from "../set-identity.js";
import { readDesiredSet, type DesiredSet, type SetInput } from "./input.js";
import { helmReleaseOf, stepContextOf } from "./ownership.js";
import { lacksNamespace, planInNamespace } from "./set-namespace.js";
import type { SetPlan } from "./set-plan.js";
import { checkUnchanged } from "./unchanged.js";

type PlanOptions = ApplyOptions & Partial<Pick<SetPlan, "isPreview">>;

/** A plan that cannot be executed is returned too, with its failed steps or its refusal. */
export function planSet(
  given: Run,
  set: SetIdentity,
  input: SetInput,
  options: PlanOptions,
): Promise<SetPlan> {
  return withWarnings(given, async (run) => {
    const reading = readDesiredSet(run, set, input, options.variables);
    // In the controller, list only the inventory's kinds, so a new set costs no lists.
    const observing = observeSet(run, set, options.reconcile ? undefined : reading);
    // An error in the input is reported before one from the cluster.
    observing.catch(() => undefined);
    return planChanges(run, set, await reading, await observing, options);
  });
}

/** Plans the same input on the cluster as it is now. */
export function replan(
  given: Run,
  { set, steps, hooks, policy }: SetPlan,
  reconcile: ReconcileHooks | undefined,
): Promise<SetPlan> {
  const input = { members: steps.map(({ desired }) => desired), hooks };
  return withWarnings(given, async (run) =>
    planChanges(run, set, input, await observeSet(run, set), { ...policy, reconcile }),
  );
}

async function planChanges(
  run: Run,
  set: SetIdentity,
  { members: all, hooks }: DesiredSet,
  { stored, seen }: Observation,
  options: PlanOptions,
): Promise<Omit<SetPlan, "warnings">> {
  const { owner } = run;
  const { isPreview = false } = options;
  if (stored?.lock && !isPreview) {
    stored = await awaitUnlocked(run, set, stored);
    seen = await listLive(run, membersOf(stored), set.labels);
  }
  // A malformed limit is an error even if nothing is pruned.
  deletionLimit(options.maxDeletes, 0);
  const managedBy = await managedByToRecord(run, set, stored?.inventory, options, isPreview);
  const { steps, createsNamespace } = await planMembers(run, set, all, { stored, seen }, options);

  const inInput = new Set([...all, ...hooks].map(({ id }) => id));
  const known = await knownMembers(run, set, stored, steps, seen.values());
  const undeclared = [...known.values()].filter(({ id }) => !inInput.has(id));
  const departing = options.prune === false ? [] : undeclared;
  const before = await withVolumeClaims(run, set, known, {
    departing,
    steps,
    deleteData: options.deleteData,
  });
  const previous = [...before.values()];
  const successors = await successorsAmong(run, steps, refsOf(undeclared));
  const mustWork = [...successors, ...previous.flatMap((it) => (it.mustWork ? it.id : []))];

  const healthChecks = checksToStore(run.healthChecker, refsOf(all));
  const start = { group: owner.group, ...managedBy, healthChecks, members: previous };
  const builder = new InventoryBuilder({ set, owner, previous, steps, mustWork }, start);
  for (const step of steps) if (step.action !== "failed") builder.recordIntent(step);
  const { members } = builder.build();
  const prune = await planPrune(run, set, { before, members, steps, seen, hooks }, options);
  const intent = { ...start, members: [...byId([...members.values(), ...prune.entries]).values()] };

  const needsLock =
    !isSameManagedBy(stored?.inventory, managedBy) ||
    mustRewriteInventory(stored, all) ||
    volumeClaimsDiffer(known, before) ||
    !isDeepStrictEqual(stored?.inventory.healthChecks, healthChecks) ||
    prune.steps.some((step) => leaves(step) || step.patch) ||
    steps.some(sends) ||
    intent.members.some((member) => isOutdatedBy(before.get(member.id), member));

  const guard = async (): Promise<ObjectProblem | undefined> => {
    const firstPrune = await refusalOfFirstPrune(set, stored, options, prune.atRisk);
    if (firstPrune || prune.steps.some((it) => it.action === "failed" && !it.retryable))
      return firstPrune;
    return (
      (await refusalOfIncompleteInput(all, prune.atRisk, { ...set, signal: run.signal })) ??
      prune.overLimit ??
      (needsLock ? refusalOfSize(set, fromPlain(intent)) : undefined)
    );
  };
  const hasFailed = steps.some(({ action }) => action === "failed");
  return {
    id: randomUUID(),
    set,
    owner,
    policy: policyOf(options),
    isPreview,
    basis: stored && basisOf(stored),
    previous,
    intent,
    steps: hasFailed ? await withBlockers(run, steps, prune.steps) : steps,
    prune: prune.steps,
    hooks,
    mustWork,
    createsNamespace,
    // A remaining lock has expired, and would delay every run until one clears it.
    needsLock: needsLock || stored?.lock !== undefined,
    refusal: hasFailed ? undefined : await guard(),
  };
}

function basisOf({ secret, inventory }: Stored): SetPlan["basis"] {
  const { uid, resourceVersion } = secret.metadata;
  return {
    uid,
    resourceVersion,
    inventory: { ...inventory, members: [...inventory.members.values()] },
  };
}

async function planMembers(
  run: Run,
  set: SetIdentity,
  all: readonly Desired[],
  { stored, seen }: Observation,
  options: PlanOptions,
): Promise<Pick<SetPlan, "steps" | "createsNamespace">> {
  const members = stored?.inventory.members ?? new Map<string, Member>();
  const { createNamespace = false } = options;
  const createsNamespace = !stored && createNamespace && (await lacksNamespace(run, set, all));
  const context: Planning = {
    ...stepContextOf(run, set, all, members, options),
    namespace: set.namespace,
    createsNamespace,
    waits: options.wait !== false,
    members,
    checkUnchanged: (it) =>
      checkUnchanged(context, it, members.get(it.id), seen.get(it.id), options),
  };
  const hasNamespace = stored !== undefined || createNamespace;
  const steps = await (hasNamespace ? planSteps(context, all) : planInNamespace(context, set, all));
  warnOfHelm(run, steps);
  return { steps, createsNamespace };
}

function mustRewriteInventory(stored: Stored | undefined, all: readonly Desired[]): boolean {
  if (!stored) return false;
  if (stored.restored || stored.inventory.deleted) return true;
  // Format 1 holds digests of the values of Secrets.
  return (
    stored.version === 1 &&
    (all.some(({ secretPaths }) => secretPaths.length > 0) ||
      refsOf(stored.inventory.members.values()).some(holdsSecretValues))
  );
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

interface Observation {
  stored: Stored | undefined;
  seen: Map<string, LiveState>;
}

/**
 * Lists the kinds of the inventory or of `input`, whichever is read first. That saves a round trip,
 * or overlaps the parsing.
 */
async function observeSet(
  run: Run,
  set: SetIdentity,
  input?: Promise<DesiredSet>,
): Promise<Observation> {
  const reading = readInventory(run, set);
  const served = input?.then(({ members }) => refsOf(members.filter((it) => it.served)));
  const first = Promise.race([reading.then(membersOf), ...(served ? [served] : [])]);
  const listing = first.then((refs) => listLive(run, refs, set.labels));
  const [stored, seen] = await Promise.all([reading, listing]);
  return { stored, seen };
}

function membersOf(stored: Stored | undefined): ObjectRef[] {
  return refsOf(stored?.inventory.members.values() ?? []);
}
