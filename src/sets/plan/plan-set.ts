// Plans a run on a set: compares the input with the inventory and the live objects. It writes nothing.
import { isDeepStrictEqual } from "node:util";
import { readerTestFor } from "../../apply/delete/access.js";
import { leaves } from "../../apply/delete/delete-step.js";
import type { ObjectProblem } from "../../apply/failures.js";
import type { Desired } from "../../apply/input/desired.js";
import { idsOf, sends } from "../../apply/plan/apply-step.js";
import { planSteps, type Planning } from "../../apply/plan/plan-steps.js";
import { withWarnings, type Run } from "../../apply/run.js";
import { successorsAmong } from "../../apply/wait/successors.js";
import { checksToStore } from "../../health/stored-checks.js";
import { stringifyJson } from "../../objects/json.js";
import { holdsSecretValues } from "../../objects/kinds.js";
import { checkHelmObjects, refusalOfReinstall } from "../charts/helm-objects.js";
import { withoutFinishedJobs } from "../history/finished-jobs.js";
import { checkHistoryOptions } from "../history/history-options.js";
import { currentOf } from "../history/history.js";
import { authorOf } from "../history/plan-revision.js";
import { reviseSet } from "../history/revise-set.js";
import { packContent } from "../history/revision-secrets.js";
import { hookOwnerOf } from "../hooks/hook-object.js";
import { deferringToHooks, planHooks } from "../hooks/plan-hooks.js";
import { InventoryBuilder } from "../inventory/inventory-builder.js";
import {
  lastWriteOf,
  readInventory,
  refusalOfSize,
  type Stored,
} from "../inventory/inventory-secret.js";
import { byId, fromPlain, isOutdatedBy, refsOf, type Member } from "../inventory/inventory.js";
import {
  isSameManagedBy,
  managedByToRecord,
  refusalOfFirstPrune,
} from "../inventory/managed-by.js";
import { knownMembers } from "../inventory/recovery.js";
import { policyOf, type ApplyOptions } from "../options.js";
import { withBlockers } from "../prune/blockers.js";
import { deletionLimit } from "../prune/deletion-limit.js";
import { refusalOfIncompleteInput } from "../prune/incomplete-input.js";
import { planPrune } from "../prune/plan-prune.js";
import { volumeClaimsDiffer, withVolumeClaims } from "../prune/volume-claims.js";
import type { ReconcileHooks } from "../reconcile-hooks.js";
import type { SetIdentity } from "../set-identity.js";
import { readDesiredSet, type DesiredSet, type SetInput } from "./input.js";
import { documentReaderOf, historyReaderOf, observeSet, type Observation } from "./observe-set.js";
import { stepContextOf } from "./ownership.js";
import { lacksNamespace, planInNamespace } from "./set-namespace.js";
import type { SetPlan } from "./set-plan.js";
import { checkUnchanged } from "./unchanged.js";

export type PlanningOptions = ApplyOptions &
  Partial<Pick<SetPlan, "isPreview">> &
  Pick<Planning, "earlier">;

/** A plan that cannot be executed is returned too, with its failed steps or its refusal. */
export function planSet(
  given: Run,
  set: SetIdentity,
  input: SetInput,
  options: PlanningOptions,
): Promise<SetPlan> {
  const isReader = options.isPreview ? readerTestFor(given, set.inventory) : undefined;
  const expected = options.earlier?.steps.map(({ desired }) => desired.object);
  return withWarnings({ ...given, isReader, expected }, async (run) => {
    checkHistoryOptions(options);
    const inventory = readInventory(run, set);
    const reader = historyReaderOf(run, set, inventory, options);
    const context = {
      signal: run.signal,
      documentReader: () => documentReaderOf(run, set, options.verify ? undefined : inventory),
    };
    const read = async (): Promise<DesiredSet> => {
      const content = typeof input === "function" ? await input(context) : input;
      return readDesiredSet(run, set, content, reader, options);
    };
    const reading = read();
    // In the controller, list only the inventory's kinds, so a new set costs no lists.
    const observing = observeSet(
      run,
      set,
      inventory,
      reader,
      options.reconcile ? undefined : reading,
    );
    // An error in the input is reported before one from the cluster.
    observing.catch(() => undefined);
    const [desired, observation] = [await reading, await observing];
    const plan = await planChanges(run, set, desired, observation, options);
    if (!desired.adoption) return plan;
    const adopting = { ...options, wait: false };
    const adoption = await planChanges(run, set, desired.adoption, observation, adopting);
    return { ...plan, adoption: { ...adoption, warnings: [] } };
  });
}

/** Plans the same input on the cluster as it is now. */
export function replan(
  given: Run,
  { set, steps, input, policy }: SetPlan,
  reconcile: ReconcileHooks | undefined,
): Promise<SetPlan> {
  const desired = { ...input, members: steps.map(({ desired }) => desired) };
  const options = { ...policy, reconcile };
  return withWarnings(given, async (run) => {
    const inventory = readInventory(run, set);
    const reader = historyReaderOf(run, set, inventory, options);
    return planChanges(run, set, desired, await observeSet(run, set, inventory, reader), options);
  });
}

