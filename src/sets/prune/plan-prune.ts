// Plans whether to delete, release or keep each member that has left the input.
import { leaves } from "../../apply/delete/delete-step.js";
import { planDeletes, type DeleteContext } from "../../apply/delete/plan-deletes.js";
import { requiredBy } from "../../apply/delete/references.js";
import { specDigestOf } from "../../apply/delete/referrers.js";
import { settleRefusals } from "../../apply/delete/refused-deletes.js";
import type { LiveState } from "../../apply/live/live-state.js";
import { hasLabels } from "../../apply/owner.js";
import type { Run } from "../../apply/run.js";
import type { Problem } from "../../objects/advice.js";
import { writes } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { generatorOf } from "../../objects/generated-name.js";
import { groupOf, idOf, type ObjectRef } from "../../objects/identity.js";
import { refsOf, type Member, type Members, type MemberStep } from "../inventory/inventory.js";
import type { Policy } from "../options.js";
import type { SetPlan } from "../plan/set-plan.js";
import type { SetIdentity } from "../set-identity.js";
import { exceedsLimit, refusalOfMassDeletion } from "./deletion-limit.js";
import { movingMembers } from "./moving-members.js";
import { guardedDeletion, type Staying } from "./prune-guards.js";

interface PrunePlan {
  steps: MemberStep[];
  entries: Member[];
  /** What this run or a later one would delete or release. */
  atRisk: ObjectRef[];
  overLimit?: Problem;
}

interface Pruning extends Pick<SetPlan, "steps" | "input"> {
  /** The set's members before the run. */
  before: Members;
  /** The old members and the new. */
  members: Members;
  seen: ReadonlyMap<string, LiveState>;
}

const notPruned = { action: "kept", reason: "NoPrune", message: "pruning is off" } as const;

export async function planPrune(
  run: Run,
  set: SetIdentity,
  pruning: Pruning,
  policy: Policy,
): Promise<PrunePlan> {
  const { before } = pruning;
  const { maxDeletes, prune = true } = policy;
  const departed = departedMembers(pruning);
  if (departed.length === 0) return { steps: [], entries: [], atRisk: [] };
  const written = pruning.steps.filter(writes);
  const previews = new Map(written.map((it) => [it.desired.id, it.preview ?? it.desired.object]));
  const spared = [
    ...unseenByRender(departed, pruning),
    ...notPrunable(departed, pruning),
    ...(prune ? await movingMembers(departed, pruning, set, run.signal) : []),
  ];
  const judged = departed.filter((it) => !spared.some(({ item }) => item === it));
  const planned = prune
    ? await planDeletes(pruneContextOf(run, set, pruning, policy, previews), departed, [
        ...spared,
        ...(policy.verify ? [] : stillNeeded(judged, pruning, set)),
      ])
    : departed.map((item) => ({ item, ...notPruned }));
  const settled = await settleRefusals<Member>(run, planned, { written: [...previews.values()] });
  const steps = markWholeSet(settled, pruning);

  const deletions = steps.filter(startsDeletion);
  // Members planned to stay are not rechecked if deleting them could exceed maxDeletes.
  const staying = steps.filter((step) => !leaves(step));
  const isNearLimit = exceedsLimit([...deletions, ...staying], before.size, maxDeletes);
  const isFinal = (step: MemberStep): boolean =>
    !leaves(step) && !step.patch && (maxDeletes !== undefined || !step.item.left?.allowed);
  const input = pruning.steps.map(({ desired }) => desired.ref);
  return {
    steps: steps.map((step) => ({
      ...step,
      isFinal: step.isFinal ?? (isNearLimit && isFinal(step)),
    })),
    entries: steps.map((step) => entryAfter(step, deletions)),
    atRisk: steps.filter(mayBePruned).map(({ item }) => item.ref),
    overLimit: exceedsLimit(deletions, before.size, maxDeletes)
      ? refusalOfMassDeletion(deletions, before.size, input, maxDeletes)
      : undefined,
  };
}

export function pruneContextOf(
  run: Run,
  set: SetIdentity,
  { steps, input: { hooks }, members }: Pick<Pruning, "steps" | "input" | "members">,
  policy: Policy,
  planned?: Staying["planned"],
): DeleteContext<Member> {
  const all = steps.map(({ desired }) => desired);
  const refs = [...refsOf(all), set.inventory];
  const uids = new Set(all.map(({ id }) => members.get(id)?.uid));
  const required = (): ObjectRef[] =>
    refsOf(all.flatMap(({ object }) => requiredBy(object))).filter((it) => !members.has(idOf(it)));
  const staying = { refs, uids, required, planned, hooks };
  return guardedDeletion(run, set, members, policy, staying);
}

function startsDeletion({ action, live }: MemberStep): boolean {
  return action === "deleted" && !live?.metadata.deletionTimestamp;
}

