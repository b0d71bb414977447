// The diff of a chart, a stored revision or decrypted files, where any object may hold a secret value.
import type { Changes } from "../../apply/changes.js";
import { getLive } from "../../apply/live/live-state.js";
import { ownerNameOf } from "../../apply/owner.js";
import { fieldChanges } from "../../apply/plan/compare.js";
import { keyOf, pairItems } from "../../apply/plan/item-pairs.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { copyMaskerOf, type CopyMasker, type SecretSource } from "../../masking/copy-masking.js";
import { textsOf } from "../../masking/embedded-secrets.js";
import { isHeld, writes, type PlanEntry, type RunEvent } from "../../objects/change-set.js";
import { hasCode } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupBy } from "../../objects/grouping.js";
import { isDnsLabel } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import { isFields } from "../../objects/kube-object.js";
import { HistoryReader } from "../history/history-reader.js";
import { currentOf, liveRecordsOf, type History } from "../history/history.js";
import { parsedContent } from "../history/revision-content.js";
import { readInventory } from "../inventory/inventory-secret.js";
import { identifySet, type SetIdentity } from "../set-identity.js";
import { diffOf, type SetPlan } from "./set-plan.js";

/** As `diffOf`. It reads nothing more unless the diff shows an object. */
export async function maskedDiffOf(run: Run, plan: SetPlan): Promise<Changes> {
  const { isStored, content } = plan.input;
  const current = currentOf(plan.basis?.inventory.history);
  const hasSecrets =
    plan.steps.some(({ desired }) => desired.secretPaths.length > 0) ||
    plan.prune.some(({ item }) => isSecret(item.ref));
  const hasCopies =
    hasSecrets ||
    (isStored ?? content.chart ?? content.sensitive ?? current?.isChart ?? current?.hasSensitive);
  const givers = giversOf(run, plan);
  if ((!hasCopies && givers.length === 0) || !showsObjects(plan)) return diffOf(run, plan);
  const maskCopies = copyMaskerOf(await secretSourcesOf(run, plan, givers), plan.set.namespace);
  const shown = new Map<PlanEntry, PlanEntry>();
  const show = (entry: PlanEntry): PlanEntry => {
    const safe = shown.get(entry) ?? maskedEntry(entry, maskCopies);
    shown.set(entry, safe);
    return safe;
  };
  const emit = (event: RunEvent): void =>
    run.emit(event.type === "change" ? { ...event, entry: show(event.entry) } : event);
  const { entries, error } = await diffOf({ ...run, emit }, plan);
  return { entries: entries.map(show), error };
}

function showsObjects({ steps, prune, hookSteps }: SetPlan): boolean {
  return (
    steps.some((step) => writes(step) || isHeld(step)) ||
    prune.some(({ action }) => action === "deleted") ||
    hookSteps.length > 0
  );
}

/** The sets that the adopted objects come from. Only their revisions know what was decrypted for them. */
function giversOf({ owner }: Run, { steps, set }: SetPlan): SetIdentity[] {
  const names = steps.flatMap(
    ({ action, live }) => (action === "adopted" && live && ownerNameOf(owner, live)) || [],
  );
  return [...groupBy(names, (it) => `${it.namespace}/${it.name}`).values()]
    .flatMap(([it]) =>
      it && [it.name, it.namespace].every(isDnsLabel)
        ? identifySet(owner, it.name, it.namespace)
        : [],
    )
    .filter(({ applySetId }) => applySetId !== set.applySetId);
}

/** Undefined stands for a revision that is needed, and lost. */
async function liveRevisionsOf(
  run: Run,
  set: SetIdentity,
  history: History | undefined,
): Promise<(SecretSource | undefined)[]> {
  const reader = new HistoryReader(run, set, Promise.resolve(undefined));
  return run.map(liveRecordsOf(history), async (it) => {
    const loaded = await reader.load(it).catch(unlessOutage);
    return loaded?.content ?? (it.hasSensitive ? undefined : { objects: [] });
  });
}

