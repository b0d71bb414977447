// Decides what is new in one reconcile of a Manifest: a rollout, a failure, or drift.
import { conditionOf, trueCondition } from "../../health/conditions.js";
import { writes } from "../../objects/change-set.js";
import type { Reconcile } from "../reconciler/reconcile-scope.js";
import type { Reconciled } from "../status/status.js";
import { describeChanges } from "../status/summaries.js";
import type { Notice } from "./payloads.js";

/** A failure that comes and goes is told once in this time. */
const relapsePeriod = 3_600_000;

/** What is no longer news. A status shows only the last state, which an outage or an edit replaces. */
export interface Known {
  digest?: string;
  /** By reason. */
  failures: Record<string, { message: string; at: number; hasRecovered?: boolean }>;
  /** The lines that reported drift. */
  drift: string[];
  /** The new revision's objects are healthy, but the Manifest is not Ready yet. */
  owesRolledOut?: boolean;
}

interface News {
  notices: Notice[];
  drift: string[];
  known: Known;
}

/** Without `earlier`, as after a restart, whatever the status showed counts as known. */
export function newsOf(reconcile: Reconcile, earlier: Known | undefined, now: number): News {
  const { before, after, result } = reconcile;
  const known = { ...(earlier ?? knownFrom(before, now)) };
  const { digest = known.digest, revision, title: source } = result.spec ?? {};
  if (known.digest && digest !== known.digest) known.failures = {};
  known.digest = digest;
  const { status, reason = "", message = "" } = conditionOf(after, "Ready") ?? {};
  const notices: Notice[] = [];

  // After a restore the status is gone, and the set is as it was.
  const isRestored = before.status?.revision === undefined && !result.wrote;
  if (result.isNewRevision) known.owesRolledOut = result.complete && !isRestored;
  if (status === "True" && known.owesRolledOut) {
    notices.push({ event: "RolledOut", message, revision, source });
    known.owesRolledOut = false;
  }

  if (hasFailed(after)) {
    const last = known.failures[reason];
    // A source that cannot be read has no digest.
    const isEdited = before.status?.observedSource !== after.status?.observedSource;
    const isAlike = last?.message === message;
    const isKnown =
      last && (last.hasRecovered ? isAlike && now - last.at < relapsePeriod : isAlike || !isEdited);
    if (!isKnown)
      notices.push({ event: "Halted", message: `${reason}: ${message}`, revision, source });
    known.failures = { ...known.failures, [reason]: { message, at: isKnown ? last.at : now } };
  } else if (status === "True" || reason === "Drifted") {
    const failures = Object.entries(known.failures);
    known.failures = Object.fromEntries(
      failures.map(([key, it]) => [key, { ...it, hasRecovered: true }]),
    );
  }

  const reported = reportedDrift(after);
  const drift = reported.some((line) => !known.drift.includes(line)) ? [message] : [];
  if (status === "True" || reason === "Drifted") known.drift = reported;
  return { notices, drift: [...drift, ...repairedDrift(reconcile)], known };
}

function knownFrom(resource: Reconciled, now: number): Known {
  const { reason = "", message = "" } = conditionOf(resource, "Ready") ?? {};
  return {
    digest: resource.status?.attempt?.digest,
    failures: hasFailed(resource) ? { [reason]: { message, at: now } } : {},
    drift: reportedDrift(resource),
  };
}

function hasFailed(resource: Reconciled): boolean {
  return resource.status?.state === "Error" || !!trueCondition(resource, "Stalled");
}

/** After its heading, the message has a line for each object. */
function reportedDrift(resource: Reconciled): string[] {
  const { reason, message = "" } = conditionOf(resource, "Ready") ?? {};
  return reason === "Drifted" ? message.split(/^[^:\n]*: |\n {2}/).slice(1) : [];
}

/** A write is a repair if it is of the revision that was healthy before, from its source or stored. */
function repairedDrift({ before, after, result }: Reconcile): string[] {
  const { isNewRevision, isNewRender, sourceFailure, changes = [], redact } = result;
  const isOfSameRevision = sourceFailure
    ? before.status?.appliedDigest && before.status.revision === after.status?.revision
    : isNewRevision === false && !isNewRender;
  const repairs = changes.filter((it) => writes(it) && !it.hook);
  if (!isOfSameRevision || repairs.length === 0) return [];
  const text = `repaired: ${describeChanges(repairs)}`;
  return [redact?.(text) ?? text];
}
