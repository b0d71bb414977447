// Makes a stored revision the input of a run: an earlier one for a rollback, the current for a repair.
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { listOf, someOf } from "../../objects/phrases.js";
import { namesOf } from "../charts/live-secrets.js";
import { placesOf, reportStale, rotationIn } from "../charts/rotated-values.js";
import { withSharedPasswords } from "../charts/shared-passwords.js";
import { isHelmHook } from "../hooks/hook-annotations.js";
import type { ApplyOptions } from "../options.js";
import type { Declaration } from "../plan/declaration.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";
import type { HistoryReader } from "./history-reader.js";
import { currentOf, isUnfinished, lastAppliedOf, type RevisionRecord } from "./history.js";
import { crdKeyOf, isFromCrds, type RevisionContent } from "./revision-content.js";
import type { Restored } from "./withheld-values.js";

/** `previous` is the last healthy revision before the current one. */
export interface StoredInput {
  storedRevision: number | "current" | "previous";
  /** If a revision was made of this spec, that one instead. */
  spec?: string;
  /** The revision that must still be the current one. */
  from?: number;
  /** As in a declaration. */
  prunable?: readonly string[];
}

export async function declareStored(
  run: Run,
  set: SetIdentity,
  reader: HistoryReader,
  { storedRevision, spec, from, prunable }: StoredInput,
  { hooks }: ApplyOptions,
): Promise<Declaration> {
  const { records = [] } = (await reader.history()) ?? {};
  const ofSpec = records.findLast((it) => spec && it.spec === spec && !it.isUnapplied);
  const record = ofSpec ?? (await findRevision(set, reader, storedRevision));
  const current = currentOf(await reader.history()) ?? record;
  if (from !== undefined && from !== current.revision)
    throw new KeelsonError("Conflict", `another run has applied revision ${current.revision}`);
  if (record.isUnapplied && hooks !== false) {
    const message = `revision ${record.revision} never came past its first hooks, which a rollback would not run; apply its source instead, or pass --no-hooks`;
    throw new KeelsonError("Refused", message);
  }
  const restored = await loadRevision(reader, record);
  checkWithheld(run, set, record, restored, { isCurrent: record === current });
  const { content } = restored;
  const { source, revision } = record;
  const { namespace } = set;
  // Without the chart, nothing shows which of these it would read back.
  const lookedUp = content.chart?.lookedUp;
  const rotation = await rotationIn(run, content.objects, { lookedUp, namespace });
  if (rotation.values.length > 0) {
    const message = `the live values stay for ${namesOf(rotation.values)}, since the chart reads what was changed by hand`;
    run.emit({ type: "warning", message });
  }
  reportStale(run, rotation, "check it, or render the chart again");
  const rotated = placesOf(rotation, namespace);
  if (record === current) return { content, source, rotated, isStored: true };
  const applied = lastAppliedOf(await reader.history());
  const earlier = applied && (await reader.load(applied));
  const target = withSharedPasswords(content, earlier?.content, namespace);
  return {
    content: withCrdsOf((await reader.load(current))?.content, target),
    source,
    message: `rollback to ${revision}`,
    marks: { builtFolder: record.builtFolder, spec: record.spec },
    rotated,
    isStored: true,
    rollbackOf: revision,
    prunable,
    hasRunJobs: !record.isUnapplied,
  };
}

/** Rejects if a member's withheld values are lost, and warns where the live ones stand in for them. */
export function checkWithheld(
  run: Run,
  set: SetIdentity,
  { revision }: RevisionRecord,
  { content, places }: Restored,
  { isCurrent }: { isCurrent: boolean },
): void {
  const members = content.objects.filter((it) => !isHelmHook(it)).map(refOf);
  const among = (some: Restored["places"]): ObjectRef[] => {
    const ids = new Set(some.map(({ ref }) => idOf(ref)));
    return members.filter((it) => ids.has(idOf(it)));
  };
  const lacks = `revision ${revision} holds no values of Secrets outside the namespace ${set.namespace}`;
  const lost = among(places.filter(({ state }) => state === "missing"));
  if (lost.length > 0) {
    const message = `${lacks}, and the cluster no longer has those of ${someOf(lost)}; apply the source instead, or restore them first`;
    throw new KeelsonError("Refused", message, { object: lost[0] });
  }
  if (isCurrent || among(places).length === 0) return;
  const message = `${lacks}, so the live values of ${someOf(among(places))} are used`;
  run.emit({ type: "warning", message });
}

export async function findRevision(
  set: SetIdentity,
  reader: HistoryReader,
  wanted: StoredInput["storedRevision"],
): Promise<RevisionRecord> {
  const { records = [] } = (await reader.history()) ?? {};
  const found =
    wanted === "current"
      ? records.at(-1)
      : wanted === "previous"
        ? previousAmong(records)
        : records.find(({ revision }) => revision === wanted);
  if (found) return found;
  const notFound = (message: string): KeelsonError => new KeelsonError("NotFound", message);
  if (records.length === 0) {
    const hasNone = `the set ${set.name} has no history yet; the next run that changes it stores a revision`;
    throw notFound((await reader.stored) ? hasNone : noSuchSet(set));
  }
  const numbers = records.map(({ revision }) => String(revision)).reverse();
  const what = wanted === "previous" ? "healthy revision before this one" : `revision ${wanted}`;
  throw notFound(
    `the set ${set.name} has no ${what}; its history has the ${numbers.length > 1 ? "revisions" : "revision"} ${listOf(numbers, 20)}`,
  );
}

export async function loadRevision(
  reader: HistoryReader,
  record: RevisionRecord,
): Promise<Restored> {
  const loaded = await reader.load(record);
  if (loaded) return loaded;
  const why = record.isUnstored ? "was not stored" : "is gone, damaged or not known to be ours";
  throw new KeelsonError("NotFound", `the content of revision ${record.revision} ${why}`);
}

/** A rollback that was cut off is finished, not turned round. Without waits, no revision is healthy. */
function previousAmong(records: readonly RevisionRecord[]): RevisionRecord | undefined {
  const [current, ...earlier] = records.toReversed();
  if (current?.rollbackOf !== undefined && !current.outcome) return current;
  const resumed = current?.outcome === "Failed" ? current.rollbackOf : undefined;
  return (
    earlier.find((it) => it.revision === resumed && !isUnfinished(it)) ??
    earlier.find(({ outcome }) => outcome === "Healthy") ??
    earlier.find((it) => !isUnfinished(it))
  );
}

/** An older CRD could drop fields or versions that stored objects have, so `crds/` only moves forward. */
export function withCrdsOf(
  current: RevisionContent | undefined,
  target: RevisionContent,
): RevisionContent {
  if (!target.chart) return target;
  // A chart may have moved a CRD from `crds/` to its templates.
  const crds = (current?.objects ?? [])
    .filter((it) => isFromCrds(target, it) || (current && isFromCrds(current, it)))
    .map(crdKeyOf);
  const isCarried = (object: KubeObject): boolean => crds.includes(crdKeyOf(object));
  const swap = (list: "objects" | "rendered"): RevisionContent["objects"] => [
    ...(current?.[list] ?? current?.objects ?? []).filter(isCarried),
    ...(target[list] ?? target.objects).filter((it) => !isFromCrds(target, it) && !isCarried(it)),
  ];
  return {
    ...target,
    objects: swap("objects"),
    rendered: (target.rendered ?? current?.rendered) && swap("rendered"),
    chart: { ...target.chart, crds },
    skipCrds: current?.skipCrds,
  };
}
