import { formatDuration } from "../../objects/duration.js";
import type { ReconcileResult, Settings } from "../reconciler/reconcile-scope.js";
import {
  conditionsFor,
  reconcileAtAnnotation,
  type Reconciled,
  type Status,
  type StatusSummary,
} from "./status.js";
import { overdue } from "./summaries.js";

/** What is to be said after a reconcile. */
export interface Report {
  verdict: StatusSummary;
  status: Status;
  /** When what is still on its way will count as failed. */
  deadline: number | undefined;
}

/** These wait for something other than the resource itself, and so never time out. */
const untimed = ["Suspended", "DependencyNotReady", "ClusterChanged"];

export function reportOf(
  { metadata, status: before = {} }: Reconciled,
  found: ReconcileResult,
  finding: StatusSummary,
  { timeout, suspend, observedSource }: Settings,
  now: number,
): Report {
  const digest = found.spec?.digest ?? before.attempt?.digest ?? "";
  const continues =
    before.observedGeneration === metadata.generation && before.attempt?.digest === digest;
  const timed = finding.state === "Processing" && !untimed.includes(finding.reason);
  const started = { digest, since: new Date(now).toISOString() };
  const attempt = timed ? (continues ? before.attempt : started) : undefined;
  const deadline = attempt && Date.parse(attempt.since) + timeout;

  const late = deadline !== undefined && now >= deadline;
  const judged = late ? overdue(finding, formatDuration(timeout)) : finding;
  const redact = judged.reason === "Ready" ? undefined : found.spec?.redact;
  const warnings = warningsOf(found).map((warning) => `warning: ${warning}`);
  const message = [redact?.(judged.message) ?? judged.message, ...warnings].join("\n");
  const verdict = { ...judged, message };
  const isInPlace = found.applied || found.isNewRevision === false;
  const status: Status = {
    state: metadata.deletionTimestamp ? "Deleting" : verdict.state,
    observedGeneration: metadata.generation,
    observedSource: suspend ? before.observedSource : observedSource,
    revision: isInPlace ? found.spec?.revision : before.revision,
    objects: found.objects ?? before.objects,
    appliedDigest: appliedDigestOf(found, before),
    attempt,
    lastHandledReconcileAt: metadata.annotations?.[reconcileAtAnnotation],
    conditions: conditionsFor(before.conditions, verdict, metadata.generation),
  };
  return { verdict, status, deadline: late ? undefined : deadline };
}

export function warningsOf({ warnings = [], spec }: ReconcileResult): string[] {
  return [...new Set(warnings)].map((it) => spec?.redact?.(it) ?? it);
}

/** Once another revision may have been written in part, going back to the last one is no drift. */
function appliedDigestOf(
  { spec, complete, isNewRevision, inventory }: ReconcileResult,
  before: Status,
): string | undefined {
  if (complete || isNewRevision === false) return spec?.digest;
  return spec && inventory && spec.digest !== before.appliedDigest
    ? undefined
    : before.appliedDigest;
}
