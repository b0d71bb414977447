// Builds a resource's status from a reconcile's result, and applies the timeout.
import { formatDuration } from "../../objects/duration.js";
import type { Condition } from "../../objects/kube-object.js";
import type { ReconcileResult } from "../reconciler/reconcile-scope.js";
import type { Settings } from "../reconciler/settings.js";
import type { Draft, DraftCondition } from "./draft.js";
import {
  abridged,
  conditionsFor,
  connectingReason,
  isRetryPending,
  reconcileAtAnnotation,
  sourceRevisionOf,
  type Reconciled,
  type Status,
  type StatusSummary,
} from "./status.js";
import { summaryOfTimeout } from "./summaries.js";

export interface Report {
  summary: StatusSummary;
  status: Status;
  /** The operator's own. They are set among the live conditions. */
  conditions: (DraftCondition & Pick<Condition, "observedGeneration">)[] | undefined;
  /** When `Processing` turns into `Error`. */
  deadline: number | undefined;
}

/** These reasons wait for something outside the resource, and never time out. */
const untimed = ["Suspended", "DependencyNotReady", "ClusterChanged", connectingReason];

export function reportOf(
  resource: Reconciled,
  result: ReconcileResult,
  given: StatusSummary,
  { timeout, suspend, observedSource, fromFleet, targetNamespace }: Settings,
  now: number,
  draft?: Draft,
): Report {
  const { metadata, status: before = {} } = resource;
  const digest = result.spec?.digest ?? before.attempt?.digest ?? "";
  const continues =
    before.observedGeneration === metadata.generation &&
    before.attempt?.digest === digest &&
    !isRetryPending(resource);
  const timed = given.state === "Processing" && !untimed.includes(given.reason);
  const started = { digest, since: new Date(now).toISOString() };
  const attempt = timed ? (continues ? before.attempt : started) : undefined;
  const deadline = attempt && Date.parse(attempt.since) + timeout;

  const late = deadline !== undefined && now >= deadline;
  const current = late ? summaryOfTimeout(given, formatDuration(timeout)) : given;
  const { redact = (text: string): string => text } = result;
  // The first line of a Ready message only counts objects.
  const redacted =
    current.reason === "Ready" ? current.message.replace(/\n.*/s, redact) : redact(current.message);
  const stated = current.reason === "Ready" ? redacted : withCauseFirst(redacted);
  const warnings = warningsOf(result).map((warning) => `warning: ${warning}`);
  const message = [stated, ...warnings].join("\n");
  const summary = { ...current, message };
  const isInPlace = result.applied || result.isNewRevision === false;
  const earlier = { revision: sourceRevisionOf(before), source: before.source };
  const last =
    result.stored && result.stored.revision !== earlier.revision ? result.stored : earlier;
  const revision = isInPlace ? result.spec?.revision : last.revision;
  const applied = isInPlace || result.stored ? fromFleet?.revision : before.revision;
  const members = result.inventory && [...result.inventory.members.values()];
  const owned = members?.filter(({ ownerUid }) => ownerUid === metadata.uid);
  const status: Status = {
    ...draft?.fields,
    state: metadata.deletionTimestamp ? "Deleting" : summary.state,
    observedGeneration: metadata.generation,
    observedSource: suspend ? before.observedSource : observedSource,
    ...(fromFleet?.revision ? { revision: applied, sourceRevision: revision } : { revision }),
    source: isInPlace ? result.spec?.title : last.source,
    ...(isInPlace && result.setName && { setName: result.setName, setNamespace: targetNamespace }),
    objects: result.objects ?? before.objects,
    ...(owned && { ownedObjects: owned.length || undefined }),
    appliedDigest: appliedDigestOf(result, before),
    attempt,
    lastHandledReconcileAt:
      given.reason === connectingReason
        ? before.lastHandledReconcileAt
        : metadata.annotations?.[reconcileAtAnnotation],
    conditions: conditionsFor(before.conditions, summary, metadata.generation),
  };
  const conditions = draft?.conditions.map(({ message = "", ...rest }) => ({
    ...rest,
    message: abridged(redact(message)),
    observedGeneration: metadata.generation,
  }));
  return { summary, status, conditions, deadline: late ? undefined : deadline };
}

/** Moves a list's first item up to its heading, since tables and alerts show only one line. */
function withCauseFirst(message: string): string {
  return message.replace(/^(.*?):?\n {2}(?=\S)/, "$1: ");
}

export function warningsOf({ warnings = [], redact }: ReconcileResult): string[] {
  return [...new Set(warnings)].map((it) => redact?.(it) ?? it);
}

/** Cleared once another revision may be partly written, so that a rollback is not taken for drift. */
function appliedDigestOf(
  { spec, complete, isNewRevision, inventory }: ReconcileResult,
  before: Status,
): string | undefined {
  if (complete || isNewRevision === false) return spec?.digest;
  return spec && inventory && spec.digest !== before.appliedDigest
    ? undefined
    : before.appliedDigest;
}
