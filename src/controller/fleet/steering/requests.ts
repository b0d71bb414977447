// Reads and answers the annotation with which a person promotes, retries or rolls back a revision.
import type { Fleet } from "../fleet-schema.js";
import { noProgress, type FleetStatus, type RolloutEvent } from "../fleet-status-schema.js";
import { timestamp } from "../../../objects/timestamp.js";
import { goodRevisionsIn, releaseOf, withEvent } from "./history.js";

export const requestAnnotation = "keelson.dev/request";

const onRequest = "on request";
const afterFailure = ", after it ";
const longestComment = 200;
const syntax = "promote REVISION STAGE, retry REVISION or rollback REVISION [GOOD-REVISION]";

export interface Request {
  action: "promote" | "retry" | "rollback";
  /** The Fleet's newest revision, as the person saw it. */
  revision: string;
  /** The stage to approve, or the revision to go back to. */
  argument?: string;
  /** Tells a repeated request from one that was answered, and goes into the history. */
  comment?: string;
}

export function formatRequest({ action, revision, argument, comment }: Request): string {
  return [action, revision, argument, comment && `# ${comment}`].filter(Boolean).join(" ");
}

export function parseRequest(value: string): Request | undefined {
  const pattern = /^(promote|retry|rollback) +([0-9a-f]{12})(?: +([-a-z0-9]+))? *(?:#(.*))?$/s;
  const [, action, revision, argument, comment] = pattern.exec(value.trim()) ?? [];
  if (!revision || (action === "promote" ? !argument : action === "retry" && argument)) return;
  const short = comment?.trimStart().replace(/\s+/g, " ").slice(0, longestComment);
  return { action: action as Request["action"], revision, argument, comment: short };
}

/** The annotation's value, if the controller has yet to answer it. */
export function pendingRequestOf({ metadata, status }: Fleet): string | undefined {
  const value = metadata.annotations?.[requestAnnotation];
  return value && value !== status?.lastRequest?.value ? value : undefined;
}

/** Whether a request with this action is pending, and would be granted. */
export function grantsNow(fleet: Fleet, action: Request["action"]): boolean {
  const request = parseRequest(pendingRequestOf(fleet) ?? "");
  return request?.action === action && !refusalOf(fleet, request);
}

/** Whether a rejection was a person's. */
export function isOnRequest(rejection: string | undefined): boolean {
  return rejection?.startsWith(onRequest) ?? false;
}

/** Where a rollback goes unless it names a revision. */
export function defaultRollbackOf(status: FleetStatus): string | undefined {
  return goodRevisionsIn(status).find((id) => id !== status.revision);
}

/** Why the request cannot be granted, if it cannot. */
export function refusalOf(
  { spec, status = {} }: Fleet,
  request: Request | undefined,
): string | undefined {
  if (!request) return `${requestAnnotation} must be ${syntax}`;
  const { action, revision, argument } = request;
  const { rollout = {} } = status;
  const isRolledBack = rollout.rejection !== undefined;
  if (revision !== status.revision)
    return `the newest revision is ${status.revision ?? "not made yet"}, and not ${revision}`;
  if (action === "retry") {
    const hasFailed = isRolledBack || (status.failed ?? 0) > 0;
    return hasFailed ? undefined : `revision ${revision} has failed on no cluster`;
  }
  if (action === "promote") {
    const manual = spec.rollout.stages?.filter((it) => it.approval === "Manual") ?? [];
    const empty = status.stages?.filter((it) => it.clusters === 0) ?? [];
    if (![...manual, ...empty].some(({ name }) => name === argument))
      return `no stage named ${argument} has approval: Manual`;
    return isRolledBack ? `revision ${revision} is rolled back; retry it first` : undefined;
  }
  const earlier = goodRevisionsIn(status).filter((id) => id !== revision);
  if (spec.template.suspend) return "template.suspend is set, so no cluster would apply a rollback";
  if (earlier.length === 0) return `no revision before ${revision} is known to be good`;
  if (argument && !earlier.includes(argument))
    return `${argument} is no earlier good revision; those are ${earlier.join(", ")}`;
  // Someone who wants the previous release must not be told that it is back when it is not.
  const other = earlier.find((id) => releaseOf(status, id) !== releaseOf(status, revision));
  if (!argument && !isRolledBack && other && other !== earlier[0])
    return `revision ${revision} has the same source and values as ${earlier[0]}; roll back --to ${earlier[0]} to undo a change of settings or of a cluster's variables, or --to ${other} for the release before`;
  return undefined;
}

/**
 * The status once a request is granted. Asking twice does what asking once does: a second rollback
 * goes further back only if it names a revision.
 */
export function grant(status: FleetStatus, request: Request): FleetStatus {
  const { action, revision, argument, comment } = request;
  const { rollout = {}, history = [] } = status;
  const asked = `${onRequest}${comment ? ` (${comment})` : ""}`;
  const recorded = (event: Omit<RolloutEvent, "time">, from = history.length - 1): FleetStatus => ({
    ...status,
    history: history.map((it, at) =>
      at === history.length - 1 || (at >= from && it.outcome === "RolledOut")
        ? withEvent(it, { ...event, time: timestamp() })
        : it,
    ),
  });

  if (action === "promote") {
    const { approved = [] } = rollout;
    const isOver = revision === status.lastGoodRevision;
    if (!argument || approved.includes(argument) || isOver) return status;
    const message = `approved for stage ${argument} ${asked}`;
    const next = recorded({ type: "Approved", stage: argument, message });
    return { ...next, rollout: { ...rollout, approved: [...approved, argument] } };
  }
  if (action === "retry") {
    if (revision === status.lastGoodRevision) return status;
    const next = recorded({ type: "Retried", message: `tried again ${asked}` });
    if (rollout.rejection === undefined) return next;
    return { ...next, rollout: { ...rollout, ...noProgress, rejection: undefined } };
  }
  const target = argument ?? defaultRollbackOf(status);
  if (isOnRequest(rollout.rejection) && target === status.lastGoodRevision) return status;
  const after = history.findLastIndex((it) => it.revision === target) + 1;
  const next = recorded(
    { type: "RolledBack", message: `rolled back to ${target} ${asked}` },
    after,
  );
  // A failure stays visible, whoever goes back after it.
  const failure = isOnRequest(rollout.rejection)
    ? rollout.rejection?.split(afterFailure)[1]
    : rollout.rejection?.replace(/^it /, "");
  const rejection = failure ? asked + afterFailure + failure : asked;
  return { ...next, lastGoodRevision: target, rollout: { ...rollout, rejection } };
}
