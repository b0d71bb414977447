// Decides whether a run stores a revision, and what the history is to be before its first write.
import { randomBytes } from "node:crypto";
import { userOf } from "../../apply/delete/access.js";
import { plainCopy } from "../../apply/input/plain-data.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { writes } from "../../objects/change-set.js";
import { digestOfJson } from "../../objects/digest.js";
import { fieldAt } from "../../objects/field-path.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { secretValuePaths } from "../../objects/secret-values.js";
import { deleteEvents } from "../hooks/hook-annotations.js";
import { progressFor, startOf } from "../hooks/hook-progress.js";
import type { Members } from "../inventory/inventory.js";
import type { Policy } from "../options.js";
import type { DesiredSet } from "../plan/input.js";
import type { ReconcileHooks } from "../reconcile-hooks.js";
import type { SetIdentity } from "../set-identity.js";
import type { HistoryReader } from "./history-reader.js";
import {
  currentOf,
  defaultHistoryLimit,
  isBeforeMembers,
  isInstalledBy,
  trimmed,
  unfinishedHooksOf,
  withCurrent,
  type History,
  type RevisionRecord,
} from "./history.js";
import type { RenderedChart } from "./revision-content.js";
import { isElsewhere } from "./withheld-values.js";

export interface RevisionPlan {
  /** The history to store with the intent. Absent while the set has none, and the run needs none. */
  history?: History;
  /** Whether the run stores the input as a revision: the last of `history`. */
  isNew: boolean;
  secretsDigest: string;
}

export interface Revising {
  input: DesiredSet;
  reader: HistoryReader;
  /** The history before the run. */
  before: History | undefined;
  /** The members before the run. */
  members: Members;
  steps: readonly ApplyStep[];
  /** From `authorOf`. */
  author: () => Promise<string>;
  /** Whether a set without a history gets one even from a run that changes nothing. */
  wantsHistory: boolean;
  /** Whether the run writes anyway. */
  needsLock: boolean;
}

/** Asks the server at most once. */
export function authorOf(run: Run, reconcile: ReconcileHooks | undefined): () => Promise<string> {
  let name: Promise<string> | undefined;
  const ask = async (): Promise<string> =>
    reconcile?.managedBy?.name ?? (await userOf(run).catch(() => undefined))?.username ?? "";
  return () => (name ??= ask());
}

export async function planRevision(
  set: SetIdentity,
  revising: Revising,
  policy: Policy,
): Promise<RevisionPlan> {
  const { input, before, reader } = revising;
  const { content, rollbackOf, release, repair } = input;
  const current = currentOf(before);
  const secretsDigest = secretsDigestOf(input, set);
  const unfinished = unfinishedHooksOf(before);
  const isChanged =
    current?.digest !== input.digest ||
    (await changesSecrets(set, revising, secretsDigest)) ||
    (await mayOweHooks(revising));
  const isNew = current
    ? isChanged || (!repair && (await differsFromStored(revising, current)))
    : revising.needsLock || !!content.hasHooks || revising.wantsHistory;
  if (!isNew) {
    const limit = policy.history ?? before?.limit ?? 0;
    const hooks = policy.hooks === false ? undefined : before?.hooks;
    const leftRunning = hooks ? undefined : unfinished.running;
    const history =
      before &&
      trimmed({
        ...withCurrent(before, { ...input.marks, ...newlyFollowed(current, input) }),
        limit,
        hooks,
        leftRunning,
        deleteHooks: undefined,
      });
    const isDropped = history && limit === 0 && !content.hasHooks;
    return {
      history: isDropped ? withCurrent(history, { isUnstored: true }) : history,
      isNew,
      secretsDigest,
    };
  }

  const isFromHistory = rollbackOf !== undefined;
  const limit =
    policy.history ?? (isFromHistory ? before?.limit : undefined) ?? defaultHistoryLimit;
  const record: RevisionRecord = {
    revision: input.revision ?? (current?.revision ?? 0) + 1,
    id: randomBytes(3).toString("hex"),
    time: new Date().toISOString(),
    user: await revising.author(),
    source: input.source,
    followed: input.followed,
    message: input.message ?? "",
    digest: input.digest,
    isChart: content.chart && true,
    hasDeleteHooks: content.hasHooks && startOf(deleteEvents, input.hookObjects) && true,
    hasSensitive:
      !!(content.sensitive ?? content.chart?.sensitive)?.length ||
      content.chart?.lookups?.some(isSecret) ||
      undefined,
    isUnstored: (limit === 0 && !content.hasHooks) || undefined,
    ...input.marks,
    rollbackOf,
    finishedJobs: input.finishedJobs?.length ? input.finishedJobs : undefined,
  };
  if (repair === "replaced" && before) {
    const { id, digest } = record;
    const history = withCurrent(before, { id, digest, hasWrittenSecrets: undefined });
    return { history, isNew, secretsDigest };
  }
  const isInstalled = input.isUpgrade ?? isInstalledBy(before, await reader.stored);
  const due = isChanged ? progressFor(input, unfinished, isInstalled) : before?.hooks;
  const hooks = policy.hooks === false ? undefined : due;
  const isUnapplied = isBeforeMembers(before) || undefined;
  const earlier =
    before && withCurrent(before, { outcome: current?.outcome ?? "Failed", isUnapplied });
  const records = [...(earlier?.records ?? []), record];
  const leftRunning = hooks ? undefined : unfinished.running;
  const history = trimmed({
    records,
    limit,
    hooks,
    leftRunning,
    release: release ?? before?.release,
  });
  return { history, isNew, secretsDigest };
}

