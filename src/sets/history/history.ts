// The index of a set's revisions, which its inventory holds. The property names are stored.
import type { SourceTitle } from "../../sources/source.js";
import type { HookProgress } from "../hooks/hook-progress.js";

/** How a revision ended. `Applied` means that its health was not awaited. */
export type RevisionOutcome = "Healthy" | "Applied" | "Failed";

/** One revision of a set, as its history lists it. */
export interface RevisionSummary {
  /** Its number, from 1. A set that took over a Helm release goes on from the release's number. */
  revision: number;
  /** When its first run began, as an ISO time. */
  time: string;
  /** Who applied it, as the API server knows them, or the Manifest that did. */
  user: string;
  /** The chart and its version, or where the objects were read. */
  source: string;
  /** How it ended. */
  outcome: RevisionOutcome;
  /** What its user said of it. */
  message: string;
}

export interface RevisionRecord extends Omit<RevisionSummary, "outcome"> {
  /** Random, and part of its Secrets' names, so that two runs never write the same Secret. */
  id: string;
  /** Absent until a run has ended it. */
  outcome?: RevisionOutcome;
  /** Of what it declares, without the values of Secrets. */
  digest: string;
  isChart?: true;
  hasDeleteHooks?: true;
  /** Some of its values were decrypted or read from a Secret, and only its content says which. */
  hasSensitive?: true;
  /** It has no Secrets, by choice or since they could not be written. */
  isUnstored?: true;
  /** It was replaced before any of its members was written. */
  isUnapplied?: true;
  /** A chart's Secrets in other namespaces were written, so their live values are its render's. */
  hasWrittenSecrets?: true;
  /** The folder of a commit or an artifact that it was built or rendered from. */
  builtFolder?: string;
  /** Stands for the spec that a Fleet gave its Manifest, which can then return to it with no source. */
  spec?: string;
  /** The commit of a ref that the controller follows. Unlike a status, it outlasts a restore of the hub. */
  followed?: SourceTitle;
  rollbackOf?: number;
  /** The digests of its Jobs that an earlier revision ran, and that are therefore left out. */
  finishedJobs?: string[];
}

export interface History {
  /** Oldest first. The last is the current revision. */
  records: RevisionRecord[];
  limit: number;
  /** Present while the current revision has hooks to run. */
  hooks?: HookProgress;
  /** A hook that may still be running, though its revision was given up. The next hook waits for it. */
  leftRunning?: HookProgress["running"];
  /** Present while the set is being deleted. */
  deleteHooks?: HookProgress;
  /** The Helm release that the set took over. */
  release?: {
    /** The ids of its hooks, which the set's hooks may replace. */
    hooks: string[];
    /** Its Secrets have yet to be relabelled. */
    isListedByHelm?: true;
  };
}

export const defaultHistoryLimit = 10;

export function currentOf(history: History | undefined): RevisionRecord | undefined {
  return history?.records.at(-1);
}

/** Whether a run has yet to bring the revision to a good end. */
export function isUnfinished({ outcome }: RevisionRecord): boolean {
  return outcome === undefined || outcome === "Failed";
}

/** Those that live objects may be of: every revision since the last that was finished. */
export function liveRecordsOf(history: History | undefined): RevisionRecord[] {
  const records = history?.records ?? [];
  const finished = records.findLastIndex((it) => !isUnfinished(it));
  return records.slice(Math.max(0, finished));
}

/** Whether the current revision has yet to come past its first hooks, and so has written no member. */
export function isBeforeMembers(history: History | undefined): boolean {
  return !!history?.hooks?.events.some((it) => it.startsWith("pre-"));
}

/** The last revision that may have written members. */
export function lastAppliedOf(history: History | undefined): RevisionRecord | undefined {
  const records = history?.records.slice(0, isBeforeMembers(history) ? -1 : undefined);
  return records?.findLast((it) => !it.isUnapplied);
}

export function unfinishedHooksOf(
  history: History | undefined,
): Pick<HookProgress, "events" | "running"> {
  return history?.hooks ?? { events: [], running: history?.leftRunning };
}

/** What a rollback returns to: the last healthy revision, and the last that did not fail. */
export function fallbacksAmong(records: readonly RevisionRecord[]): RevisionRecord[] {
  return [
    records.findLast(({ outcome }) => outcome === "Healthy"),
    records.findLast((it) => !isUnfinished(it)),
  ].filter((it) => it !== undefined);
}

/** Keeps the last `limit` and the current one, and with any limit what a rollback would return to. */
export function trimmed(history: History): History {
  const { records, limit } = history;
  const fallbacks = fallbacksAmong(records);
  const isKept = (record: RevisionRecord, index: number): boolean =>
    index >= records.length - Math.max(1, limit) || (limit > 0 && fallbacks.includes(record));
  return { ...history, records: records.filter(isKept) };
}

export function withCurrent(history: History, fields: Partial<RevisionRecord>): History {
  const last = history.records.length - 1;
  const records = history.records.map((it, index) => (index === last ? { ...it, ...fields } : it));
  return { ...history, records };
}

/** False until a run has come past the pre-install hooks. A set's lost inventory leaves its history. */
export function isInstalledBy(
  history: History | undefined,
  stored: { inventory: { deleted?: true } } | undefined,
): boolean {
  if (history) return !history.hooks?.events.includes("pre-install");
  return !!stored && !stored.inventory.deleted;
}