function departedMembers({ before, steps }: Pruning): Member[] {
  const desired = new Set(steps.map(({ desired }) => desired.id));
  const departed = [...before.values()].filter(({ id }) => !desired.has(id));
  if (departed.length === 0) return [];
  const wasDeclared = (id: string): boolean => before.has(id) && !before.get(id)?.left;
  const of = [...before.keys()].filter(wasDeclared).length;
  const arrivals = steps.map(({ desired }) => desired).filter(({ id }) => !wasDeclared(id));
  const generators = new Set(arrivals.flatMap(({ ref }) => generatorOf(ref) ?? []));
  return departed.map((member) => {
    const hasSuccessor = generators.has(generatorOf(member.ref) ?? "");
    const left = member.left ?? { of, allowed: hasSuccessor || undefined };
    return { ...member, held: undefined, left };
  });
}

/**
 * Sets `left.all` if two or more members leave with no successor, and either all members leave or
 * the input is for other namespaces; or if the input is empty. Overlays often share an object or two elsewhere.
 */
function markWholeSet(planned: MemberStep[], { before, steps }: Pruning): MemberStep[] {
  const leaving = planned.filter(({ item }) => !before.get(item.id)?.left);
  const counted = leaving.filter(({ item }) => !item.left?.allowed);
  const present = counted.filter(
    ({ action, reason }) => action && reason !== "NotOwned" && reason !== "Hook",
  );
  if (present.length < (steps.length > 0 ? 2 : 1)) return planned;
  const of = leaving[0]?.item.left?.of ?? 0;
  const had = [...before.values()].flatMap(({ ref, left }) => (left ? [] : (ref.namespace ?? [])));
  const to = new Set(steps.flatMap(({ desired }) => desired.ref.namespace ?? []));
  const vacated = had.filter((namespace) => !to.has(namespace));
  const isElsewhere =
    vacated.length * 2 > had.length && new Set([...had, ...to]).size > new Set(had).size;
  if (of !== leaving.length && !isElsewhere) return planned;
  const marked = new Set(counted);
  const left = { of, all: true } as const;
  return planned.map((it) => (marked.has(it) ? { ...it, item: { ...it.item, left } } : it));
}

function mayBePruned(step: MemberStep): boolean {
  const { item, action, reason = "" } = step;
  if (leaves(step)) return action !== undefined;
  return !item.left?.allowed && !["NoPrune", "Skip", "Data", "Moving"].includes(reason);
}

/** The inventory's entry. A deletion that has passed the limit needs no flag in later runs. */
function entryAfter(step: MemberStep, deletions: readonly MemberStep[]): Member {
  const { item, live, action, neededBy, dependents = item.dependents } = step;
  const { of = 0 } = item.left ?? {};
  const uid = action === "kept" && live ? live.metadata.uid : item.uid;
  if (startsDeletion(step)) return { ...item, neededBy, left: { of, allowed: true } };
  const isAccepted = item.left?.all && deletions.some((it) => it.item.left?.all);
  return { ...item, uid, neededBy, dependents, ...(isAccepted && { left: { of } }) };
}

/** A template that asks for an API takes an unavailable one for absent, and leaves its objects out. */
function unseenByRender(departed: readonly Member[], { input }: Pruning): MemberStep[] {
  const { unavailable = [] } = input.content.chart?.capabilities ?? {};
  const advice = {
    option: "rerender",
    condition: "once it is back",
    caution: "generated passwords are made anew",
  } as const;
  return departed.flatMap((item): MemberStep[] => {
    const group = groupOf(item.ref.apiVersion);
    const message = `the chart was rendered while ${group} was unavailable`;
    const kept = { action: "kept", reason: "Unverified", message, advice, isFinal: true } as const;
    return unavailable.includes(group) ? [{ item, ...kept }] : [];
  });
}

function notPrunable(departed: readonly Member[], { input }: Pruning): MemberStep[] {
  const whyNot = ({ id, takenOver }: Member): string | false | undefined =>
    input.prunable?.includes(id) === false
      ? "the failed run did not create it"
      : takenOver && input.isStored && "it came from another set, so a rollback leaves it";
  return departed.flatMap((item) => {
    const message = whyNot(item);
    return message ? { item, ...notPruned, message, isFinal: true } : [];
  });
}

/** The members that a workload needed at the last run, where that workload has not changed since. */
function stillNeeded(
  departed: readonly Member[],
  { steps, seen }: Pruning,
  set: SetIdentity,
): MemberStep[] {
  const unchanged = new Map(
    steps.filter(({ action }) => action === "unchanged").map((it) => [it.desired.id, it.live]),
  );
  return departed.flatMap((item): MemberStep[] => {
    const [live, { neededBy }] = [seen.get(item.id), item];
    if (!neededBy || !live || live instanceof KeelsonError || !hasLabels(live, set.labels))
      return [];
    const { id, spec, message } = neededBy;
    // A workload with only metadata was found at the generation that the last run saw.
    const workload = unchanged.get(id);
    const holds = workload && (!workload.spec || specDigestOf(workload) === spec);
    if (!holds || live.metadata.uid !== item.uid) return [];
    return [{ item, live, action: "kept", reason: "InUse", message, neededBy }];
  });
}