/** The hooks' progress is lost with the inventory. An update that is due shows a run was cut off. */
async function mayOweHooks({ input, reader, steps }: Revising): Promise<boolean> {
  if (!input.content.hasHooks || (await reader.stored)) return false;
  return steps.some((it) => writes(it) && it.action !== "created" && !it.conflicts?.length);
}

/** A new render is stored even if it gave the same objects. So is what a killed run did not store. */
async function differsFromStored(
  { input: { content }, reader }: Revising,
  current: RevisionRecord,
): Promise<boolean> {
  if (!content.chart) {
    const wasKilled = !current.outcome && !current.isUnstored && !!(await reader.stored)?.lock;
    return !!current.isChart || (wasKilled && !(await reader.packed(current).catch(unlessOutage)));
  }
  const stored = (await reader.load(current))?.content.chart;
  const digestOf = (chart: RenderedChart | undefined): string =>
    digestOfJson(plainCopy({ ...chart, sensitive: undefined, release: undefined }));
  return stored !== content.chart && digestOf(stored) !== digestOf(content.chart);
}

function secretsDigestOf({ members, hookObjects }: DesiredSet, set: SetIdentity): string {
  const holders = members.filter(({ secretPaths }) => secretPaths.length > 0);
  const valuesOf = (object: KubeObject): unknown[] =>
    secretValuePaths(object).map((path) => fieldAt(object, ...path));
  const sorted = holders.sort((a, b) => (a.id < b.id ? -1 : 1)).map(({ object }) => object);
  const stored = [...sorted, ...hookObjects].filter((it) => !isElsewhere(it, set.namespace));
  return digestOfJson(stored.map(valuesOf));
}

/** The revision is read only if the inventory cannot show that each Secret is as it was applied. */
async function changesSecrets(
  set: SetIdentity,
  { input, before, reader, members, steps }: Revising,
  secretsDigest: string,
): Promise<boolean> {
  const holders = steps.filter(({ desired }) => desired.secretPaths.length > 0);
  const isAsApplied = ({ desired, action, live }: ApplyStep): boolean =>
    action === "unchanged" &&
    !desired.apply &&
    desired.ignore.length === 0 &&
    members.get(desired.id)?.resourceVersion === live?.metadata.resourceVersion;
  const hasSecretHooks = input.hookObjects.some((it) => secretValuePaths(it).length > 0);
  if (holders.every(isAsApplied) && !hasSecretHooks && !input.repair) return false;

  const current = currentOf(before);
  const packed = current && (await reader.packed(current).catch(unlessOutage));
  if (packed && packed.secretsDigest !== secretsDigest) return true;
  if (input.repair) return false;
  // Where no value is stored, drift shows by its conflict with another field manager.
  const isEdited = (step: ApplyStep): boolean =>
    writes(step) &&
    step.action !== "created" &&
    !step.conflicts?.length &&
    members.get(step.desired.id)?.digest === step.desired.digest;
  return holders.some(
    (step) => (!packed || isElsewhere(step.desired.object, set.namespace)) && isEdited(step),
  );
}

/** A later commit of the same ref is not worth a write, since it descends from the recorded one. */
function newlyFollowed(
  current: RevisionRecord | undefined,
  { followed }: Revising["input"],
): Pick<RevisionRecord, "followed"> {
  const isSameRef =
    current?.followed?.url === followed?.url && current?.followed?.ref === followed?.ref;
  return followed && !isSameRef ? { followed } : {};
}