async function secretSourcesOf(
  run: Run,
  plan: SetPlan,
  givers: readonly SetIdentity[],
): Promise<SecretSource[]> {
  const { set, input, steps, prune, adoption, basis } = plan;
  const leaving = prune.map(({ item }) => item.ref).filter(isSecret);
  const ofGiver = (giver: SetIdentity): Promise<(SecretSource | undefined)[]> =>
    readInventory(run, giver).then(
      (stored) => liveRevisionsOf(run, giver, stored?.inventory.history),
      (error: unknown) => (hasCode(error, "Refused") ? [undefined] : [unlessOutage(error)]),
    );
  const [own, others, left] = await Promise.all([
    liveRevisionsOf(run, set, basis?.inventory.history),
    run.map(givers, ofGiver),
    run.map(leaving, (ref) => getLive(run, ref).catch(unlessOutage)),
  ]);
  const revisions = [...own, ...others.flat()];
  const isUnknown = revisions.includes(undefined);
  const live = [...steps.map((step) => step.live), ...left].filter((it) => it !== undefined);
  return [
    parsedContent(input.content),
    ...(adoption ? [adoption.input.content] : []),
    ...revisions.flatMap((it) => it ?? []),
    { objects: live },
    ...(isUnknown ? [await unknownAmong(run, plan)] : []),
  ];
}

/** Without its revision, any live value that the input lacks may be one that was decrypted. */
async function unknownAmong(run: Run, { steps, prune, input }: SetPlan): Promise<SecretSource> {
  const left = await run.map(prune, ({ item }) => getLive(run, item.ref).catch(unlessOutage));
  const objects = [...steps.filter(writes).map((it) => it.live), ...left].filter((it) => !!it);
  const declared = new Set(textsOf(parsedContent(input.content).objects));
  const values = objects.flatMap((it) =>
    textsOf({ ...it, metadata: it.metadata.annotations, status: null }),
  );
  return { objects, sensitive: values.filter((it) => !declared.has(it)) };
}

export function maskedEntry(entry: PlanEntry, maskCopies: CopyMasker): PlanEntry {
  const { before: live, after: planned } = entry;
  const before = live && maskCopies(live, alignedWith(live, planned), "before");
  const after = planned && maskCopies(planned, alignedWith(planned, live), "after");
  // The same changes in the same order. An item's key may be a copy too, so names are made anew.
  const shown = entry.fields && fieldChanges(live, planned, [], { before, after });
  const fields = shown?.map((field, at) => ({ ...entry.fields?.[at], ...field }));
  const renamed = <T extends { field: string }>(it: T): T => ({
    ...it,
    field: maskCopies(it.field),
  });
  return {
    ...entry,
    ...(entry.conflicts && { conflicts: entry.conflicts.map(renamed) }),
    ...(entry.added && { added: entry.added.map(renamed) }),
    ...(before && { before }),
    ...(after && { after }),
    ...(fields && { fields }),
  };
}

/** Facing all is quadratic. With more new texts in a list, each faces the one in its place. */
const mostFaced = 100;

/**
 * `other`, with each list item at the index of its counterpart in `value`, where the masker looks
 * for it. A keyless text may have been replaced by any that is new in its list, so it faces all.
 */
function alignedWith(value: unknown, other: unknown): unknown {
  if (isFields(value) && isFields(other)) {
    const fields = Object.entries(other).map(([key, it]) => [
      key,
      alignedWith(fieldAt(value, key), it),
    ]);
    return Object.fromEntries(fields);
  }
  if (!Array.isArray(value) || !Array.isArray(other)) return other;
  const [items, others]: [unknown[], unknown[]] = [value, other];
  const { pairs } = pairItems(items, others);
  const [known, paired] = [new Set(items), new Set(pairs.values())];
  const fresh = others.filter((it, at) => !paired.has(at) || !known.has(it));
  const unpaired = others.filter((_, at) => !paired.has(at));
  let replaced = 0;
  const aligned = items.map((item, at) => {
    const counterpart = others[pairs.get(at) ?? -1];
    if (typeof item === "object") return alignedWith(item, counterpart ?? unpaired[replaced++]);
    const key = keyOf(item);
    const isSure = counterpart === item || (key !== undefined && key === keyOf(counterpart));
    return isSure || fresh.length === 0 || fresh.length > mostFaced ? counterpart : fresh;
  });
  // The masker also finds an item by its name.
  return [...aligned, ...unpaired];
}
