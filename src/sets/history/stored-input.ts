// Makes a stored revision the input of a run: an earlier one for a rollback, the current for a repair.
import { KeelsonError } from "../../objects/errors.js";
import { idOf, refOf } from "../../objects/identity.js";
import { listOf, someOf } from "../../objects/phrases.js";
import { isHelmHook } from "../hooks/hook-annotations.js";
import type { Declaration } from "../plan/declaration.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";
import type { HistoryReader, LoadedRevision } from "./history-reader.js";
import { currentOf, isUnfinished, type RevisionRecord } from "./history.js";
import { isFromCrds, type RevisionContent } from "./revision-content.js";

/** `previous` is the last healthy revision before the current one. */
export interface StoredInput {
  storedRevision: number | "current" | "previous";
  /** The revision that must still be the current one. */
  from?: number;
}

export async function declareStored(
  set: SetIdentity,
  reader: HistoryReader,
  { storedRevision, from }: StoredInput,
): Promise<Declaration> {
  const record = await findRevision(set, reader, storedRevision);
  const current = currentOf(await reader.history()) ?? record;
  if (from !== undefined && from !== current.revision)
    throw new KeelsonError("Conflict", `another run has applied revision ${current.revision}`);
  const { content, missing } = await loadRevision(reader, record);
  const needed = new Set(
    content.objects
      .filter((it) => !isHelmHook(it))
      .map(refOf)
      .map(idOf),
  );
  const lost = missing.filter((ref) => needed.has(idOf(ref)));
  if (lost.length > 0) {
    const message = `revision ${record.revision} holds no values of Secrets outside the namespace ${set.namespace}, and the cluster no longer has those of ${someOf(lost)}; apply the source instead, or restore them first`;
    throw new KeelsonError("Refused", message, { object: lost[0] });
  }
  const { source, revision } = record;
  if (record === current) return { content, source };
  return {
    content: withCrdsOf((await reader.load(current))?.content, content),
    source,
    message: `rollback to ${revision}`,
    rollbackOf: revision,
    hasRunJobs: !record.isUnapplied,
  };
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
  throw notFound(`the set ${set.name} has no ${what}; its history has ${listOf(numbers, 20)}`);
}

export async function loadRevision(
  reader: HistoryReader,
  record: RevisionRecord,
): Promise<LoadedRevision> {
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
    earlier.find(({ revision }) => revision === resumed) ??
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
  const swap = (list: "objects" | "rendered"): RevisionContent["objects"] => [
    ...(current ? (current[list] ?? current.objects).filter((it) => isFromCrds(current, it)) : []),
    ...(target[list] ?? target.objects).filter((it) => !isFromCrds(target, it)),
  ];
  return {
    ...target,
    objects: swap("objects"),
    rendered: (target.rendered ?? current?.rendered) && swap("rendered"),
    chart: { ...target.chart, crds: current?.chart?.crds ?? [] },
    skipCrds: current?.skipCrds,
  };
}