async function planChanges(
  run: Run,
  set: SetIdentity,
  declared: DesiredSet,
  observation: Observation,
  options: PlanningOptions,
): Promise<Omit<SetPlan, "warnings">> {
  const { owner } = run;
  const { isPreview = false } = options;
  const { stored, seen, reader } = observation;
  const recorded = stored?.inventory.history;
  const desiredSet = withoutFinishedJobs(declared, recorded, stored?.inventory.members, seen);
  const { members: all, adoption, ...input } = desiredSet;
  const { hooks } = input;
  const author = isPreview ? () => Promise.resolve("") : authorOf(run, options.reconcile);
  // What a new revision needs is fetched and packed while the members are planned.
  if (!isPreview && (recorded ? currentOf(recorded)?.digest !== input.digest : !stored))
    Promise.all([author(), packContent(set, input.content)]).catch(() => undefined);
  // A malformed limit is an error even if nothing is pruned.
  deletionLimit(options.maxDeletes, 0);
  const managedBy = await managedByToRecord(run, set, stored?.inventory, options, isPreview);
  const { steps, createsNamespace } = await planMembers(run, set, all, observation, options);
  const isReleaseKnown = !!(input.release ?? adoption ?? recorded?.release);
  const ofHelm = isReleaseKnown
    ? undefined
    : checkHelmObjects(run, set, steps, input.content, options);

  const inInput = new Set([...all, ...hooks].map(({ id }) => id));
  const known = await knownMembers(run, set, stored, steps, seen.values());
  const undeclared = [...known.values()].filter(({ id }) => !inInput.has(id));
  const departing = undeclared.filter(
    ({ id }) => options.prune !== false && !options.handsOver?.[id],
  );
  const before = await withVolumeClaims(run, set, known, {
    departing,
    steps,
    deleteData: options.deleteData,
  });
  const previous = [...before.values()];
  const successors = await successorsAmong(run, steps, refsOf(undeclared));
  const mustWork = [...successors, ...previous.flatMap((it) => (it.mustWork ? it.id : []))];

  const healthChecks = checksToStore(run.healthChecker, refsOf(all));
  const project = options.project ?? stored?.inventory.project;
  const start = { group: owner.group, ...managedBy, project, healthChecks, members: previous };
  const builder = new InventoryBuilder(
    { set, owner, previous, steps, mustWork, policy: options },
    start,
  );
  for (const step of steps) if (step.action !== "failed") builder.recordIntent(step);
  const { members } = builder.build();
  const prune = await planPrune(run, set, { before, members, steps, seen, input }, options);
  const intent = { ...start, members: [...byId([...members.values(), ...prune.entries]).values()] };

  const mustWrite =
    !isSameManagedBy(stored?.inventory, managedBy) ||
    mustRewriteInventory(stored, all) ||
    volumeClaimsDiffer(known, before) ||
    !isDeepStrictEqual(stored?.inventory.healthChecks, healthChecks) ||
    stringifyJson(stored?.inventory.project) !== stringifyJson(project) ||
    prune.steps.some((step) => leaves(step) || step.patch) ||
    steps.some(sends) ||
    intent.members.some((member) => isOutdatedBy(before.get(member.id), member));

  // A set's history is looked for without an inventory only where that may have been lost.
  const earlier =
    stored || known.size > 0 || input.content.chart ? await reader.history() : undefined;
  const revising = { input: desiredSet, reader, before: earlier, members: known, steps, author };
  const revision = await reviseSet(run, set, { ...revising, needsLock: mustWrite }, options);
  const { history } = revision;
  const needsLock =
    mustWrite ||
    !!(history?.hooks ?? history?.release?.isListedByHelm) ||
    stringifyJson(history) !== stringifyJson(recorded);
  const hookOwner = hookOwnerOf(
    set,
    { members: idsOf(steps), history: adoption ?? history },
    options,
  );
  const hookSteps = await planHooks(run, hookOwner, input.hookObjects, history?.hooks);
  const planned = hookSteps.length > 0 ? await deferringToHooks(run, steps, hookSteps) : steps;

  const guard = async (): Promise<ObjectProblem | undefined> => {
    const firstPrune = await refusalOfFirstPrune(set, stored, options, prune.atRisk);
    if (firstPrune || prune.steps.some((it) => it.action === "failed" && !it.retryable))
      return firstPrune;
    return (
      ofHelm ??
      refusalOfReinstall(steps, hookSteps, options) ??
      (await refusalOfIncompleteInput(input.content.objects, prune.atRisk, {
        ...set,
        signal: run.signal,
      })) ??
      prune.overLimit ??
      (needsLock ? refusalOfSize(set, fromPlain({ ...intent, history })) : undefined)
    );
  };
  const hasFailed = planned.some(({ action }) => action === "failed");
  return {
    set,
    owner,
    policy: policyOf(options),
    isPreview,
    basis: stored && basisOf(stored),
    previous,
    intent,
    steps: hasFailed ? await withBlockers(run, planned, prune.steps) : planned,
    prune: prune.steps,
    input,
    revision,
    hookSteps,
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
    written: lastWriteOf(secret),
    inventory: { ...inventory, members: [...inventory.members.values()] },
  };
}

async function planMembers(
  run: Run,
  set: SetIdentity,
  all: readonly Desired[],
  { stored, seen }: Observation,
  options: PlanningOptions,
): Promise<Pick<SetPlan, "steps" | "createsNamespace">> {
  const members = stored?.inventory.members ?? new Map<string, Member>();
  const { createNamespace = false, earlier } = options;
  const createsNamespace = !stored && createNamespace && (await lacksNamespace(run, set, all));
  const context: Planning = {
    ...stepContextOf(run, set, all, members, options),
    namespace: set.namespace,
    createsNamespace,
    waits: options.wait !== false,
    members,
    earlier,
    checkUnchanged: (it) =>
      checkUnchanged(context, it, members.get(it.id), seen.get(it.id), options),
  };
  const hasNamespace = !!stored || createNamespace || earlier?.namespaces.includes(set.namespace);
  const steps = await (hasNamespace ? planSteps(context, all) : planInNamespace(context, set, all));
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
